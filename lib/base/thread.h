/* Threads that nobody waits for, and threads that share out one job. */
#pragma once

#include <stddef.h>

int thread_detach(void *(*work)(void *), void *argument);

/* The argument is the descriptor, for thread_fd(). It is closed if no thread can start. */
int thread_attend(void *(*work)(void *), int fd);
void *thread_argument(int fd);
int thread_fd(void *argument);

/* How many CPUs this process may use. */
int cpu_count(void);

/*
 * Runs `work` here and on other threads, `threads` times in all but no more than there are CPUs,
 * and at least once. Each run takes pieces of the job until none is left. Returns the others' CPU
 * time in ms.
 */
double thread_share(void (*work)(void *), void *context, size_t threads);
