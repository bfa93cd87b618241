/* spend COMMAND...: runs it, then prints its time, its CPU and its largest process's memory. */
#include "base/child.h"
#include "base/wait.h"

#include <stdio.h>

static double ms_of(struct timeval time)
{
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
    struct child_plan plan = {.argv = argv + 1, .fds = (int[]){0, 1, 2}, .fd_count = 3};
    double start = now_ms();
    struct child child;

    if (argc < 2 || child_start(&child, &plan) < 0 || child_wait(&child, deadline_in(3600)) < 0) {
        fprintf(stderr, "spend: %s\n", error_message());
        return 1;
    }
    printf("{\"ms\":%.3f,\"cpu_ms\":%.3f,\"peak_mib\":%.2f}\n", now_ms() - start,
           ms_of(child.usage.ru_utime) + ms_of(child.usage.ru_stime),
           (double)child.usage.ru_maxrss / 1024);
    return 0;
}
