/*
 * QEMU's microvm, through QMP. Memory is a file that migration is told to leave out, so the state
 * is small and a clone maps the memory instead of reading it.
 */
#include "vmm/backend.h"

#include "base/arch.h"
#include "base/message.h"
#include "base/wait.h"
#include "net/guest.h"
#include "vmm/mappings.h"
#include "vmm/qemu_state.h"

#include <sys/socket.h>

enum { REPLY_MAX = MIB };

static cJSON *next_message(struct vm *vm, double deadline)
{
    const char *end;

    while (!(end = memchr(buf_text(&vm->api_in), '\n', vm->api_in.length))) {
        ssize_t got = vm->api_in.length < REPLY_MAX ? wait_read(vm->api, &vm->api_in, deadline) : 0;
        if (got == 0)
            error_set(ERROR_VMM, "it stopped");
        if (got <= 0)
            return NULL;
    }
    size_t length = (size_t)(end - vm->api_in.data) + 1;
    cJSON *message = json_parse(vm->api_in.data, length);
    buf_drop(&vm->api_in, length);
    return message;
}

/* Waits for a command's reply or, with `migration`, for the end of the migration it began. */
static int await(struct vm *vm, bool migration, double deadline)
{
    for (bool replied = false; !replied || migration;) {
        AUTO_JSON cJSON *message = next_message(vm, deadline);
        if (!message)
            return -1;
        if (json_get(message, "error") || json_is(message, "data.status", "failed"))
            return fail(ERROR_VMM, "%s",
                        json_string(message, "error.desc", "the migration failed"));
        replied |= json_get(message, "return") != NULL;
        migration &= !json_is(message, "data.status", "completed");
    }
    return 0;
}

static int send_command(struct vm *vm, const char *name, cJSON *arguments, const struct fds *fds)
{
    AUTO_JSON cJSON *command = json_make("{'execute':%s}", name);

    if (arguments)
        json_set(command, "arguments", arguments);
    AUTO_FREE char *text = json_print(command);
    return socket_send(vm->api, text, strlen(text), fds);
}

static int call(struct vm *vm, const char *name, cJSON *arguments, double deadline)
{
    return send_command(vm, name, arguments, NULL) < 0 ? -1 : await(vm, false, deadline);
}

static void add(struct strings *argv, const char *option, char *value)
{
    strings_add(argv, xstrdup(option));
    if (value)
        strings_add(argv, value);
}

static void add_machine(struct strings *argv, const struct vm_plan *plan)
{
    add(argv, "-M",
        xformat(ARCH_QEMU_MACHINE ",memory-backend=ram%s",
                plan->kernel_irqchip ? ARCH_QEMU_KERNEL_IRQCHIP : ""));
    add(argv, "-accel", xstrdup(plan->emulated ? "tcg,thread=multi,tb-size=512" : "kvm"));
    add(argv, "-cpu",
        xformat("%s%s", plan->emulated ? ARCH_QEMU_EMULATED_CPU : "host",
                plan->no_nesting ? ARCH_QEMU_NO_NESTING : ""));
    add(argv, "-smp", xformat("%d", plan->vcpus));
    add(argv, "-m", xformat("%zuM", plan->memory_bytes / MIB));
    add(argv, "-object",
        xformat("memory-backend-file,id=ram,mem-path=" PATH_MEMORY
                ",size=%zu,merge=off,align=2M,share=%s",
                plan->memory_bytes, plan->restore ? "off" : "on"));
    add(argv, "-sandbox",
        xstrdup("on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"));
    add(argv, "-nodefaults", NULL);
    add(argv, "-no-user-config", NULL);
    add(argv, "-no-reboot", NULL);
    add(argv, "-display", xstrdup("none"));
    add(argv, "-S", NULL);
}

static void add_devices(struct strings *argv, const struct vm_plan *plan)
{
    add(argv, "-global", xstrdup("virtio-mmio.force-legacy=false"));
    add(argv, "-serial", xstrdup("stdio"));
    add(argv, "-chardev", xformat("socket,id=api,fd=%d", FD_API));
    add(argv, "-mon", xstrdup("api,mode=control"));
    add(argv, "-drive",
        xstrdup("id=root,if=none,format=raw,readonly=on,file=/fcvm/root,file.locking=off"));
    add(argv, "-device", xstrdup("virtio-blk-device,drive=root"));
    if (plan->disk >= 0) {
        add(argv, "-drive",
            xstrdup("id=disk,if=none,format=raw,cache=unsafe,werror=report,file=" PATH_DISK
                    ",file.locking=off"));
        add(argv, "-device", xstrdup("virtio-blk-device,drive=disk"));
    }
    add(argv, "-netdev", xstrdup("tap,id=net,ifname=" GUEST_TAP ",script=no,downscript=no"));
    add(argv, "-device", xstrdup("virtio-net-device,netdev=net,mac=" GUEST_MAC));
    add(argv, "-chardev", xformat("socket,id=agent,fd=%d", FD_AGENT));
    add(argv, "-device", xstrdup("virtio-serial-device,max_ports=2"));
    add(argv, "-device", xstrdup("virtserialport,chardev=agent"));
}

