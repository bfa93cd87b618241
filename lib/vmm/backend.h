/* What the back ends share. */
#pragma once

#include "base/file.h"
#include "vmm/vm.h"

/* The descriptors that a VMM starts with. The last two are closed before it runs. */
enum { FD_MEMORY = 3, FD_STATE, FD_API, FD_AGENT, FD_DISK, FD_FAULT_DEVICE, FD_NETNS, FD_COUNT };

/* The golden's own file, for a VMM that must be made to map it. It then has no userfaultfd. */
enum { FD_OWN_FILE = FD_FAULT_DEVICE };

#define PATH_MESSAGES "/proc/self/fd/2"
#define PATH_MEMORY "/proc/self/fd/3"
#define PATH_STATE "/proc/self/fd/4"
#define PATH_DISK "/proc/self/fd/7"

extern const struct vmm vmm_firecracker, vmm_qemu;

struct launch {
    char *const *argv;
    const char *const *data; /* host folders that the VMM reads, where they exist */
    int memory, api, agent;  /* -1 for none */
    enum { FAULTS_NONE, FAULTS_OWN, FAULTS_INJECTED } faults; /* who makes the userfaultfd */
};

/* Starts the VMM in its jail. With FAULTS_INJECTED, vm->faults is a userfaultfd of its making. */
int vm_launch(struct vm *vm, const struct launch *launch, double deadline);

/* Finds the loader of a dynamically linked program. */
bool vmm_find_loader(const char *program, char *path, size_t room);

/* Waits for text in one of its logs, and gives up if that is silent for `silence` seconds. */
int vm_await_text(struct vm *vm, struct vm_log *log, const char *text, double silence,
                  double deadline);

/* The guest's command line, which the caller frees. */
char *vm_kernel_arguments(const struct vm *vm, const char *console, const char *channel);

/* Tells the client of a layout that has no staging area. */
int vm_attach(const struct memory_client *client, const struct memory_layout *layout);

/* Appends what the VMM wrote to PATH_STATE. */
int vm_read_state(const struct vm *vm, struct buf *state);

/* The jail's /run, as a folder's descriptor. Trust what is in it only before the guest runs. */
int vm_open_run(const struct vm *vm);
