#include "clone/machine.h"

#include "base/sparse.h"
#include "base/text.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "mem/hugepages.h"
#include "replay/client.h"
#include "vmm/tracee.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

enum { START_SECONDS = 300, DOWNLOAD_SECONDS = 3600 };

/* For time_to_answer(). Some goldens do not say how long their bake took. */
enum {
    ANSWER_SECONDS_MIN = 15,
    BAKES_AN_ANSWER = 3,
    KVM_BAKE_SECONDS = 10,
    EMULATED_BAKE_SECONDS = 50
};

/* What a VMM needs beyond its guest's memory; the emulator also keeps translated code. */
enum { OVERHEAD_MIB = 128, EMULATED_OVERHEAD_MIB = 1024, THREADS = 96 };

/* For the keeper, which may hold the longest CDP message twice, and the network's helper. */
enum { HELPERS_MIB = 256 };

void machine_order_free(struct machine_order *order)
{
    mem_settings_free(&order->mem);
    net_settings_free(&order->net);
}

static void note_time(const struct machine_order *order, const char *name, double *since)
{
    if (order->descriptor)
        descriptor_time(order->descriptor, name, since);
}

static int request_slot(struct machine *machine, const struct machine_order *order)
{
    machine->phase = "net";
    return replay_slot_request(&machine->slot, &order->net, order->closed && !order->net.online);
}

static int request_memory(struct machine *machine, const struct machine_order *order)
{
    machine->phase = "mem";
    return memory_request(&machine->memory, order->golden, &order->mem, machine->id);
}

/* Where the VMM cannot be made to map the golden's own file, the clone waits for the copy. */
static int await_memory(struct machine *machine, const struct machine_order *order, double deadline)
{
    struct mem_settings copied = order->mem;
    struct memory first;

    machine->phase = "mem";
    if (memory_await(&machine->memory, deadline) < 0)
        return -1;
    if (!machine->memory.is_own_file || order->mem.mode != MEMORY_FILE ||
        golden_vmm(order->golden)->maps_read_only_files || tracing_check() == 0)
        return 0;
    first = machine->memory;
    copied.copy_first = true;
    int result = memory_request(&machine->memory, order->golden, &copied, machine->id);
    memory_release(&first);
    return result < 0 ? -1 : memory_await(&machine->memory, deadline);
}

