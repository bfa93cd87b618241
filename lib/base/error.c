#include "base/error.h"

#include "base/scope.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    enum status status;
} codes[ERROR_CODES] = {
    [ERROR_NONE] = {"", STATUS_FAILED},
    [ERROR_SYSTEM] = {"system", STATUS_FAILED},
    [ERROR_USAGE] = {"usage", STATUS_USAGE},
    [ERROR_UNSUPPORTED] = {"unsupported", STATUS_UNSUPPORTED},
    [ERROR_GOLDEN] = {"golden", STATUS_UNSUPPORTED},
    [ERROR_INPUT] = {"input", STATUS_FAILED},
    [ERROR_LOST] = {"lost", STATUS_FAILED},
    [ERROR_TIMEOUT] = {"timeout", STATUS_FAILED},
    [ERROR_PROTOCOL] = {"protocol", STATUS_FAILED},
    [ERROR_TOO_LARGE] = {"too_large", STATUS_FAILED},
    [ERROR_VMM] = {"vmm", STATUS_FAILED},
    [ERROR_BOOT] = {"boot", STATUS_FAILED},
    [ERROR_MEMORY] = {"memory", STATUS_FAILED},
    [ERROR_CRASHED] = {"crashed", STATUS_FAILED},
    [ERROR_UNCLAIMED] = {"unclaimed", STATUS_FAILED},
    [ERROR_FETCH] = {"fetch", STATUS_FAILED},
    [ERROR_BROWSER] = {"browser", STATUS_FAILED},
    [ERROR_SCRIPT] = {"script", STATUS_FAILED},
    [ERROR_SELECTOR] = {"selector", STATUS_FAILED},
    [ERROR_CONNECT] = {"connect", STATUS_FAILED},
    [ERROR_DNS] = {"dns", STATUS_FAILED},
    [ERROR_TLS] = {"tls", STATUS_FAILED},
    [ERROR_PROXY] = {"proxy", STATUS_FAILED},
    [ERROR_NETWORK] = {"network", STATUS_FAILED},
    [ERROR_BLOCKED] = {"blocked", STATUS_FAILED},
    [ERROR_REDIRECTS] = {"redirects", STATUS_FAILED},
    [ERROR_HTTP] = {"http", STATUS_FAILED},
    [ERROR_NO_CONTENT] = {"no_content", STATUS_FAILED},
    [ERROR_DOWNLOAD] = {"download", STATUS_FAILED},
    [ERROR_ELSEWHERE] = {"elsewhere", STATUS_FAILED},
    [ERROR_ROBOTS] = {"robots", STATUS_FAILED},
    [ERROR_BUSY] = {"busy", STATUS_FAILED},
    [ERROR_DENIED] = {"denied", STATUS_FAILED},
    [ERROR_REFUSED] = {"refused", STATUS_FAILED},
    [ERROR_LEASE] = {"lease", STATUS_FAILED},
    [ERROR_CHECK] = {"check", STATUS_FAILED},
    [ERROR_FINGERPRINT] = {"seal", STATUS_FAILED},
    [ERROR_STAGES] = {"stages", STATUS_FAILED},
    [ERROR_STOPPED] = {"stopped", STATUS_FAILED},
};

static _Thread_local struct error last;

/* Arguments may point at the last error, so the new one is composed apart from it. */
static void compose(enum error_code code, int number, const char *cause, const char *format,
                    va_list args)
{
    int saved = errno;
    struct error next = {code, number};

    vsnprintf(next.message, sizeof next.message, format, args);
    size_t length = strlen(next.message);
    if (cause)
        snprintf(next.message + length, sizeof next.message - length, ": %s", cause);
    /* Running out of descriptors is not a fault of the host's abilities or of the golden. */
    if ((code == ERROR_UNSUPPORTED || code == ERROR_GOLDEN) &&
        strstr(next.message, strerror(EMFILE))) {
        next.code = ERROR_SYSTEM;
        next.number = EMFILE;
    }
    last = next;
    errno = saved;
}

void error_set(enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(code, 0, NULL, format, args);
    va_end(args);
}

void error_set_errno(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(ERROR_SYSTEM, errno, strerror(errno), format, args);
    va_end(args);
}

void error_prefix(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(last.code, last.number, last.message, format, args);
    va_end(args);
}

static const int shortages[] = {EMFILE, ENFILE, ENOMEM, EAGAIN, ENOBUFS, ENOLCK, ETOOMANYREFS};

bool error_is_shortage(void)
{
    for (size_t i = 0; i < COUNT(shortages); i++)
        if (last.number == shortages[i])
            return true;
    return false;
}

/* Each C library has its own words for an errno, but Rust's programs give the number too. */
static bool names_errno(const char *said, int number)
{
    char displayed[32], debugged[32];

    snprintf(displayed, sizeof displayed, "(os error %d)", number);
    snprintf(debugged, sizeof debugged, "Os { code: %d,", number);
    return strstr(said, strerror(number)) || strstr(said, displayed) || strstr(said, debugged);
}

void error_blame_shortage(const char *said)
{
    for (size_t i = 0; i < COUNT(shortages) && !error_is_shortage(); i++) {
        if (!names_errno(said, shortages[i]))
            continue;
        if (!strstr(last.message, strerror(shortages[i]))) {
            errno = shortages[i];
            error_set_errno("%s", last.message);
        }
        last.code = ERROR_SYSTEM;
        last.number = shortages[i];
    }
}

void error_recode(enum error_code code)
{
    if (!error_is_shortage())
        last.code = code;
}

int error_number(void)
{
    return last.number;
}

enum error_code error_code(void)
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

const char *error_name(enum error_code code)
{
    return codes[code].name;
}

enum error_code error_named(const char *name)
{
    for (int code = ERROR_SYSTEM; code < ERROR_CODES; code++)
        if (!strcmp(codes[code].name, name))
            return code;
    return ERROR_SYSTEM;
}

enum status error_status(enum error_code code)
{
    return codes[code].status;
}
