#include "vmm/backend.h"

#include "agent/protocol.h"
#include "base/arch.h"
#include "base/text.h"
#include "base/wait.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

enum { LOG_KEPT = 64 * KIB };

const struct vmm *const vmm_all[] = {&vmm_firecracker, &vmm_qemu, NULL};

const struct vmm *vmm_named(const char *name)
{
    for (const struct vmm *const *each = vmm_all; *each; each++)
        if (!strcmp((*each)->name, name))
            return *each;
    error_set("unsupported", "no VMM is called \"%s\"", name);
    return NULL;
}

char *vmm_find(const struct vmm *vmm)
{
    const char *chosen = getenv(vmm->variable);
    AUTO_FREE char *path = chosen && *chosen ? xstrdup(chosen) : find_program(vmm->program);
    char *real = path && access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;

    if (!real && path)
        error_set("unsupported", "$%s names %s, which cannot be run; %s", vmm->variable, path,
                  vmm->remedy);
    else if (!real)
        error_set("unsupported", "%s is not installed; %s", vmm->program, vmm->remedy);
    return real;
}

char *vmm_version(const char *program)
{
    AUTO_BUF struct buf said = {0};

    if (child_run((char *[]){(char *)program, "--version", NULL}, &said, deadline_in(60)) < 0)
        return NULL;
    const char *number = buf_text(&said) + strcspn(buf_text(&said), "0123456789");
    return xstrndup(number, strcspn(number, " \n"));
}

int vmm_check_kvm(void)
{
    if (access("/dev/kvm", R_OK | W_OK) == 0)
        return 0;
    if (errno == ENOENT)
        return fail("unsupported", "there is no /dev/kvm; turn on virtualization in the firmware, "
                                   "or nested virtualization for this machine");
    return fail("unsupported", "this user may not open /dev/kvm; as root, run: adduser USER kvm");
}

int vmm_check_userfaultfd(void)
{
    if (access("/dev/userfaultfd", R_OK | W_OK) == 0 ||
        file_number("/proc/sys/vm/unprivileged_userfaultfd", "", 0) == 1)
        return 0;
    return fail("unsupported", "this user may not open /dev/userfaultfd (Linux 6.1 and later); as "
                               "root, run: setfacl -m u:USER:rw /dev/userfaultfd");
}

/* Even a flood is read to its end: Firecracker hangs if it writes to a pipe that was closed. */
void vm_read_console(struct vm *vm)
{
    ssize_t got = vm->console < 0 ? 0 : buf_read(&vm->log, vm->console);

    buf_drop(&vm->log, vm->log.length - MIN(vm->log.length, LOG_KEPT));
    if (got == 0)
        close_fd(&vm->console);
}

char *vm_console_tail(struct vm *vm, size_t length)
{
    vm_read_console(vm);
    const char *end = buf_text(&vm->log) + vm->log.length;
    const char *start = end - MIN(vm->log.length, length);
    const char *line = vm->log.length > length ? memchr(start, '\n', length - 1) : NULL;

    start = line ? line + 1 : start;
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    return text_printable(start, (size_t)(end - start));
}

int vm_await_console(struct vm *vm, const char *text, double silence, double deadline)
{
    while (!memmem(buf_text(&vm->log), vm->log.length, text, strlen(text))) {
        struct pollfd watched[] = {{vm->console, POLLIN, 0}, {vm->process.pidfd, POLLIN, 0}};
        if (now_ms() > deadline || !wait_any(watched, 2, MIN(deadline, deadline_in(silence))))
            return fail("timeout", "it made no progress");
        if (!watched[0].revents)
            return fail("vmm", "it stopped");
        vm_read_console(vm);
    }
    return 0;
}

char *vm_kernel_arguments(const struct vm *vm, const char *channel)
{
    AUTO_FREE char *emulation = vm->plan.emulated ? arch_emulation_arguments() : xstrdup("");

    /*
     * A transparent huge page would turn one written byte into 2 MiB of private memory, and
     * shuffled free lists would scatter the working set. The boot is not quiet, since a console
     * that falls silent is how a KVM that cannot run Linux shows itself.
     */
    return xformat(ARCH_KERNEL_ARGUMENTS " %s loglevel=7 panic=-1 nowatchdog audit=0 "
                                         "cryptomgr.notests transparent_hugepage=never "
                                         "page_alloc.shuffle=0 fcvm_channel=%s",
                   emulation, channel);
}