/* The copy has no name, so nothing is ever left to remove. */
static int copy_disk(struct machine *machine, const struct golden *golden)
{
    AUTO_CLOSE int original = openat(golden->dir, "disk", O_RDONLY | O_CLOEXEC);

    if (original < 0)
        return errno == ENOENT ? 0 : fail_errno("cannot open the golden's disk");
    machine->disk = openat(golden->dir, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (machine->disk < 0)
        return fail_errno("cannot make a disk in %s", golden->folder);
    if (ioctl(machine->disk, FICLONE, original) == 0)
        return 0;
    machine->warning = "this file system has no reflinks, so each clone's disk is a copy; put "
                       "$FCVM_HOME on XFS or btrfs";
    return sparse_copy(original, machine->disk) < 0 ? fail_context("cannot copy the golden's disk")
                                                    : 0;
}

static int confine(struct machine *machine, const struct machine_order *order)
{
    const struct manifest *manifest = &order->golden->manifest;
    int vcpus = manifest->options.vcpus;
    int guest_mib = manifest->options.memory_mib;
    /* In file mode, the first clone to write a zero page is charged for both the shared page and
     * its copy, so the guest counts twice. Pages that the golden fills are charged only once,
     * which leaves room for the helpers. */
    int most_mib = guest_mib + (order->mem.mode == MEMORY_FILE ? guest_mib : HELPERS_MIB) +
                   (manifest->vmm.emulated ? EMULATED_OVERHEAD_MIB : OVERHEAD_MIB);
    struct cgroup_limits limits = {(size_t)(order->limits.memory_mib ?: most_mib) * MIB,
                                   order->limits.cpus > 0 ? order->limits.cpus : vcpus + 0.5,
                                   THREADS + vcpus};

    machine->phase = "clone";
    return cgroup_make(&machine->cgroup, machine->id, &limits);
}

static int await_slot(struct machine *machine, double deadline)
{
    machine->phase = "net";
    return slot_await(&machine->slot, deadline);
}

/* The way out is through the relay, the pool's NAT rules, or slirp4netns. */
static struct pollfd way_out(const struct machine *machine, bool veth)
{
    if (machine->relay.process.pid)
        return (struct pollfd){machine->relay.process.pidfd, POLLIN, 0};
    return (struct pollfd){veth ? machine->slot.server : machine->slot.fds.fd[SLOT_UPLINK], 0, 0};
}

static int start_vm(struct machine *machine, const struct machine_order *order, bool restore,
                    double deadline)
{
    const struct manifest *manifest = &order->golden->manifest;
    const char *proxy = order->net.proxy;
    const struct vmm *vmm = vmm_named(manifest->vmm.name);
    AUTO_FREE char *program = vmm ? vmm_find(vmm) : NULL;
    struct vm_plan plan = {.vmm = vmm,
                           .program = program,
                           .emulated = manifest->vmm.emulated,
                           .kernel_irqchip = manifest->vmm.kernel_irqchip,
                           .no_nesting = !restore || manifest->vmm.no_nesting,
                           .hugepages = manifest->options.hugepages,
                           .vcpus = manifest->options.vcpus,
                           .memory_bytes = (size_t)manifest->options.memory_mib * MIB,
                           .folder = order->golden->folder,
                           .netns = machine->slot.fds.fd[SLOT_NETNS],
                           .memory = machine->memory.fd,
                           .disk = machine->disk,
                           .cgroup = &machine->cgroup,
                           .restore = restore,
                           .has_fault_server = restore && order->mem.mode != MEMORY_FILE,
                           .starts_empty = restore && order->mem.mode == MEMORY_COPY,
                           .is_own_file =
                               machine->memory.is_own_file && order->mem.mode == MEMORY_FILE,
                           .takes_blocks = restore && mem_takes_blocks(&order->mem, order->golden)};

    machine->phase = "clone";
    if (!program || (plan.hugepages && hugepages_check(plan.memory_bytes / HUGE_PAGE) < 0) ||
        (proxy && relay_start(&machine->relay, &machine->slot, proxy) < 0) ||
        traffic_start(&machine->traffic, machine->slot.fds.fd[SLOT_REFUSALS], &order->net) < 0 ||
        slot_adopt(&machine->slot) < 0 || vm_start(&machine->vm, &plan, deadline) < 0)
        return -1;
    machine->watchdog.cgroup = &machine->cgroup;
    machine->watchdog.helper = machine->relay.process.pid ?: machine->slot.helper;
    return watchdog_start(&machine->watchdog, machine->vm.process.pidfd, machine->memory.server,
                          way_out(machine, order->net.mode == NET_VETH));
}

/*
 * A guest that has hung looks like a slow one, and hosts differ in speed a hundredfold. The measure
 * is the time that this golden took to boot and warm its browser, which is far more than any
 * answer.
 */
static double time_to_answer(const struct machine_order *order)
{
    const struct manifest *manifest = &order->golden->manifest;
    double slowed =
        order->limits.cpus > 0 ? MAX(manifest->options.vcpus / order->limits.cpus, 1) : 1;
    double bake = manifest->vmm.bake_seconds >= 0 ? manifest->vmm.bake_seconds
                  : manifest->vmm.emulated        ? EMULATED_BAKE_SECONDS
                                                  : KVM_BAKE_SECONDS;

    if (!manifest->is_baked || golden_is_lazy(order->golden))
        return START_SECONDS; /* it is being baked, or its pages come over a network */
    return MIN(MAX(BAKES_AN_ANSWER * bake, ANSWER_SECONDS_MIN) * slowed, START_SECONDS);
}

static void begin(struct machine *machine, const struct machine_order *order)
{
    *machine = (struct machine){.id = random_hex(6),
                                .answer_seconds = time_to_answer(order),
                                .slot.server = -1,
                                .memory = {-1, -1, -1},
                                .disk = -1,
                                .channel.fd = -1};
}

static cJSON *attach_memory(void *context, const struct memory_layout *layout)
{
    struct machine *machine = context;

    machine->regions = json_copy(layout->regions);
    return memory_attach(&machine->memory, &machine->vm.process, layout,
                         deadline_in(START_SECONDS));
}

/* A guest stalls if nobody reads its console. */
static int drain_console(void *vm)
{
    vm_read_console(vm);
    return ((struct vm *)vm)->console.fd;
}

static int connect_agent(struct machine *machine)
{
    machine->channel.side = (struct side_job){drain_console, &machine->vm};
    machine->channel.fd = vm_connect(&machine->vm, deadline_in(machine->answer_seconds));
    return machine->channel.fd < 0 ? -1 : 0;
}

int machine_restore(struct machine *machine, const struct machine_order *order, double *since)
{
    double deadline = deadline_in(START_SECONDS);
    AUTO_BUF struct buf state = {0};

    /* Both servers are asked before either is awaited, and work while the cgroup is made. */
    begin(machine, order);
    if (request_memory(machine, order) < 0 || request_slot(machine, order) < 0 ||
        confine(machine, order) < 0 || await_slot(machine, deadline) < 0)
        return -1;
    note_time(order, "slot_ms", since);
    if (await_memory(machine, order,
                     golden_is_lazy(order->golden) ? deadline_in(DOWNLOAD_SECONDS) : deadline) < 0)
        return -1;
    note_time(order, "memory_ms", since);

    deadline = deadline_in(START_SECONDS);
    machine->phase = "clone";
    if (file_read(order->golden->dir, "state", VM_STATE_MAX, &state) < 0 ||
        copy_disk(machine, order->golden) < 0 || start_vm(machine, order, true, deadline) < 0 ||
        vm_load(&machine->vm, &state, &(struct memory_client){attach_memory, machine}, deadline) <
            0 ||
        vm_resume(&machine->vm, deadline) < 0)
        return -1;
    note_time(order, "restore_ms", since);
    machine->standby = standby_tab_or_null(&order->golden->manifest.browser.standby);
    return connect_agent(machine);
}

static int make_memory(struct machine *machine, const struct manifest *manifest)
{
    const struct vmm *vmm = vmm_named(manifest->vmm.name);
    bool huge_file = vmm && vmm->maps_huge_files && manifest->options.hugepages;

    machine->memory.fd =
        file_in_memory("booted", (size_t)manifest->options.memory_mib * MIB, huge_file);
    return machine->memory.fd < 0 ? -1 : 0;
}

int machine_boot(struct machine *machine, const struct machine_order *order, double silence,
                 double *since)
{
    double deadline = deadline_in(START_SECONDS);
    bool baked = order->golden->manifest.is_baked; /* its disk was saved while mounted */

    begin(machine, order);
    if (request_slot(machine, order) < 0 || confine(machine, order) < 0 ||
        await_slot(machine, deadline) < 0)
        return -1;
    note_time(order, "slot_ms", since);
    if (make_memory(machine, &order->golden->manifest) < 0 ||
        (!baked && copy_disk(machine, order->golden) < 0) ||
        start_vm(machine, order, false, deadline) < 0 ||
        vm_boot(&machine->vm, silence, deadline) < 0)
        return -1;
    note_time(order, "boot_ms", since);
    return connect_agent(machine);
}

int machine_wake(struct machine *machine)
{
    return channel_greet(&machine->channel, deadline_in(machine->answer_seconds));
}

int machine_fit_network(struct machine *machine, const struct golden *golden)
{
    char *argv[] = {"sh", "-c", "ip -6 route del default || :", NULL};

    return machine->slot.has_ipv6 || !golden->manifest.runs_linux
               ? 0
               : channel_run(&machine->channel, argv, deadline_in(machine->answer_seconds));
}

/* Once the agent is hushed, no frame is on its way in either direction. */
int machine_pause(struct machine *machine)
{
    return channel_call(&machine->channel, FRAME_HUSH, NULL, deadline_in(machine->answer_seconds)) <
                   0
               ? -1
               : vm_pause(&machine->vm, deadline_in(START_SECONDS));
}

int machine_resume(struct machine *machine)
{
    if (vm_resume(&machine->vm, deadline_in(START_SECONDS)) < 0)
        return -1;
    if (machine->vm.agent < 0)
        return 0;
    close_fd(&machine->channel.fd);
    return connect_agent(machine);
}

int machine_explain(struct machine *machine)
{
    if (memory_check(&machine->memory) < 0)
        return -1;
    if (watchdog_lost_network(&machine->watchdog))
        return fail(ERROR_LOST, "the process that carried the clone's network has gone");
    if (cgroup_ran_out_of_memory(&machine->cgroup))
        return fail(ERROR_CRASHED, "the clone passed its limit on host memory; see --limit-memory");
    return -1;
}

void machine_release(struct machine *machine, bool teach)
{
    if (!machine->id)
        return;
    vm_freeze(&machine->vm);
    memory_review(&machine->memory, teach);
    vm_destroy(&machine->vm);
    watchdog_stop(&machine->watchdog);
    channel_close(&machine->channel);
    relay_stop(&machine->relay);
    traffic_stop(&machine->traffic);
    cgroup_remove(&machine->cgroup);
    memory_release(&machine->memory);
    close_fd(&machine->disk);
    slot_release(&machine->slot);
    cJSON_Delete(TAKE(machine->regions));
    free(TAKE(machine->id));
}
