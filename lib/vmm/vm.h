/*
 * A virtual machine in its jail. Only this folder knows which VMM runs it.
 *
 * To make a golden: vm_start(), vm_boot(), vm_connect(), vm_snapshot().
 * To restore one: vm_start(), vm_load(), vm_resume(), vm_connect().
 * To pause that: vm_pause(), perhaps vm_save(), vm_resume(), and vm_connect() if `agent` is open.
 */
#pragma once

#include "base/cgroup.h"
#include "base/child.h"
#include "base/json.h"

#define VM_STATE_MAX (64 * MIB)

struct vm_plan {
    const struct vmm *vmm;
    const char *program;
    bool emulated, hugepages;
    bool kernel_irqchip; /* as it was baked; see ARCH_QEMU_KERNEL_IRQCHIP */
    bool no_nesting;     /* likewise: a snapshot needs the CPU that it was taken on */
    int vcpus;
    size_t memory_bytes;
    const char *folder; /* holds kernel, initrd and root */

    /* Borrowed descriptors. */
    int netns;
    int memory; /* the golden's memory, or, when booting, a memfd for the snapshot to fill */
    int disk;   /* writable, or -1 */
    const struct cgroup *cgroup;

    bool restore;
    bool has_fault_server; /* someone serves its memory through a userfaultfd */
    bool starts_empty;     /* and copies in every page, so `memory` is not mapped */
    bool is_own_file;      /* `memory` is not sealed, so the jail opens it again, read-only */
    bool takes_blocks;     /* the client wants a staging area */
};

struct memory_layout {
    const cJSON *regions; /* an array as in Firecracker's handshake */
    int faults;           /* the userfaultfd, or -1 */
    uint64_t staging;     /* in the VMM: room for huge pages, as large as the memory; or 0 */
};

/* Told, while the machine is still paused, where its memory is. */
struct memory_client {
    /* Returns an array of {"from", "to", "size"}, to move out of the staging area; or NULL. */
    cJSON *(*attach)(void *context, const struct memory_layout *layout);
    void *context;
};

/* A pipe from the VMM, and the last 64 KiB that came through it. */
struct vm_log {
    int fd; /* -1 at its end */
    struct buf text;
};

struct vm {
    struct vm_plan plan;
    struct child process;
    int api, agent;
    int faults; /* kept open, so that if its server dies the guest stalls rather than reads zeros */
    int state, file; /* memfds that the back end shares with the VMM */
    int vsock;       /* the VMM's socket file, found before the guest could replace it */
    struct buf api_in;

    /* In one pipe these would split each other's lines. The VMM never waits to write a message. */
    struct vm_log console;  /* the guest's serial port */
    struct vm_log messages; /* the VMM's own */
};

struct vmm {
    const char *name;
    const char *program, *variable; /* its name on PATH, and what overrides that */
    const char *remedy;             /* how to get it */
    const char *oldest;             /* the first version that we can drive, or NULL */
    bool emulates;                  /* can do without KVM */
    bool needs_same_kernel;         /* on the host, to restore a snapshot */
    bool maps_huge_files;           /* can take 2 MiB pages from a file */
    bool maps_read_only_files;      /* else it needs tracing_check() to pass, for is_own_file */

    int (*start)(struct vm *vm, double deadline);
    int (*boot)(struct vm *vm, double deadline);
    int (*connect)(struct vm *vm, double deadline);
    int (*snapshot)(struct vm *vm, struct buf *state, double deadline);
    int (*load)(struct vm *vm, const struct buf *state, const struct memory_client *memory,
                double deadline);
    int (*resume)(struct vm *vm, double deadline);
    int (*pause)(struct vm *vm, double deadline);
    int (*save)(struct vm *vm, struct buf *state, double deadline);
};

/* Best first, and ended by NULL. */
extern const struct vmm *const vmm_all[];

const struct vmm *vmm_named(const char *name);

/* The program's real path, and its version, which fails if too old. The caller frees them. */
char *vmm_find(const struct vmm *vmm);
char *vmm_version(const struct vmm *vmm, const char *program);

/* How the program was linked: "dynamic", "static" or "static, musl". */
const char *vmm_build(const char *program);

/* Whether this user can open /dev/kvm, and make a userfaultfd that a VMM can use. */
int vmm_check_kvm(void);
int vmm_check_userfaultfd(void);

/* Call vm_destroy() even if this fails. */
int vm_start(struct vm *vm, const struct vm_plan *plan, double deadline);

/* Returns when the agent is listening. It gives up if the console is silent for `silence` s. */
int vm_boot(struct vm *vm, double silence, double deadline);

/* The stream to the agent, which the caller owns. */
int vm_connect(struct vm *vm, double deadline);

/* Pauses it, leaves its memory in plan.memory and appends the rest to `state`. */
int vm_snapshot(struct vm *vm, struct buf *state, double deadline);

int vm_load(struct vm *vm, const struct buf *state, const struct memory_client *memory,
            double deadline);
int vm_resume(struct vm *vm, double deadline);
int vm_pause(struct vm *vm, double deadline);

/* Turns `state`, which it was loaded from, into its state now. Memory is the caller's to copy. */
int vm_save(struct vm *vm, struct buf *state, double deadline);

/* Stops it for good at once, but leaves its memory to be looked at. */
void vm_freeze(struct vm *vm);
void vm_destroy(struct vm *vm);

/* Takes in what waits in both logs. */
void vm_read_console(struct vm *vm);

/*
 * The console's last lines, and then the VMM's, marked with its name: about `length` bytes, safe to
 * print. The caller frees them.
 */
char *vm_console_tail(struct vm *vm, size_t length);

double vm_cpu_ms(const struct vm *vm);
