/* Upstream Firecracker, through its HTTP API. */
#include "vmm/backend.h"

#include "agent/protocol.h"
#include "base/arch.h"
#include "base/http.h"
#include "base/message.h"
#include "base/text.h"
#include "base/wait.h"
#include "net/guest.h"
#include "vmm/mappings.h"

#include <sys/socket.h>
#include <sys/stat.h>

enum { REPLY_MAX = 64 * KIB };

static int send_request(struct vm *vm, const char *request, cJSON *body, double deadline)
{
    AUTO_FREE char *text = json_print(body);
    AUTO_FREE char *message =
        xformat("%s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", request, strlen(text), text);

    cJSON_Delete(body);
    return write_all(vm->api, message, strlen(message), deadline);
}

static int read_reply(struct vm *vm, double deadline)
{
    AUTO_FREE char *head = http_read_head(vm->api, &vm->api_in, deadline);

    if (!head)
        return -1;
    if (http_status(head) == 204)
        return 0;
    if (http_read_body(vm->api, head, REPLY_MAX, &vm->api_in, deadline) < 0)
        return -1;
    AUTO_JSON cJSON *body = json_parse(vm->api_in.data, vm->api_in.length);
    buf_free(&vm->api_in);
    return fail(ERROR_VMM, "%s", json_string(body, "fault_message", "the request was refused"));
}

static int call(struct vm *vm, const char *request, cJSON *body, double deadline)
{
    return send_request(vm, request, body, deadline) < 0 ? -1 : read_reply(vm, deadline);
}

static int start(struct vm *vm, double deadline)
{
    const struct vm_plan *plan = &vm->plan;
    bool copies = plan->starts_empty;

    struct launch launch = {.argv = (char *[]){(char *)plan->program, "--api-sock", "/run/api",
                                               "--log-path", PATH_MESSAGES, NULL},
                            .data = (const char *[]){ARCH_FIRECRACKER_READS, NULL},
                            .memory = copies ? -1 : plan->memory,
                            .api = -1,
                            .agent = -1,
                            .faults = copies                   ? FAULTS_OWN
                                      : plan->has_fault_server ? FAULTS_INJECTED
                                                               : FAULTS_NONE};

    /* The socket's path exists before it accepts; this line in the log comes after. */
    if (vm_launch(vm, &launch, deadline) < 0 ||
        vm_await_text(vm, &vm->messages, "API server started", INFINITY, deadline) < 0)
        return -1;
    AUTO_CLOSE int run = vm_open_run(vm);
    vm->api = run < 0 ? -1 : socket_connect(run, "api", SOCK_STREAM);
    return vm->api < 0 ? -1 : 0;
}