int vm_attach_mappings(struct vm *vm, int memory, const struct memory_client *client)
{
    AUTO_FREE char *path = xformat("/proc/%d/maps", vm->process.pid);
    AUTO_JSON cJSON *regions = cJSON_CreateArray();
    AUTO_BUF struct buf maps = {0};
    struct stat file;

    if (fstat(memory, &file) < 0 || file_read(AT_FDCWD, path, 16 * MIB, &maps) < 0)
        return fail_errno("cannot find the guest's memory");
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
        if (!strstr(line, " /memfd:"))
            continue;
        /* START-END PERMISSIONS OFFSET DEVICE INODE */
        uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        uint64_t offset = strtoull(strchr(line + 1, ' '), &line, 16);
        if (strtoull(strchr(line + 1, ' '), NULL, 10) == file.st_ino)
            cJSON_AddItemToArray(
                regions,
                json_make("{'base_host_virt_addr':%f,'size':%f,'offset':%f,'page_size':%d}",
                          (double)start, (double)(end - start), (double)offset,
                          (int)(vm->plan.hugepages ? 2 * MIB : 4 * KIB)));
    }
    return client->attach(client->context, regions, vm->faults);
}

int vm_read_state(const struct vm *vm, struct buf *state)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", vm->state);
    return file_read(AT_FDCWD, path, VM_STATE_MAX, state);
}

int vm_open_run(const struct vm *vm)
{
    AUTO_FREE char *path = xformat("/proc/%d/root/run", vm->process.pid);
    int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? fail_errno("cannot open the jail") : fd;
}

static int step(const struct vm *vm, int result, const char *what)
{
    return result < 0 ? fail_context("%s could not %s", vm->plan.vmm->name, what) : result;
}

int vm_start(struct vm *vm, const struct vm_plan *plan, double deadline)
{
    *vm = (struct vm){.plan = *plan, .state = memfd_create("state", MFD_CLOEXEC)};
    vm->api = vm->agent = vm->faults = vm->file = vm->vsock = vm->console = -1;
    if (!plan->emulated && vmm_check_kvm() < 0)
        return -1;
    return step(vm, plan->vmm->start(vm, deadline), "start");
}

int vm_boot(struct vm *vm, double silence, double deadline)
{
    int result = vm->plan.vmm->boot(vm, deadline);

    if (result == 0)
        result = vm_await_console(vm, AGENT_LISTENING, silence, deadline);
    return step(vm, result, "boot the guest");
}

int vm_connect(struct vm *vm, double deadline)
{
    return step(vm, vm->plan.vmm->connect(vm, deadline), "reach the guest") < 0
               ? -1
               : take_fd(&vm->agent);
}

int vm_snapshot(struct vm *vm, struct buf *state, double deadline)
{
    if (vm_pause(vm, deadline) < 0)
        return -1;
    return step(vm, vm->plan.vmm->snapshot(vm, state, deadline), "take a snapshot");
}

int vm_load(struct vm *vm, const struct buf *state, const struct memory_client *memory,
            double deadline)
{
    return step(vm, vm->plan.vmm->load(vm, state, memory, deadline), "load the snapshot");
}

int vm_resume(struct vm *vm, double deadline)
{
    return step(vm, vm->plan.vmm->resume(vm, deadline), "resume the guest");
}

int vm_pause(struct vm *vm, double deadline)
{
    return step(vm, vm->plan.vmm->pause(vm, deadline), "pause the guest");
}

int vm_save(struct vm *vm, struct buf *state, double deadline)
{
    return step(vm, vm->plan.vmm->save(vm, state, deadline), "save the guest's state");
}

void vm_freeze(struct vm *vm)
{
    if (vm->process.pid > 0)
        kill(vm->process.pid, SIGSTOP);
}

void vm_destroy(struct vm *vm)
{
    if (!vm->plan.vmm)
        return;
    child_kill(&vm->process);
    close_fd(&vm->api);
    close_fd(&vm->agent);
    close_fd(&vm->faults);
    close_fd(&vm->state);
    close_fd(&vm->file);
    close_fd(&vm->vsock);
    close_fd(&vm->console);
    buf_free(&vm->api_in);
    buf_free(&vm->log);
    vm->plan.vmm = NULL;
}

double vm_cpu_ms(const struct vm *vm)
{
    clockid_t clock;
    return clock_getcpuclockid(vm->process.pid, &clock) == 0 ? clock_ms(clock) : 0;
}
