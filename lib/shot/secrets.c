#include "shot/secrets.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/url.h"
#include "shot/cookies.h"
#include "shot/origin.h"

#include <ctype.h>

static bool has_control(const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return true;
    return !utf8_valid(text, strlen(text));
}

static int check_header(const char *header)
{
    static const char *const reserved[] = {
        "Host", "Content-Length", "Connection", "Keep-Alive", "Transfer-Encoding",
        "TE",   "Trailer",        "Upgrade"};
    size_t length = 0;

    while (isalnum((unsigned char)header[length]) ||
           (header[length] && strchr("!#$%&'*+-.^_`|~", header[length])))
        length++;
    if (!length || header[length] != ':' || has_control(header))
        return fail(ERROR_USAGE, "a header must be NAME: VALUE, on one line");
    for (size_t i = 0; i < COUNT(reserved); i++)
        if (strlen(reserved[i]) == length && !strncasecmp(header, reserved[i], length))
            return fail(ERROR_USAGE, "Chromium does not let the %s header be set", reserved[i]);
    if (!strncasecmp(header, "Proxy-", 6))
        return fail(ERROR_USAGE, "Chromium does not let Proxy- headers be set");
    return 0;
}

/* "a=1; b=2", as copied from a browser's request, is two cookies. */
static int add_cookies(struct shot_settings *settings, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *pair; (pair = strsep(&rest, ";"));) {
        pair += strspn(pair, " \t");
        if (!*pair && *text)
            continue;
        if (*pair == '=' || !strchr(pair, '=') || has_control(pair))
            return fail(ERROR_USAGE, "a cookie must be NAME=VALUE");
        strings_add(&settings->cookies, xstrdup(pair));
    }
    return 0;
}

/* The browser writes the Cookie header itself, over ours. */
static int add_header(struct shot_settings *settings, const char *header)
{
    if (check_header(header) < 0)
        return -1;
    if (!strncasecmp(header, "Cookie:", 7))
        return add_cookies(settings, header + 7);
    strings_add(&settings->headers, xstrdup(header));
    return 0;
}

static int add_header_file(struct shot_settings *settings, const char *path)
{
    AUTO_STRINGS struct strings lines = {0};

    if (lines_load(path, &lines) < 0)
        return -1;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *line = lines_trimmed(lines.item[i], strlen(lines.item[i]));
        if (*line && *line != '#' && add_header(settings, line) < 0)
            return fail_context("%s, line %zu", path, i + 1);
    }
    return 0;
}

static int add_cookie_file(struct shot_settings *settings, const char *path)
{
    AUTO_STRINGS struct strings lines = {0};

    if (strchr(path, '=') && access(path, F_OK) < 0)
        return fail(ERROR_USAGE, "--cookies takes a file; for NAME=VALUE, use --cookie");
    if (lines_load(path, &lines) < 0)
        return -1;
    return cookies_parse(&lines, settings->saved) < 0 ? fail_context("%s", path) : 0;
}

/* The browser gives international names in ASCII, and the two would never match. */
static int add_origin(struct shot_settings *settings, const char *text)
{
    AUTO_FREE char *origin = origin_of(text);
    AUTO_URL struct url parts = {0};
    bool plain = origin && starts_with(origin, "http") && url_parse(text, &parts) == 0 &&
                 !*parts.user && (!*parts.rest || !strcmp(parts.rest, "/"));

    for (const char *at = text; *at; at++)
        plain &= isascii(*at) && *at != '*';
    if (!plain)
        return fail(ERROR_USAGE, "--secret-origin takes http(s)://HOST[:PORT], in ASCII");
    strings_add(&settings->secret_origins, xstrdup(origin));
    return 0;
}

/* The path is not quoted, since the slip is to give the secret itself in its place. */
static int add_secret(struct shot_settings *settings, const char *text)
{
    AUTO_FREE char *name = xstrndup(text, strcspn(text, "="));
    const char *path = text + strlen(name);
    AUTO_STRINGS struct strings lines = {0};

    if (!*name || !*path++)
        return fail(ERROR_USAGE, "--secret takes NAME=FILE");
    if (access(path, R_OK) < 0)
        return fail(ERROR_USAGE, "--secret %s takes a file that holds the value: %s", name,
                    strerror(errno));
    if (lines_load(path, &lines) < 0)
        return fail_context("--secret %s", name);
    if (!*lines.item[0])
        return fail(ERROR_USAGE, "--secret %s: the first line of %s is empty", name, path);
    strings_add(&settings->secret_names, TAKE(name));
    strings_add(&settings->secret_values, xstrdup(lines.item[0]));
    return 0;
}

const char *secrets_value(const struct shot_settings *settings, const char *name)
{
    for (size_t i = settings->secret_names.count; i--;)
        if (!strcmp(settings->secret_names.item[i], name))
            return settings->secret_values.item[i];
    return NULL;
}

int secrets_check_steps(const struct shot_settings *settings)
{
    for (size_t i = 0; i < settings->steps.count; i++) {
        const char *name = settings->steps.each[i].secret;
        if (name && !secrets_value(settings, name))
            return fail(ERROR_USAGE,
                        "step %zu names a secret that was not given; add --secret NAME=FILE",
                        i + 1);
    }
    return 0;
}

static int load_auth(struct shot_settings *settings)
{
    AUTO_FREE char *path = TAKE(settings->given.auth_file);
    AUTO_STRINGS struct strings lines = {0};

    if (path && lines_load(path, &lines) < 0)
        return -1;
    if (path) {
        free(settings->auth);
        settings->auth = xstrdup(lines.item[0]);
    }
    if (settings->auth && !strchr(settings->auth, ':'))
        return fail(ERROR_USAGE, "%s must be USER:PASSWORD",
                    path ? "the first line of --auth-file" : "--auth");
    return 0;
}

int secrets_load(struct shot_settings *settings)
{
    const struct {
        struct strings *given;
        int (*add)(struct shot_settings *settings, const char *text);
    } lists[] = {{&settings->given.cookies, add_cookies},
                 {&settings->given.secrets, add_secret},
                 {&settings->given.headers, add_header},
                 {&settings->given.header_files, add_header_file},
                 {&settings->given.cookie_files, add_cookie_file},
                 {&settings->given.secret_origins, add_origin}};

    for (size_t i = 0; i < COUNT(lists); i++) {
        STRINGS_EACH (text, *lists[i].given)
            if (lists[i].add(settings, text) < 0)
                return fail_as(ERROR_USAGE);
        strings_free(lists[i].given);
    }
    return load_auth(settings) < 0 ? fail_as(ERROR_USAGE) : 0;
}
