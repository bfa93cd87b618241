/* Which VMMs this host has, and whether this user may open the devices that they need. */
#include "vmm/backend.h"

#include "base/privilege.h"
#include "base/wait.h"

const struct vmm *const vmm_all[] = {&vmm_firecracker, &vmm_qemu, NULL};

const struct vmm *vmm_named(const char *name)
{
    for (const struct vmm *const *each = vmm_all; *each; each++)
        if (!strcmp((*each)->name, name))
            return *each;
    error_set(ERROR_UNSUPPORTED, "no VMM is called \"%s\"", name);
    return NULL;
}

char *vmm_find(const struct vmm *vmm)
{
    const char *chosen = getenv(vmm->variable);
    AUTO_FREE char *path = chosen && *chosen ? xstrdup(chosen) : find_program(vmm->program);
    char *real = path && access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;

    if (!real && path)
        error_set(ERROR_UNSUPPORTED, "$%s names %s, which cannot be run; %s", vmm->variable, path,
                  vmm->remedy);
    else if (!real)
        error_set(ERROR_UNSUPPORTED, "%s is not installed; %s", vmm->program, vmm->remedy);
    return real;
}

char *vmm_version(const struct vmm *vmm, const char *program)
{
    AUTO_BUF struct buf said = {0};

    if (child_run((char *[]){(char *)program, "--version", NULL}, &said, deadline_in(60)) < 0)
        return NULL;
    const char *number = buf_text(&said) + strcspn(buf_text(&said), "0123456789");
    AUTO_FREE char *version = xstrndup(number, strcspn(number, " \n"));
    if (!vmm->oldest || strverscmp(version, vmm->oldest) >= 0)
        return TAKE(version);
    error_set(ERROR_UNSUPPORTED, "%s is %s %s, and fcvm needs %s or later; %s", program, vmm->name,
              version, vmm->oldest, vmm->remedy);
    return NULL;
}

int vmm_check_kvm(void)
{
    if (access("/dev/kvm", R_OK | W_OK) == 0)
        return 0;
    if (errno == ENOENT)
        return fail(ERROR_UNSUPPORTED,
                    "there is no /dev/kvm; turn on virtualization in the firmware, "
                    "or nested virtualization for this machine");
    AUTO_FREE char *user = user_name();
    return fail(ERROR_UNSUPPORTED,
                "this user may not open /dev/kvm; log in again after, as root, you run: "
                "usermod -aG kvm %s",
                user);
}

int vmm_check_userfaultfd(void)
{
    if (access("/dev/userfaultfd", R_OK | W_OK) == 0 ||
        file_number("/proc/sys/vm/unprivileged_userfaultfd", "", 0) == 1)
        return 0;
    if (access("/dev/userfaultfd", F_OK) < 0)
        return fail(ERROR_UNSUPPORTED,
                    "there is no /dev/userfaultfd, which came with Linux 6.1; as "
                    "root, run: sysctl vm.unprivileged_userfaultfd=1");
    return fail(ERROR_UNSUPPORTED,
                "this user may not open /dev/userfaultfd; as root, run: "
                "setfacl -m u:%u:rw /dev/userfaultfd",
                geteuid());
}
