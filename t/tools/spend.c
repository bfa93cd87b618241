/*
 * spend COMMAND...: runs it and passes its output on. Then it prints its time to the first of that
 * output and to its end, its CPU, and its largest process's memory.
 */
#include "base/child.h"
#include "base/wait.h"

#include <fcntl.h>
#include <stdio.h>

static double ms_of(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

static int run(struct child *child, char **argv, struct buf *said, double *first_at)
{
    double deadline = deadline_in(3600);
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0 ||
        child_start(child, &(struct child_plan){
                               .argv = argv, .fds = (int[]){0, ends[1], 2}, .fd_count = 3}) < 0)
        return -1;
    close(ends[1]);
    ssize_t got = wait_read(ends[0], said, deadline);
    *first_at = now_ms();
    while (got > 0)
        got = wait_read(ends[0], said, deadline);
    return child_wait(child, deadline);
}

int main(int argc, char **argv)
{
    AUTO_BUF struct buf said = {0};
    double start = now_ms(), first_at = 0;
    struct child child;

    if (argc < 2 || run(&child, argv + 1, &said, &first_at) < 0) {
        fprintf(stderr, "spend: %s\n", error_message());
        return 1;
    }
    printf("%s{\"output_ms\":%.3f,\"ms\":%.3f,\"cpu_ms\":%.3f,\"peak_mib\":%.2f}\n",
           buf_text(&said), first_at - start, now_ms() - start,
           ms_of(child.usage.ru_utime) + ms_of(child.usage.ru_stime),
           (double)child.usage.ru_maxrss / 1024);
    return 0;
}
