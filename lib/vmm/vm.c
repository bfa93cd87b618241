#include "vmm/backend.h"

#include "agent/protocol.h"
#include "base/arch.h"
#include "base/wait.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>

char *vm_kernel_arguments(const struct vm *vm, const char *console, const char *channel)
{
    AUTO_FREE char *emulation = vm->plan.emulated ? arch_emulation_arguments() : xstrdup("");

    /*
     * A transparent huge page would turn one written byte into 2 MiB of private memory, and
     * shuffled free lists would scatter the working set. The boot is not quiet, since a console
     * that falls silent is how a KVM that cannot run Linux shows itself.
     */
    return xformat("console=%s " ARCH_KERNEL_ARGUMENTS " %s loglevel=7 panic=-1 nowatchdog audit=0 "
                   "cryptomgr.notests transparent_hugepage=never "
                   "page_alloc.shuffle=0 fcvm_channel=%s",
                   console, emulation, channel);
}

int vm_attach(const struct memory_client *client, const struct memory_layout *layout)
{
    AUTO_JSON cJSON *moves = client->attach(client->context, layout);
    return moves ? 0 : -1;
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

static int step(struct vm *vm, int result, const char *what)
{
    if (result >= 0)
        return result;
    vm_read_console(vm);
    error_blame_shortage(error_message());
    error_blame_shortage(buf_text(&vm->messages.text));
    return fail_context("%s could not %s", vm->plan.vmm->name, what);
}

int vm_start(struct vm *vm, const struct vm_plan *plan, double deadline)
{
    *vm = (struct vm){.plan = *plan, .state = memfd_create("state", MFD_CLOEXEC)};
    vm->api = vm->agent = vm->faults = vm->file = vm->vsock = -1;
    vm->console.fd = vm->messages.fd = -1;
    if (vm->state < 0)
        return fail_errno("cannot make a file for the VM's state");
    if (!plan->emulated && vmm_check_kvm() < 0)
        return -1;
    return step(vm, plan->vmm->start(vm, deadline), "start");
}

int vm_boot(struct vm *vm, double silence, double deadline)
{
    int result = vm->plan.vmm->boot(vm, deadline);

    if (result == 0)
        result = vm_await_text(vm, &vm->console, AGENT_LISTENING, silence, deadline);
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
    close_fd(&vm->console.fd);
    close_fd(&vm->messages.fd);
    buf_free(&vm->api_in);
    buf_free(&vm->console.text);
    buf_free(&vm->messages.text);
    vm->plan.vmm = NULL;
}

double vm_cpu_ms(const struct vm *vm)
{
    clockid_t clock;
    return clock_getcpuclockid(vm->process.pid, &clock) == 0 ? clock_ms(clock) : 0;
}
