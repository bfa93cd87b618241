#include "base/container.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#define PROFILE "fcvm-seccomp.json"

/* The kernel's own PID namespace, and how it shows a group that our user namespace does not map. */
static const ino_t first_pid_namespace = 0xEFFFFFFC;
enum { UNMAPPED_GROUP = 65534 };

static bool in_pod(void)
{
    return getenv("KUBERNETES_SERVICE_HOST");
}

/*
 * Podman and our image set $container, and an empty one denies it. Docker leaves only a file, which
 * a machine has too if its disk was made from a container.
 */
bool in_container(void)
{
    const char *kind = getenv("container");
    struct stat pids;

    if (kind)
        return *kind;
    return in_pod() || (access("/.dockerenv", F_OK) == 0 && stat("/proc/self/ns/pid", &pids) == 0 &&
                        pids.st_ino != first_pid_namespace);
}

const char *as_root_run(void)
{
    return in_container() ? "on the container's host, as root, run:" : "as root, run:";
}

int container_fail(const char *cause, const char *flag, const char *field)
{
    return fail(ERROR_UNSUPPORTED, "%s; %s %s (see fcvm-container(7))", cause,
                in_pod() ? "give the pod" : "start the container with", in_pod() ? field : flag);
}

int container_fail_device(const char *path)
{
    /* A device that is only mounted is refused by the container's cgroup, with another errno. */
    bool is_given = access(path, R_OK | W_OK) < 0 && errno == EACCES;
    struct stat device;

    if (!is_given || stat(path, &device) < 0) {
        AUTO_FREE char *cause = xformat("this container was not given %s", path);
        AUTO_FREE char *flag = xformat("--device %s", path);
        return container_fail(cause, flag, "a device plugin's resource for it in resources.limits");
    }
    AUTO_FREE char *cause = xformat("this user may not open %s", path);
    if (!(device.st_mode & S_IWGRP))
        return fail(ERROR_UNSUPPORTED, "%s; %s chgrp kvm %s && chmod 660 %s", cause, as_root_run(),
                    path, path);
    AUTO_FREE char *flag = device.st_gid == UNMAPPED_GROUP
                               ? xstrdup("--group-add keep-groups, as a user who may open it")
                               : xformat("--group-add %u", device.st_gid);
    AUTO_FREE char *field = xformat("securityContext.supplementalGroups: [%u]", device.st_gid);
    return container_fail(cause, flag, field);
}

int container_blame(void)
{
    struct error failed = error_save();
    AUTO_BUF struct buf label = {0};

    if (!in_container())
        return -1;
    if ((failed.number == EPERM || failed.number == ENOSYS) && prctl(PR_GET_SECCOMP) > 0)
        return container_fail(
            failed.message, "--security-opt seccomp=" PROFILE,
            "securityContext.seccompProfile: {type: Localhost, localhostProfile: " PROFILE "}");
    file_read(AT_FDCWD, "/proc/self/attr/current", 4 * KIB, &label);
    if (failed.number == EACCES && strstr(buf_text(&label), "(enforce)"))
        return container_fail(failed.message, "--security-opt apparmor=unconfined",
                              "securityContext.appArmorProfile: {type: Unconfined}");
    return error_restore(&failed);
}
