#include "vmm/inject.h"

#include "vmm/tracee.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

static int inject(struct tracee *tracee, int pidfd, int device)
{
    const long flags = O_CLOEXEC | O_NONBLOCK;
    long theirs =
        device < 0 ? tracee_call(tracee, SYS_userfaultfd, (long[6]){flags})
                   : tracee_call(tracee, SYS_ioctl, (long[6]){device, USERFAULTFD_IOC_NEW, flags});
    AUTO_CLOSE int ours = theirs < 0 ? -1 : pidfd_getfd(pidfd, (int)theirs, 0);

    if (ours < 0 || tracee_call(tracee, SYS_close, (long[6]){theirs}) < 0 ||
        (device >= 0 && tracee_call(tracee, SYS_close, (long[6]){device}) < 0) ||
        ioctl(ours, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_REMOVE, 0}) < 0)
        return fail_errno("cannot give the VMM a userfaultfd");
    return take_fd(&ours);
}

int inject_userfaultfd(struct child *child, int device, double deadline)
{
    struct tracee tracee;

    if (tracee_meet_at_exec(&tracee, child->pid, deadline) < 0)
        return -1;
    AUTO_CLOSE int faults = inject(&tracee, child->pidfd, device);
    return tracee_release(&tracee) < 0 ? -1 : take_fd(&faults);
}
