#include "secret/secrets.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/url.h"
#include "base/url_compare.h"
#include "secret/cookies.h"
#include "secret/site.h"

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

void secrets_add(struct secrets *secrets, enum secret_kind kind, const char *name,
                 const char *value, bool is_own)
{
    secrets->each = xrealloc(secrets->each, (secrets->count + 1) * sizeof *secrets->each);
    secrets->each[secrets->count++] = (struct secret){kind, xstrdup(name), xstrdup(value), is_own};
}

/* `text` has the `mark` between its name and its value. */
static void add_pair(struct secrets *secrets, enum secret_kind kind, const char *text, char mark,
                     bool is_own)
{
    const char *value = strchr(text, mark) + 1;
    AUTO_FREE char *name = xstrndup(text, (size_t)(value - 1 - text));

    secrets_add(secrets, kind, name, value + (kind == SECRET_HEADER ? strspn(value, " \t") : 0),
                is_own);
}

/* "a=1; b=2", as copied from a browser's request, is two cookies. */
static int add_cookies(struct secrets *secrets, const char *text, bool is_own)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *pair; (pair = strsep(&rest, ";"));) {
        pair += strspn(pair, " \t");
        if (!*pair && *text)
            continue;
        if (*pair == '=' || !strchr(pair, '=') || has_control(pair))
            return fail(ERROR_USAGE, "a cookie must be NAME=VALUE");
        add_pair(secrets, SECRET_COOKIE, pair, '=', is_own);
    }
    return 0;
}

/* The browser writes the Cookie header itself, over ours. */
int secrets_add_header(struct secrets *secrets, const char *header, bool is_own)
{
    if (check_header(header) < 0)
        return -1;
    if (!strncasecmp(header, "Cookie:", 7))
        return add_cookies(secrets, header + 7, is_own);
    add_pair(secrets, SECRET_HEADER, header, ':', is_own);
    return 0;
}

static int add_header_file(struct secrets *secrets, const char *path, bool is_own)
{
    AUTO_STRINGS struct strings lines = {0};

    if (lines_load(path, &lines) < 0)
        return -1;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *line = lines_trimmed(lines.item[i], strlen(lines.item[i]));
        if (*line && *line != '#' && secrets_add_header(secrets, line, is_own) < 0)
            return fail_context("%s, line %zu", path, i + 1);
    }
    return 0;
}

static int add_cookie_file(struct secrets *secrets, const char *path, bool is_own)
{
    AUTO_STRINGS struct strings lines = {0};

    (void)is_own; /* each entry says whose it is */
    if (strchr(path, '=') && access(path, F_OK) < 0)
        return fail(ERROR_USAGE, "--cookies takes a file; for NAME=VALUE, use --cookie");
    if (lines_load(path, &lines) < 0)
        return -1;
    secrets->saved = secrets->saved ?: cJSON_CreateObject();
    return cookies_parse(&lines, secrets->saved) < 0 ? fail_context("%s", path) : 0;
}

static int add_origin(struct secrets *secrets, const char *text, bool is_own)
{
    AUTO_FREE char *origin = url_origin(text);
    AUTO_URL struct url parts = {0};

    secrets->for_every_request |= !strcmp(text, "*");
    if (!strcmp(text, "*"))
        return 0;
    if (!origin || !starts_with(origin, "http") || strchr(origin, '*') ||
        url_parse(text, &parts) < 0 || *parts.user || (*parts.rest && strcmp(parts.rest, "/") != 0))
        return fail(ERROR_USAGE, "--secret-origin takes http(s)://HOST[:PORT], or * alone");
    strings_add(is_own ? &secrets->own_origins : &secrets->origins, TAKE(origin));
    return 0;
}

/* A missing file is not named in the error, since the user may have given the secret instead. */
static int add_typed(struct secrets *secrets, const char *text, bool is_own)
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
    secrets_add(secrets, SECRET_TYPED, name, lines.item[0], is_own);
    return 0;
}

