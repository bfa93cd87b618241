/*
 * Errors. A function that fails records a code and a message for its thread and returns -1 or
 * NULL; callers add context on the way up. The code is the descriptor's error.code.
 */
#pragma once

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_UNSUPPORTED };

void error_set(const char *code, const char *format, ...) PRINTF(2);
void error_set_errno(const char *format, ...) PRINTF(1);
void error_prefix(const char *format, ...) PRINTF(1);

/* Each is -1, and leaves errno alone. fail_errno() appends its text, under the code "system". */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_context(...) (error_prefix(__VA_ARGS__), -1)

/* Valid until this thread's next failure. */
const char *error_code(void);
const char *error_message(void);

/* For clean-up that may fail in its turn, and must not hide the cause. error_restore() is -1. */
struct error {
    char code[32], message[4096];
};
struct error error_save(void);
int error_restore(const struct error *saved);

/* The exit status that a failure with this code deserves. */
enum status error_status(const char *code);
