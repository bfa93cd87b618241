#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_MAX = 4096 };

static _Thread_local char last_code[32];
static _Thread_local char last_message[MESSAGE_MAX];

/* Arguments may point at the last error, so the new one is composed apart from it. */
static void compose(const char *code, const char *cause, const char *format, va_list args)
{
    int saved = errno;
    char text[MESSAGE_MAX], name[sizeof last_code];

    snprintf(name, sizeof name, "%s", code);
    vsnprintf(text, sizeof text, format, args);
    size_t length = strlen(text);
    if (cause)
        snprintf(text + length, sizeof text - length, ": %s", cause);
    memcpy(last_message, text, sizeof text);
    memcpy(last_code, name, sizeof name);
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
    compose(last_code, last_message, format, args);
    va_end(args);
}

const char *error_code(void)
{
    return last_code;
}

const char *error_message(void)
{
    return last_message;
}

enum status error_status(const char *code)
{
    if (!strcmp(code, "usage"))
        return STATUS_USAGE;
    if (!strcmp(code, "unsupported") || !strcmp(code, "golden"))
        return STATUS_UNSUPPORTED;
    return STATUS_FAILED;
}
