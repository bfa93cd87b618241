#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct error last;

/* Arguments may point at the last error, so the new one is composed apart from it. */
static void compose(const char *code, const char *cause, const char *format, va_list args)
{
    int saved = errno;
    struct error next;

    snprintf(next.code, sizeof next.code, "%s", code);
    vsnprintf(next.message, sizeof next.message, format, args);
    size_t length = strlen(next.message);
    if (cause)
        snprintf(next.message + length, sizeof next.message - length, ": %s", cause);
    last = next;
    errno = saved;
}

void error_set(const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(code, NULL, format, args);
    va_end(args);
}

void error_set_errno(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose("system", strerror(errno), format, args);
    va_end(args);
}

void error_prefix(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(last.code, last.message, format, args);
    va_end(args);
}

const char *error_code(void)
{
    return last.code;
}

const char *error_message(void)
{
    return last.message;
}

struct error error_save(void)
{
    return last;
}

int error_restore(const struct error *saved)
{
    last = *saved;
    return -1;
}

enum status error_status(const char *code)
{
    if (!strcmp(code, "usage"))
        return STATUS_USAGE;
    if (!strcmp(code, "unsupported") || !strcmp(code, "golden"))
        return STATUS_UNSUPPORTED;
    return STATUS_FAILED;
}
