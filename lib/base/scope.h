/* Allocation that cannot fail, and clean-up bound to a variable's scope. */
#pragma once

#include "base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Points `name` at each item. An empty array may be NULL, to which C lets nothing be added. */
#define ARRAY_EACH(name, array, count)                                                             \
    for (const __typeof__(*(array)) *(name) = (array); (name) && (name) < (array) + (count);       \
         (name)++)

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))

/* Moves a pointer out of a scope-bound variable. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __typeof__(pointer) taken = (pointer);                                                     \
        (pointer) = NULL;                                                                          \
        taken;                                                                                     \
    })

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* These abort when memory runs out. The caller frees the result; xalloc() zeroes it. */
void *xalloc(size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrdup_or_null(const char *text);
char *xformat(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
