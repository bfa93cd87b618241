/* Which VMMs this host has, and whether this user may open the devices that they need. */
#include "vmm/backend.h"

#include "base/container.h"
#include "base/privilege.h"
#include "base/wait.h"

#include <elf.h>

char *vmm_find(const struct vmm *vmm)
{
    const char *chosen = getenv(vmm->variable);
    AUTO_FREE char *path = chosen && *chosen ? xstrdup(chosen) : find_program(vmm->program);
    char *real = path && access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;

    if (!real && path)
        error_set(ERROR_UNSUPPORTED, "$%s names %s, which cannot be run; %s", vmm->variable, path,
                  vmm->remedy);
    else if (!real && in_container() && !vmm->emulates)
        error_set(ERROR_UNSUPPORTED, "this image has no %s; make it again with %s=PROGRAM",
                  vmm->program, vmm->variable);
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

bool vmm_find_loader(const char *program, char *path, size_t room)
{
    AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr file;
    Elf64_Phdr part;

    if (pread(fd, &file, sizeof file, 0) != sizeof file)
        return false;
    for (size_t i = 0; i < file.e_phnum; i++)
        if (pread(fd, &part, sizeof part, (off_t)(file.e_phoff + i * sizeof part)) == sizeof part &&
            part.p_type == PT_INTERP)
            return pread(fd, path, MIN(part.p_filesz, room - 1), (off_t)part.p_offset) > 0;
    return false;
}

/* Only Firecracker's musl build has a seccomp filter. musl is recognised by its text for EMFILE. */
const char *vmm_build(const char *program)
{
    static const char musl[] = "No file descriptors available";
    AUTO_BUF struct buf bytes = {0};
    char loader[256];

    if (vmm_find_loader(program, loader, sizeof loader))
        return "dynamic";
    file_read(AT_FDCWD, program, 256 * MIB, &bytes);
    return memmem(buf_text(&bytes), bytes.length, musl, sizeof musl) ? "static, musl" : "static";
}

int vmm_check_kvm(void)
{
    if (access("/dev/kvm", R_OK | W_OK) == 0)
        return 0;
    if (in_container())
        return container_fail_device("/dev/kvm");
    if (access("/dev/kvm", F_OK) < 0)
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
    if (in_container())
        return container_fail_device("/dev/userfaultfd");
    if (access("/dev/userfaultfd", F_OK) < 0)
        return fail(ERROR_UNSUPPORTED,
                    "there is no /dev/userfaultfd, which came with Linux 6.1; as "
                    "root, run: sysctl vm.unprivileged_userfaultfd=1");
    return fail(ERROR_UNSUPPORTED,
                "this user may not open /dev/userfaultfd; as root, run: "
                "setfacl -m u:%u:rw /dev/userfaultfd",
                geteuid());
}