static int add_auth(struct secrets *secrets, struct secret_options *given, bool is_own)
{
    AUTO_FREE char *path = TAKE(given->auth_file), *typed = TAKE(given->auth);
    AUTO_STRINGS struct strings lines = {0};

    if (path && lines_load(path, &lines) < 0)
        return -1;
    const char *text = path ? lines.item[0] : typed;
    if (text && !strchr(text, ':'))
        return fail(ERROR_USAGE, "%s must be USER:PASSWORD",
                    path ? "the first line of --auth-file" : "--auth");
    if (text)
        add_pair(secrets, SECRET_AUTH, text, ':', is_own);
    return 0;
}

int secrets_load(struct secrets *secrets, struct secret_options *given, bool are_own)
{
    const struct {
        struct strings *given;
        int (*add)(struct secrets *secrets, const char *text, bool is_own);
    } lists[] = {{&given->cookies, add_cookies},          {&given->typed, add_typed},
                 {&given->headers, secrets_add_header},   {&given->header_files, add_header_file},
                 {&given->cookie_files, add_cookie_file}, {&given->origins, add_origin}};

    for (size_t i = 0; i < COUNT(lists); i++) {
        STRINGS_EACH (text, *lists[i].given)
            if (lists[i].add(secrets, text, are_own) < 0)
                return fail_as(ERROR_USAGE);
        strings_free(lists[i].given);
    }
    return add_auth(secrets, given, are_own) < 0 ? fail_as(ERROR_USAGE) : 0;
}

void secrets_free(struct secrets *secrets)
{
    while (secrets->count) {
        free(secrets->each[--secrets->count].name);
        free(secrets->each[secrets->count].value);
    }
    free(TAKE(secrets->each));
    strings_free(&secrets->origins);
    strings_free(&secrets->own_origins);
    cJSON_Delete(TAKE(secrets->saved));
}

const struct secret *secrets_find(const struct secrets *secrets, enum secret_kind kind,
                                  const char *name)
{
    for (size_t i = secrets->count; i--;)
        if (secrets->each[i].kind == kind &&
            (!name || !(kind == SECRET_HEADER ? strcasecmp : strcmp)(secrets->each[i].name, name)))
            return &secrets->each[i];
    return NULL;
}

/* The command line's come first. */
static bool has_shared(const struct secrets *secrets)
{
    return secrets->count && !secrets->each[0].is_own;
}

bool secrets_follow_first_request(const struct secrets *secrets)
{
    return has_shared(secrets) && !secrets->for_every_request && !secrets->origins.count &&
           !secrets->own_origins.count;
}

struct strings secret_origins(const struct secrets *secrets, const struct secret *secret,
                              const char *home)
{
    /* If the command line has secrets, its --secret-origin is meant for those. It then covers a
     * request's own secrets only if that request is to one of its origins. */
    bool is_apart =
        secret->is_own && has_shared(secrets) && !(home && strings_have(&secrets->origins, home));
    struct strings origins = strings_copy(&secrets->own_origins);

    STRINGS_EACH (origin, secrets->origins)
        if (!is_apart)
            strings_add(&origins, xstrdup(origin));
    if (home && (!origins.count || secrets->for_every_request))
        strings_add(&origins, xstrdup(home));
    return origins;
}

/* On the same site, a secret may go from http to https, and otherwise keeps its scheme and port. */
static bool is_within_site(const char *home, const char *origin)
{
    AUTO_FREE char *ours = site_of_url(home), *theirs = site_of_url(origin);
    AUTO_URL struct url from = {0}, to = {0};

    return url_parse(home, &from) == 0 && url_parse(origin, &to) == 0 && !strcmp(ours, theirs) &&
           !strcmp(from.port, to.port) &&
           (!strcmp(from.scheme, to.scheme) || !strcmp(to.scheme, "https"));
}

bool secret_may_go(const struct secrets *secrets, const struct secret *secret, const char *home,
                   const char *url)
{
    AUTO_STRINGS struct strings origins = secret_origins(secrets, secret, home);
    AUTO_FREE char *origin = url_origin(url);

    return origin && (strings_have(&origins, origin) ||
                      (secrets->for_whole_site && secret->kind != SECRET_AUTH && home &&
                       is_within_site(home, origin)));
}
