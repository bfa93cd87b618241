#include "shot/cookies.h"

#include "base/text.h"
#include "base/text_file.h"

#define HTTP_ONLY "#HttpOnly_"

enum { DOMAIN, SUBDOMAINS, PATH, SECURE, EXPIRES, NAME, VALUE, FIELDS };

struct cookie {
    const char *domain, *path, *name, *value, *same_site;
    bool subdomains, secure, http_only;
    double expires; /* not above 0 for a session's cookie */
};

/* A cookie that is given a domain goes to its subdomains too; one given only a URL does not. */
static int add(const struct cookie *cookie, cJSON *into)
{
    const char *host = cookie->domain + (*cookie->domain == '.');
    bool v6 = *host != '[' && strchr(host, ':') != strrchr(host, ':');

    if (!*host || strpbrk(host, " /\\@?#\"") || *cookie->path != '/')
        return fail(ERROR_USAGE, "a cookie needs a domain, and a path that starts with /");
    AUTO_FREE char *url =
        xformat("http%s://%s%s%s/", cookie->secure ? "s" : "", v6 ? "[" : "", host, v6 ? "]" : "");
    AUTO_FREE char *domain = xformat(".%s", host);
    cJSON *params = json_make("{'name':%s,'value':%s,'url':%s,'path':%s,'secure':%b,'httpOnly':%b}",
                              cookie->name, cookie->value, url, cookie->path, cookie->secure,
                              cookie->http_only);

    if (cookie->subdomains || *cookie->domain == '.')
        json_set_string(params, "domain", domain);
    if (cookie->expires > 0)
        json_set_number(params, "expires", cookie->expires);
    if (cookie->same_site)
        json_set_string(params, "sameSite", cookie->same_site);
    json_append(into, "jar", params);
    return 0;
}

static bool is_truth(const char *field)
{
    return !strcasecmp(field, "TRUE") || !strcasecmp(field, "FALSE");
}

/* Editors and web forms turn tabs into spaces. */
static size_t split(char *line, const char *field[FIELDS])
{
    bool tabs = strchr(line, '\t');
    size_t count = 0;

    while (line && count < FIELDS) {
        line += tabs ? 0 : strspn(line, " ");
        field[count] = count == VALUE && !tabs ? line : strsep(&line, tabs ? "\t" : " ");
        count++;
    }
    return line && tabs && line[strspn(line, "\t")] ? FIELDS + 1 : count;
}

static int add_line(char *line, cJSON *into)
{
    bool http_only = starts_with(line, HTTP_ONLY);
    const char *field[FIELDS] = {[VALUE] = ""};
    char *end;

    if (!*line || (*line == '#' && !http_only))
        return 0;
    size_t count = split(line + (http_only ? strlen(HTTP_ONLY) : 0), field);
    if (count < VALUE || count > FIELDS || !is_truth(field[SUBDOMAINS]) || !is_truth(field[SECURE]))
        return fail(ERROR_USAGE,
                    "not a cookies.txt line: domain, TRUE or FALSE, path, TRUE or FALSE, "
                    "expiry, name and value, with tabs between");
    double expires = (double)strtoll(field[EXPIRES], &end, 10);
    if (*end && (*end != '.' || end[1 + strspn(end + 1, "0123456789")]))
        return fail(ERROR_USAGE, "a cookie's expiry must be seconds since 1970, or 0");
    return add(&(struct cookie){field[DOMAIN], field[PATH], field[NAME], field[VALUE], NULL,
                                !strcasecmp(field[SUBDOMAINS], "TRUE"),
                                !strcasecmp(field[SECURE], "TRUE"), http_only, expires},
               into);
}

static bool is_unrestricted(const char *word)
{
    return !*word || !strcasecmp(word, "none") || !strcmp(word, "no_restriction") ||
           !strcmp(word, "unspecified");
}

/* Playwright writes "None" for cookies that had no such attribute, which Chromium would refuse. */
static const char *same_site_of(const cJSON *given)
{
    const char *word = json_string(given, "sameSite", "");

    if (!strcasecmp(word, "none") || !strcmp(word, "no_restriction"))
        return json_true(given, "secure") ? "None" : NULL;
    return !strcasecmp(word, "lax") ? "Lax" : !strcasecmp(word, "strict") ? "Strict" : NULL;
}

static int add_object(const cJSON *given, cJSON *into)
{
    struct cookie cookie = {
        .domain = json_string(given, "domain", ""),
        .path = json_string(given, "path", "/"),
        .name = json_string(given, "name", NULL),
        .value = json_string(given, "value", NULL),
        .same_site = same_site_of(given),
        .secure = json_true(given, "secure"),
        .http_only = json_true(given, "httpOnly"),
        .expires = json_number(given, "expires", json_number(given, "expirationDate", 0))};

    if (!cookie.name || !cookie.value)
        return fail(ERROR_USAGE, "a cookie needs a name and a value, both text");
    const cJSON *expires = json_get(given, "expires");
    if (expires && !cJSON_IsNumber(expires) && !cJSON_IsNull(expires))
        return fail(ERROR_USAGE, "a cookie's \"expires\" must be a number");
    if (!cookie.same_site && !is_unrestricted(json_string(given, "sameSite", "")))
        return fail(ERROR_USAGE, "a cookie's \"sameSite\" must be Strict, Lax or None");
    return add(&cookie, into);
}

static int add_state(const struct strings *lines, cJSON *into)
{
    AUTO_BUF struct buf text = {0};
    const cJSON *each;
    int number = 0;

    for (size_t i = 0; i < lines->count; i++)
        buf_printf(&text, "%s\n", lines->item[i]);
    AUTO_JSON cJSON *state = json_parse(text.data, text.length);
    const cJSON *cookies = cJSON_IsArray(state) ? state : json_get(state, "cookies");
    if (!cJSON_IsArray(cookies))
        return fail(ERROR_USAGE, "%s",
                    state ? "a storage state needs an array \"cookies\"" : error_message());
    cJSON_ArrayForEach (each, cookies) {
        number++;
        if (add_object(each, into) < 0)
            return fail_context("cookie %d", number);
    }
    cJSON_ArrayForEach (each, json_get(state, "origins")) {
        const cJSON *items = json_get(each, "localStorage");
        if (!json_string(each, "origin", NULL) || (items && !cJSON_IsArray(items)))
            return fail(ERROR_USAGE,
                        "each of \"origins\" needs an \"origin\" and an array \"localStorage\"");
        if (items)
            json_append(
                into, "storage",
                json_make("{'origin':%j,'localStorage':%j}", json_get(each, "origin"), items));
    }
    return 0;
}

int cookies_parse(const struct strings *lines, cJSON *into)
{
    bool begun = false;

    for (size_t i = 0; i < lines->count; i++) {
        AUTO_FREE char *line = lines_trimmed(lines->item[i], strlen(lines->item[i]));
        if (!begun && (*line == '{' || (*line == '[' && !strchr(line, '\t'))))
            return add_state(lines, into);
        begun |= *line;
        if (add_line(line, into) < 0)
            return fail_context("line %zu", i + 1);
    }
    return 0;
}
