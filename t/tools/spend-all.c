/*
 * spend-all COMMAND...: runs it, and waits for every process that it leaves behind. It prints the
 * command's time, and the CPU of them all by the name of each orphan, or of the command.
 */
#include "base/child.h"
#include "base/file.h"
#include "base/json.h"
#include "base/wait.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void reap(pid_t pid, cJSON *spent, int *status)
{
    AUTO_FREE char *path = xformat("/proc/%d/comm", pid);
    AUTO_BUF struct buf text = {0};
    struct rusage usage = {0};

    file_read(AT_FDCWD, path, KIB, &text);
    AUTO_FREE char *name = xstrndup(buf_text(&text), strcspn(buf_text(&text), "\n"));
    wait4(pid, status, 0, &usage);
    double ms = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
                (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
    json_set(spent, name, cJSON_CreateNumber(json_number(spent, name, 0) + ms));
}

int main(int argc, char **argv)
{
    AUTO_JSON cJSON *spent = cJSON_CreateObject();
    double start = now_ms(), ms = 0;
    struct child child;
    int status = 1, other;

    if (argc < 2 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        child_start(&child, &(struct child_plan){
                                .argv = argv + 1, .fds = (int[]){0, 2, 2}, .fd_count = 3}) < 0) {
        fprintf(stderr, "spend-all: %s\n", error_message());
        return 1;
    }
    for (siginfo_t ended; waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0;) {
        if (ended.si_pid == child.pid)
            ms = now_ms() - start;
        reap(ended.si_pid, spent, ended.si_pid == child.pid ? &status : &other);
    }
    AUTO_FREE char *text = json_print(spent);
    printf("{\"ms\":%.3f,\"cpu_ms\":%s}\n", ms, text);
    return status != 0;
}
