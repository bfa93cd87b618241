#include "base/privilege.h"

#include "base/child.h"
#include "base/container.h"
#include "base/file.h"
#include "base/text.h"

#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>

#define APPARMOR_PROFILE "fcvm.apparmor"

/* Above what useradd, subuid and container managers hand out; process ids fit in 22 bits. */
enum { PRIVATE_UID_BASE = 0x70000000 };

bool is_real_root(void)
{
    AUTO_BUF struct buf map = {0};

    return geteuid() == 0 && file_read(AT_FDCWD, "/proc/self/uid_map", 64 * KIB, &map) == 0 &&
           strstr(map.data, " 4294967295");
}

char *user_name(void)
{
    const struct passwd *entry = getpwuid(geteuid());
    return xstrdup(entry ? entry->pw_name : "USER");
}

/* Ubuntu lets the namespace be made, and moves its maker to a profile that has no capabilities. */
static bool apparmor_forbids_namespaces(void)
{
    AUTO_BUF struct buf label = {0};

    file_read(AT_FDCWD, "/proc/self/attr/apparmor/current", 4 * KIB, &label);
    return strstr(buf_text(&label), "unprivileged_userns") ||
           (starts_with(buf_text(&label), "unconfined") &&
            file_number("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "", 0) == 1);
}

static bool namespaces_are_switched_off(void)
{
    return file_number("/proc/sys/kernel/unprivileged_userns_clone", "", 1) == 0;
}

static int explain_no_namespace(void)
{
    const char *cause = strerror(errno);

    if (in_container() && apparmor_forbids_namespaces())
        return fail(ERROR_UNSUPPORTED,
                    "AppArmor gives user namespaces only to programs with a profile; copy "
                    "/usr/libexec/fcvm/" APPARMOR_PROFILE " to /etc/apparmor.d/fcvm and, %s "
                    "apparmor_parser -r /etc/apparmor.d/fcvm",
                    as_root_run());
    if (apparmor_forbids_namespaces()) {
        AUTO_FREE char *found = find_sibling(APPARMOR_PROFILE);
        AUTO_FREE char *path = found ? realpath(found, NULL) : NULL;
        return fail(
            ERROR_UNSUPPORTED,
            "AppArmor gives user namespaces only to programs with a profile "
            "(kernel.apparmor_restrict_unprivileged_userns); as root, run: "
            "install -m 644 '%s' /etc/apparmor.d/fcvm && apparmor_parser -r /etc/apparmor.d/fcvm",
            path ? path : APPARMOR_PROFILE);
    }
    return fail(ERROR_UNSUPPORTED, "cannot make a user namespace: %s; %s sysctl %s%s", cause,
                as_root_run(),
                namespaces_are_switched_off() ? "kernel.unprivileged_userns_clone=1 " : "",
                "user.max_user_namespaces=65536");
}

int unshare_as_root(int flags)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    bool entered = unshare(CLONE_NEWUSER | flags) == 0;

    if (entered && file_poke("/proc/self/setgroups", "deny") == 0 &&
        file_poke("/proc/self/uid_map", "0 %u 1", uid) == 0 &&
        file_poke("/proc/self/gid_map", "0 %u 1", gid) == 0)
        return 0;
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return fail_errno("cannot make a user namespace");
    /* Only with CAP_SETFCAP may root be the root of a new namespace. */
    if (entered && uid == 0 && errno == EPERM && in_container())
        return container_fail("root cannot make a user namespace here", "--user 1000",
                              "securityContext.runAsUser: 1000");
    int cause = errno;
    bool is_hosts_doing = apparmor_forbids_namespaces() || namespaces_are_switched_off();
    errno = cause;
    error_set_errno("cannot make a user namespace");
    if (!is_hosts_doing)
        container_blame();
    errno = cause;
    return error_code() == ERROR_UNSUPPORTED ? -1 : explain_no_namespace();
}

static bool among(cap_value_t value, const cap_value_t *values, size_t count)
{
    while (count--)
        if (values[count] == value)
            return true;
    return false;
}

/* Shrinks the bounding set. That fails without capabilities, but then no_new_privs is enough. */
static void limit_future(const cap_value_t *kept, size_t count)
{
    for (cap_value_t value = 0; value < cap_max_bits(); value++)
        if (!among(value, kept, count))
            prctl(PR_CAPBSET_DROP, value, 0, 0, 0);
}

int keep_only_capabilities(const cap_value_t *kept, size_t count)
{
    cap_t set = cap_get_proc();

    limit_future(kept, count);
    cap_clear_flag(set, CAP_INHERITABLE);
    for (cap_value_t value = 0; value < cap_max_bits(); value++) {
        if (!among(value, kept, count)) {
            cap_set_flag(set, CAP_EFFECTIVE, 1, &value, CAP_CLEAR);
            cap_set_flag(set, CAP_PERMITTED, 1, &value, CAP_CLEAR);
        }
    }
    int result = cap_set_proc(set) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
                     ? fail_errno("cannot drop capabilities")
                     : 0;
    cap_free(set);
    return result;
}

uid_t private_uid(void)
{
    return PRIVATE_UID_BASE + (uid_t)getpid();
}

gid_t nobody_gid(void)
{
    return is_real_root() ? PRIVATE_UID_BASE : getegid();
}

int become_nobody(bool root, uid_t uid)
{
    gid_t gid = PRIVATE_UID_BASE;

    limit_future(NULL, 0);
    if (root &&
        (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0))
        return fail_errno("cannot become user %u", uid);
    return keep_only_capabilities(NULL, 0);
}