static int dial_vsock(struct vm *vm)
{
    AUTO_CLOSE int run = vm->vsock < 0 ? vm_open_run(vm) : -1;

    if (run >= 0)
        vm->vsock = openat(run, "vsock", O_PATH | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", vm->vsock);
    vm->agent = socket_connect(AT_FDCWD, path, SOCK_STREAM);
    return vm->agent < 0 ? fail_context("vsock") : 0;
}

static int add_drive(struct vm *vm, const char *id, const char *path, double deadline)
{
    AUTO_FREE char *request = xformat("PUT /drives/%s", id);

    return call(
        vm, request,
        json_make("{'drive_id':%s,'path_on_host':%s,'is_root_device':false,'is_read_only':%b}", id,
                  path, !strcmp(id, "root")),
        deadline);
}

static int boot(struct vm *vm, double deadline)
{
    const struct vm_plan *plan = &vm->plan;
    AUTO_FREE char *arguments = vm_kernel_arguments(vm, "ttyS0", "vsock");

    if (call(vm, "PUT /machine-config",
             json_make("{'vcpu_count':%d,'mem_size_mib':%d,'huge_pages':%s}", plan->vcpus,
                       (int)(plan->memory_bytes / MIB), plan->hugepages ? "2M" : "None"),
             deadline) < 0 ||
        call(vm, "PUT /cpu-config", json_make(ARCH_FIRECRACKER_NO_NESTING), deadline) < 0 ||
        call(vm, "PUT /boot-source",
             json_make(
                 "{'kernel_image_path':'/fcvm/kernel','initrd_path':'/fcvm/initrd','boot_args':%s}",
                 arguments),
             deadline) < 0 ||
        add_drive(vm, "root", "/fcvm/root", deadline) < 0 ||
        (plan->disk >= 0 && add_drive(vm, "disk", PATH_DISK, deadline) < 0) ||
        call(vm, "PUT /network-interfaces/eth0",
             json_make("{'iface_id':'eth0','host_dev_name':%s,'guest_mac':%s}", GUEST_TAP,
                       GUEST_MAC),
             deadline) < 0 ||
        call(vm, "PUT /vsock", json_make("{'guest_cid':3,'uds_path':'/run/vsock'}"), deadline) <
            0 ||
        dial_vsock(vm) < 0)
        return -1;
    return call(vm, "PUT /actions", json_make("{'action_type':'InstanceStart'}"), deadline);
}

static int connect_agent(struct vm *vm, double deadline)
{
    AUTO_FREE char *request = xformat("CONNECT %d\n", AGENT_VSOCK_PORT);
    AUTO_BUF struct buf reply = {0};

    if (write_all(vm->agent, request, strlen(request), deadline) < 0)
        return -1;
    while (!ends_with(buf_text(&reply), "\n") && reply.length < KIB) {
        ssize_t got = wait_read(vm->agent, &reply, deadline);
        if (got <= 0)
            return got < 0 ? -1 : fail(ERROR_VMM, "the agent refused the connection");
    }
    return starts_with(reply.data, "OK ") ? 0 : fail(ERROR_VMM, "the agent refused the connection");
}

static int create_snapshot(struct vm *vm, const char *memory, double deadline)
{
    return call(vm, "PUT /snapshot/create",
                json_make("{'snapshot_path':%s,'mem_file_path':%s}", PATH_STATE, memory), deadline);
}

static int snapshot(struct vm *vm, struct buf *state, double deadline)
{
    return create_snapshot(vm, PATH_MEMORY, deadline) < 0 ? -1 : vm_read_state(vm, state);
}

/* Faults start before the load returns, so the handshake is passed on while it is under way. */
static int pass_handshake(struct vm *vm, int listener, const struct memory_client *memory,
                          double deadline)
{
    struct pollfd watched[] = {{listener, POLLIN, 0}, {vm->api, POLLIN, 0}};
    AUTO_FDS struct fds fds = {0};
    char text[4 * KIB];

    if (wait_ready(watched, COUNT(watched), deadline, "no userfaultfd handshake") < 0)
        return -1;
    if (!watched[0].revents)
        return 0; /* the reply says why */
    AUTO_CLOSE int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    ssize_t length = socket_receive(peer, text, sizeof text, &fds, deadline);
    AUTO_JSON cJSON *regions = length < 0 ? NULL : json_parse(text, (size_t)length);
    if (!regions || fds.count != 1)
        return fail(ERROR_VMM, "malformed userfaultfd handshake");
    vm->faults = take_fd(&fds.fd[0]);
    return vm_attach(memory, &(struct memory_layout){regions, vm->faults});
}

static int load(struct vm *vm, const struct buf *state, const struct memory_client *memory,
                double deadline)
{
    bool copies = vm->plan.starts_empty;
    AUTO_CLOSE int run = vm_open_run(vm);
    AUTO_CLOSE int listener = copies ? socket_listen(run, "memory", SOCK_STREAM) : -1;

    if (run < 0 || (copies && listener < 0))
        return -1;
    if (copies && fchmodat(run, "memory", 0666, 0) < 0)
        return fail_errno("cannot open the memory socket to the VMM");
    if (mappings_align(vm, deadline) < 0 ||
        write_all(vm->state, state->data, state->length, deadline) < 0 ||
        send_request(
            vm, "PUT /snapshot/load",
            json_make("{'snapshot_path':%s,'mem_backend':{'backend_type':%s,'backend_path':%s}}",
                      PATH_STATE, copies ? "Uffd" : "File", copies ? "/run/memory" : PATH_MEMORY),
            deadline) < 0 ||
        (copies && pass_handshake(vm, listener, memory, deadline) < 0) ||
        read_reply(vm, deadline) < 0 || dial_vsock(vm) < 0)
        return -1;
    return copies ? 0 : mappings_attach(vm, vm->plan.memory, memory, deadline);
}

static int resume(struct vm *vm, double deadline)
{
    return call(vm, "PATCH /vm", json_make("{'state':'Resumed'}"), deadline);
}

/*
 * After any resume, Firecracker 1.16 passes nothing in on vsock until the guest has acknowledged a
 * reset, and only a snapshot sends one. So a clone's pause takes a snapshot, of the state alone:
 * no call does just that, but the state is written first, and the memory is given a file that
 * cannot take it. Writing the memory would fault in every page.
 */
static int pause_guest(struct vm *vm, double deadline)
{
    if (call(vm, "PATCH /vm", json_make("{'state':'Paused'}"), deadline) < 0)
        return -1;
    if (!vm->plan.restore)
        return 0;
    if (ftruncate(vm->state, 0) < 0)
        return fail_errno("cannot make room for its state");
    create_snapshot(vm, "/dev/null", deadline);
    return lseek(vm->state, 0, SEEK_END) > 0 ? dial_vsock(vm) : -1;
}

static int save(struct vm *vm, struct buf *state, double deadline)
{
    (void)deadline;
    buf_free(state);
    return vm_read_state(vm, state);
}

const struct vmm vmm_firecracker = {
    .name = "firecracker",
    .program = "firecracker",
    .variable = "FCVM_FIRECRACKER",
    .remedy = "put a release from https://github.com/firecracker-microvm/firecracker/releases on "
              "PATH, or name it in $FCVM_FIRECRACKER",
    .oldest = "1.12.0", /* the first to say when its API is ready */
    .needs_same_kernel = true,
    .maps_read_only_files = true,
    .start = start,
    .boot = boot,
    .connect = connect_agent,
    .snapshot = snapshot,
    .load = load,
    .resume = resume,
    .pause = pause_guest,
    .save = save};
