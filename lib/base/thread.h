/* Threads that nobody waits for. */
#pragma once

int thread_detach(void *(*work)(void *), void *argument);

/* The argument is the descriptor, for thread_fd(). It is closed if no thread can start. */
int thread_attend(void *(*work)(void *), int fd);
void *thread_argument(int fd);
int thread_fd(void *argument);

/* How many CPUs this process may use. */
int cpu_count(void);