static int start(struct vm *vm, double deadline)
{
    static const char *const firmware[] = {"/usr/share/qemu", "/usr/share/seabios", NULL};
    const struct vm_plan *plan = &vm->plan;
    AUTO_STRINGS struct strings argv = {0};
    AUTO_CLOSE int api = socket_pair(SOCK_STREAM, &vm->api);
    AUTO_CLOSE int agent = socket_pair(SOCK_STREAM, &vm->agent);

    /*
     * In copy mode QEMU maps an empty file, so that every page is a missing-page fault. So it does
     * in the place of the golden's own file, which it would want to open for writing.
     */
    bool empty = plan->starts_empty || plan->is_own_file;
    vm->file =
        empty ? file_in_memory("empty", plan->memory_bytes, plan->hugepages) : dup(plan->memory);
    if (api < 0 || agent < 0 || (vm->file < 0 && empty))
        return -1;
    if (vm->file < 0)
        return fail_errno("cannot open the guest's memory");
    add(&argv, plan->program, NULL);
    add_machine(&argv, plan);
    add_devices(&argv, plan);
    if (plan->restore) {
        add(&argv, "-incoming", xstrdup("defer"));
    } else {
        add(&argv, "-kernel", xstrdup("/fcvm/kernel"));
        add(&argv, "-initrd", xstrdup("/fcvm/initrd"));
        add(&argv, "-append", vm_kernel_arguments(vm, ARCH_QEMU_CONSOLE, "port"));
    }
    struct launch launch = {argv.item, firmware, vm->file, api, agent, FAULTS_NONE};
    if (plan->has_fault_server)
        launch.faults = FAULTS_INJECTED;
    if (vm_launch(vm, &launch, deadline) < 0)
        return -1;
    close_fd(&api);
    close_fd(&agent);
    if (call(vm, "qmp_capabilities", NULL, deadline) < 0)
        return -1;
    return call(vm, "migrate-set-capabilities",
                json_make("{'capabilities':[{'capability':'x-ignore-shared','state':true},"
                          "{'capability':'events','state':true}]}"),
                deadline);
}

static int resume(struct vm *vm, double deadline)
{
    return call(vm, "cont", NULL, deadline);
}

static int pause_guest(struct vm *vm, double deadline)
{
    return call(vm, "stop", NULL, deadline);
}

static int connect_agent(struct vm *vm, double deadline)
{
    (void)vm, (void)deadline;
    return 0; /* it has been connected from the start */
}

/* Begins a migration over a socket, and returns our end of it. */
static int migrate(struct vm *vm, const char *command, double deadline)
{
    AUTO_CLOSE int ours = -1;
    AUTO_FDS struct fds theirs = {{socket_pair(SOCK_STREAM, &ours)}, 1};

    if (ours < 0 || send_command(vm, "getfd", json_make("{'fdname':'state'}"), &theirs) < 0 ||
        await(vm, false, deadline) < 0 ||
        send_command(vm, command, json_make("{'uri':'fd:state'}"), NULL) < 0)
        return -1;
    return take_fd(&ours);
}

static int snapshot(struct vm *vm, struct buf *state, double deadline)
{
    AUTO_CLOSE int stream = migrate(vm, "migrate", deadline);
    ssize_t got = stream < 0 ? -1 : 1;

    while (got > 0)
        got = state->length < VM_STATE_MAX ? wait_read(stream, state, deadline)
                                           : fail(ERROR_VMM, "its state is too large");
    return got < 0 ? -1 : await(vm, true, deadline);
}

/* A migration would send all of a clone's memory, which is not a shared mapping. */
static int save(struct vm *vm, struct buf *state, double deadline)
{
    AUTO_BUF struct buf devices = {0};

    if (call(vm, "xen-save-devices-state", json_make("{'filename':%s,'live':false}", PATH_STATE),
             deadline) < 0 ||
        vm_read_state(vm, &devices) < 0)
        return -1;
    return qemu_state_replace_devices(state, &devices);
}

/* Loading reads guest memory, so that is attached first. */
static int load(struct vm *vm, const struct buf *state, const struct memory_client *memory,
                double deadline)
{
    if (mappings_attach(vm, vm->file, memory, deadline) < 0)
        return -1;
    AUTO_CLOSE int stream = migrate(vm, "migrate-incoming", deadline);
    if (stream < 0 || write_all(stream, state->data, state->length, deadline) < 0)
        return -1;
    return await(vm, true, deadline);
}

const struct vmm vmm_qemu = {.name = "qemu",
                             .program = ARCH_QEMU,
                             .variable = "FCVM_QEMU",
                             .remedy = "as root, run: apt-get install " ARCH_QEMU_PACKAGE,
                             .emulates = true,
                             .maps_huge_files = true,
                             .start = start,
                             .boot = resume,
                             .connect = connect_agent,
                             .snapshot = snapshot,
                             .load = load,
                             .resume = resume,
                             .pause = pause_guest,
                             .save = save};
