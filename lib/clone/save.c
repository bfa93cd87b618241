/* A running machine, written out as a golden's files. */
#include "base/sparse.h"
#include "base/wait.h"
#include "clone/machine.h"
#include "mem/private_pages.h"

enum { SAVE_SECONDS = 300 };

static int copy_paused(struct machine *machine, const struct golden *golden,
                       const struct fds *files, double deadline)
{
    AUTO_BUF struct buf state = {0};

    if (file_read(golden->dir, "state", VM_STATE_MAX, &state) < 0 ||
        vm_save(&machine->vm, &state, deadline) < 0 ||
        write_all(files->fd[SAVED_STATE], state.data, state.length, deadline) < 0 ||
        private_pages_copy(machine->vm.process.pid, machine->regions, files->fd[SAVED_MEMORY]) < 0)
        return -1;
    return machine->disk < 0 ? 0 : sparse_copy(machine->disk, files->fd[SAVED_DISK]);
}

static int save(struct machine *machine, const struct golden *golden, const struct fds *files)
{
    AUTO_CLOSE int memory = openat(golden->dir, "memory", O_RDONLY | O_CLOEXEC);
    double deadline = deadline_in(SAVE_SECONDS);

    if (!machine->regions)
        return fail(ERROR_UNSUPPORTED, "it was booted, not restored");
    if (memory < 0)
        return fail(ERROR_UNSUPPORTED,
                    "its golden's memory is not on this host; import that without --lazy");

    if (sparse_copy(memory, files->fd[SAVED_MEMORY]) < 0 || machine_pause(machine) < 0)
        return -1;
    int result = copy_paused(machine, golden, files, deadline);
    struct error cause = error_save();
    if (machine_resume(machine) < 0 || machine_wake(machine) < 0)
        return -1;
    return result < 0 ? error_restore(&cause) : 0;
}

/* On tmpfs the files would stay charged to the clone, and could use up its memory. */
int machine_save(struct machine *machine, const struct golden *golden, const struct fds *files)
{
    watchdog_exempt(&machine->watchdog);
    int result = save(machine, golden, files);
    struct error cause = error_save();
    watchdog_end_exemption(&machine->watchdog);
    return result < 0 ? error_restore(&cause) : 0;
}
