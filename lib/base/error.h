/*
 * Errors. A function that fails records a code and a message for its thread and returns -1 or
 * NULL; callers add context on the way up. A code's name is the descriptor's error.code.
 */
#pragma once

#include <stdbool.h>

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_UNSUPPORTED };

/* error.c has the name and the exit status of each; fc-cdp-shot(1) says what they mean to users. */
enum error_code {
    ERROR_NONE,
    ERROR_SYSTEM,
    ERROR_USAGE,
    ERROR_UNSUPPORTED,
    ERROR_GOLDEN,
    ERROR_INPUT,
    ERROR_LOST,
    ERROR_TIMEOUT,
    ERROR_PROTOCOL,
    ERROR_TOO_LARGE,
    ERROR_VMM,
    ERROR_BOOT,
    ERROR_MEMORY,
    ERROR_CRASHED,
    ERROR_UNCLAIMED,
    ERROR_FETCH,
    ERROR_BROWSER,
    ERROR_SCRIPT,
    ERROR_SELECTOR,
    ERROR_CONNECT,
    ERROR_DNS,
    ERROR_TLS,
    ERROR_PROXY,
    ERROR_NETWORK,
    ERROR_BLOCKED,
    ERROR_REDIRECTS,
    ERROR_HTTP,
    ERROR_NO_CONTENT,
    ERROR_DOWNLOAD,
    ERROR_ELSEWHERE,
    ERROR_ROBOTS,
    ERROR_BUSY,
    ERROR_DENIED,
    ERROR_REFUSED,
    ERROR_LEASE,
    ERROR_CHECK,
    ERROR_FINGERPRINT,
    ERROR_STAGES,
    ERROR_STOPPED,
    ERROR_CODES
};

struct error {
    enum error_code code;
    int number; /* the errno of the system call behind it, or 0 */
    char message[4096];
};

void error_set(enum error_code code, const char *format, ...) PRINTF(2);
void error_set_errno(const char *format, ...) PRINTF(1);
void error_prefix(const char *format, ...) PRINTF(1);
void error_recode(enum error_code code);

/*
 * Each is -1, and leaves errno alone. fail_errno() is ERROR_SYSTEM, with errno and its text.
 * fail_context() puts words before the last error. fail_as() gives that another code, unless it is
 * a shortage: that is never the fault of what was being read or reached. fail_within() does both.
 */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_context(...) (error_prefix(__VA_ARGS__), -1)
#define fail_as(code) (error_recode(code), -1)
#define fail_within(code, ...) (error_prefix(__VA_ARGS__), fail_as(code))

/* Valid until this thread's next failure. */
enum error_code error_code(void);
int error_number(void);
const char *error_message(void);

/* Whether the last error is that descriptors, processes or memory ran out. */
bool error_is_shortage(void);

/* Makes the last error a shortage if `said`, a library's or a program's message, names one. */
void error_blame_shortage(const char *said);

/* For clean-up that may fail in its turn, and must not hide the cause. error_restore() is -1. */
struct error error_save(void);
int error_restore(const struct error *saved);

const char *error_name(enum error_code code);

/* A name that this version does not know is ERROR_SYSTEM. */
enum error_code error_named(const char *name);

/* The exit status that a failure with this code deserves. */
enum status error_status(enum error_code code);
