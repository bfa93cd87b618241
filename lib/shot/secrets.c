#include "shot/secrets.h"

#include "base/text.h"
#include "base/url.h"
#include "descriptor/lines.h"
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
static int add_cookies(cJSON *options, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *pair; (pair = strsep(&rest, ";"));) {
        pair += strspn(pair, " \t");
        if (!*pair && *text)
            continue;
        if (*pair == '=' || !strchr(pair, '=') || has_control(pair))
            return fail(ERROR_USAGE, "a cookie must be NAME=VALUE");
        json_append(options, "cookie", cJSON_CreateString(pair));
    }
    return 0;
}

/* The browser writes the Cookie header itself, over ours. */
static int add_header(cJSON *options, const char *header)
{
    if (check_header(header) < 0)
        return -1;
    if (!strncasecmp(header, "Cookie:", 7))
        return add_cookies(options, header + 7);
    json_append(options, "header", cJSON_CreateString(header));
    return 0;
}

static int add_header_file(cJSON *options, const char *path)
{
    AUTO_STRINGS struct strings lines = {0};

    if (lines_load(path, &lines) < 0)
        return -1;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *line = lines_trimmed(lines.item[i], strlen(lines.item[i]));
        if (*line && *line != '#' && add_header(options, line) < 0)
            return fail_context("%s, line %zu", path, i + 1);
    }
    return 0;
}

static int add_cookie_file(cJSON *options, const char *path)
{
    AUTO_STRINGS struct strings lines = {0};

    if (strchr(path, '=') && access(path, F_OK) < 0)
        return fail(ERROR_USAGE, "--cookies takes a file; for NAME=VALUE, use --cookie");
    if (lines_load(path, &lines) < 0)
        return -1;
    return cookies_parse(&lines, options) < 0 ? fail_context("%s", path) : 0;
}

/* The browser gives international names in ASCII, and the two would never match. */
static int add_origin(cJSON *options, const char *text)
{
    AUTO_FREE char *origin = origin_of(text);
    AUTO_URL struct url parts = {0};
    bool plain = origin && starts_with(origin, "http") && url_parse(text, &parts) == 0 &&
                 !*parts.user && (!*parts.rest || !strcmp(parts.rest, "/"));

    for (const char *at = text; *at; at++)
        plain &= isascii(*at) && *at != '*';
    if (!plain)
        return fail(ERROR_USAGE, "--secret-origin takes http(s)://HOST[:PORT], in ASCII");
    json_append(options, "secret_origin", cJSON_CreateString(origin));
    return 0;
}

static int load_auth(cJSON *options)
{
    const char *path = json_string(options, "auth_file", NULL);
    AUTO_STRINGS struct strings lines = {0};

    if (path && lines_load(path, &lines) < 0)
        return -1;
    if (path)
        json_set_string(options, "auth", lines.item[0]);
    if (!strchr(json_string(options, "auth", ":"), ':'))
        return fail(ERROR_USAGE, "%s must be USER:PASSWORD",
                    path ? "the first line of --auth-file" : "--auth");
    return 0;
}

int secrets_load(cJSON *options)
{
    /* A list is taken out before anything is added to it. */
    static const struct {
        const char *key;
        int (*add)(cJSON *options, const char *text);
    } lists[] = {{"cookie", add_cookies},
                 {"header", add_header},
                 {"header_file", add_header_file},
                 {"cookies", add_cookie_file},
                 {"secret_origin", add_origin}};
    const cJSON *each;

    for (size_t i = 0; i < COUNT(lists); i++) {
        AUTO_JSON cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(options, lists[i].key);
        cJSON_ArrayForEach (each, given)
            if (lists[i].add(options, each->valuestring) < 0)
                return fail_as(ERROR_USAGE);
    }
    return load_auth(options) < 0 ? fail_as(ERROR_USAGE) : 0;
}
