#include "base/scope.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>

static void *checked(void *pointer)
{
    if (!pointer)
        abort();
    return pointer;
}

void *xalloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

/* realloc() adds scraps of every size to glibc's cache of small blocks and takes none from it, so a
 * process would grow over its first thousands of requests. It is kept for blocks dear to copy. */
void *xrealloc(void *old, size_t size)
{
    size_t held = malloc_usable_size(old);

    if (held > 16 * KIB)
        return checked(realloc(old, size ? size : 1));
    void *moved = checked(malloc(size ? size : 1));
    if (old)
        memcpy(moved, old, MIN(held, size));
    free(old);
    return moved;
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrdup_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

char *xformat(const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}
