#include "base/limits.h"

#include "base/file.h"
#include "base/privilege.h"

#include <ctype.h>
#include <sys/resource.h>

static struct rlimit limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(resource, &limit);
    return limit;
}

static void raise_limit(int resource)
{
    rlim_t hard = limit_on(resource).rlim_max;
    setrlimit(resource, &(struct rlimit){hard, hard});
}

void limits_raise(void)
{
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_NPROC);
}

char *limits_describe(void)
{
    static const int kept[] = {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE};
    struct buf text = {0};

    buf_printf(&text, "%ju %ju", (uintmax_t)limit_on(RLIMIT_NOFILE).rlim_max,
               (uintmax_t)limit_on(RLIMIT_NPROC).rlim_max);
    for (size_t i = 0; i < COUNT(kept); i++)
        buf_printf(&text, " %ju", (uintmax_t)limit_on(kept[i]).rlim_cur);
    return buf_take(&text);
}

double limits_files(void)
{
    return (double)limit_on(RLIMIT_NOFILE).rlim_cur;
}

static double own_tasks(void)
{
    AUTO_STRINGS struct strings names = folder_names(AT_FDCWD, "/proc");
    double tasks = 0;

    STRINGS_EACH (name, names) {
        AUTO_FREE char *path = xformat("/proc/%s/status", name);
        if (isdigit((unsigned char)*name) && file_number(path, "\nUid:", -1) == getuid())
            tasks += (double)file_number(path, "\nThreads:", 0);
    }
    return tasks;
}

double limits_task_room(double enough)
{
    double limit = (double)limit_on(RLIMIT_NPROC).rlim_cur;
    double on_host = (double)file_number("/proc/loadavg", "/", 0);

    return limit - on_host >= enough || is_real_root() ? enough : MIN(limit - own_tasks(), enough);
}
