#include "bench/process_tree.h"

#include "base/file.h"
#include "base/wait.h"
#include "bench/stats.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum { FIELD_PARENT = 1, FIELD_CHILD_USER = 13, FIELD_CHILD_SYSTEM = 14 };
enum { KILL_SECONDS = 30 };

static double ticks_ms(double ticks)
{
    return ticks * 1e3 / (double)sysconf(_SC_CLK_TCK);
}

static void add(struct process_tree *tree, struct process process)
{
    tree->process = xrealloc(tree->process, (tree->count + 1) * sizeof process);
    tree->process[tree->count++] = process;
}

static int read_own_file(pid_t pid, const char *name, struct buf *text)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
    return file_read(AT_FDCWD, path, MIB, text);
}

static bool read_process(pid_t pid, struct process *process)
{
    AUTO_BUF struct buf text = {0};
    char *rest =
        pid <= 0 || read_own_file(pid, "stat", &text) < 0 ? NULL : strrchr(buf_text(&text), ')');

    if (!rest)
        return false;
    *process = (struct process){pid};
    rest += 2;
    for (int field = 0; rest && field <= FIELD_CHILD_SYSTEM; field++) {
        double value = strtod(strsep(&rest, " "), NULL);
        if (field == FIELD_PARENT)
            process->parent = (pid_t)value;
        if (field >= FIELD_CHILD_USER)
            process->cpu_ms += ticks_ms(value);
    }
    return true;
}

static bool is_server(pid_t pid)
{
    static const char flag[] = "\0--server";
    AUTO_BUF struct buf words = {0};

    return read_own_file(pid, "cmdline", &words) == 0 &&
           memmem(buf_text(&words), words.length, flag, sizeof flag);
}

/* Moves the children of `parent` from `all` to `ours`. */
static void adopt(struct process_tree *ours, struct process_tree *all, struct process parent)
{
    for (size_t i = 0; i < all->count; i++) {
        struct process child = all->process[i];
        clockid_t clock;
        if (child.parent != parent.pid)
            continue;
        all->process[i].parent = -1;
        child.family = parent.family ? parent.family : child.pid;
        child.serves = parent.family ? parent.serves : is_server(child.pid);
        if (clock_getcpuclockid(child.pid, &clock) == 0)
            child.cpu_ms += clock_ms(clock);
        add(ours, child);
    }
}

static double host_busy_ms(void)
{
    enum { IDLE = 3, WAITING = 4, FIELDS = 7 };
    AUTO_BUF struct buf text = {0};
    double ticks = 0;

    if (file_read(AT_FDCWD, "/proc/stat", 4 * MIB, &text) < 0 || text.length < sizeof "cpu")
        return NAN;
    char *at = text.data + strlen("cpu");
    for (int field = 0; field < FIELDS; field++) {
        double value = strtod(at, &at);
        ticks += field == IDLE || field == WAITING ? 0 : value;
    }
    return ticks_ms(ticks);
}

struct process_tree process_tree_take(void)
{
    AUTO_PROCESS_TREE struct process_tree all = {0};
    struct process_tree ours = {0};
    struct process process;
    struct rusage used;

    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    AUTO_STRINGS struct strings names = folder_names(AT_FDCWD, "/proc");
    for (size_t i = 0; i < names.count; i++)
        if (read_process((pid_t)strtol(names.item[i], NULL, 10), &process))
            add(&all, process);
    adopt(&ours, &all, (struct process){getpid()});
    for (size_t i = 0; i < ours.count; i++)
        adopt(&ours, &all, ours.process[i]);
    getrusage(RUSAGE_CHILDREN, &used);
    ours.reaped_cpu_ms = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
                         (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
    ours.host_cpu_ms = host_busy_ms() - clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    return ours;
}

void process_tree_free(struct process_tree *tree)
{
    free(tree->process);
    *tree = (struct process_tree){0};
}

double process_tree_cpu_ms(void)
{
    AUTO_PROCESS_TREE struct process_tree tree = process_tree_take();
    double ms = tree.reaped_cpu_ms;

    for (size_t i = 0; i < tree.count; i++)
        ms += tree.process[i].cpu_ms;
    return ms;
}

bool process_tree_has_family(const struct process_tree *tree, pid_t family)
{
    for (size_t i = 0; tree && i < tree->count; i++)
        if (tree->process[i].family == family)
            return true;
    return false;
}

void process_tree_add_newcomers(struct process_tree *into, const struct process_tree *before)
{
    AUTO_PROCESS_TREE struct process_tree now = process_tree_take();

    for (size_t i = 0; i < now.count; i++)
        if (!now.process[i].serves && !process_tree_has_family(before, now.process[i].family))
            add(into, now.process[i]);
}

/* Only we can reap a family's head, so its id cannot have passed to a stranger. */
static int await_head(pid_t family, double deadline)
{
    AUTO_CLOSE int head = pidfd_open(family, 0);
    return head < 0 ? fail_errno("cannot watch a process") : wait_fd(head, POLLIN, deadline);
}

int process_tree_await_newcomers(const struct process_tree *before, double deadline)
{
    for (;;) {
        AUTO_PROCESS_TREE struct process_tree left = {0};
        process_tree_add_newcomers(&left, before);
        if (!left.count)
            return 0;
        if (await_head(left.process[0].family, deadline) < 0)
            return fail(ERROR_TIMEOUT, "%zu processes outlived their request", left.count);
    }
}

/* Those below a head are signalled once they have become heads themselves. */
void process_tree_end(const struct process_tree *spared, int signal, double deadline)
{
    for (pid_t head = -1; head && now_ms() < deadline + KILL_SECONDS * 1e3;) {
        AUTO_PROCESS_TREE struct process_tree now = process_tree_take();
        bool late = now_ms() >= deadline;
        head = 0;
        for (size_t i = 0; i < now.count; i++) {
            const struct process *process = &now.process[i];
            if (process->pid == process->family && !process_tree_has_family(spared, process->pid))
                kill(head = process->pid, late ? SIGKILL : signal);
        }
        if (head)
            await_head(head, late ? deadline + KILL_SECONDS * 1e3 : deadline);
    }
}

cJSON *process_tree_memory(const struct process_tree *left_out)
{
    static const char *const fields[][2] = {{"pss_mib", "\nPss:"},
                                            {"pss_anon_mib", "\nPss_Anon:"},
                                            {"pss_shmem_mib", "\nPss_Shmem:"},
                                            {"pss_file_mib", "\nPss_File:"}};
    AUTO_PROCESS_TREE struct process_tree now = process_tree_take();
    double kib[COUNT(fields)] = {0};
    int counted = 0, unread = 0;

    for (size_t i = 0; i < now.count; i++) {
        AUTO_BUF struct buf text = {0};
        if (process_tree_has_family(left_out, now.process[i].family))
            continue;
        counted++;
        unread += read_own_file(now.process[i].pid, "smaps_rollup", &text) < 0 && errno == EACCES;
        for (size_t f = 0; f < COUNT(fields); f++) {
            const char *found = strstr(buf_text(&text), fields[f][1]);
            kib[f] += found ? strtod(found + strlen(fields[f][1]), NULL) : 0;
        }
    }
    cJSON *sums = json_make("{'processes':%d,'unread':%d}", counted, unread);
    for (size_t f = 0; f < COUNT(fields); f++)
        json_set_number(sums, fields[f][0], stats_round(kib[f] / 1024));
    return sums;
}
