#include "secret/cookies.h"

#include "base/text.h"
#include "base/text_file.h"
#include "secret/records.h"
#include "secret/site.h"

#define HTTP_ONLY "#HttpOnly_"

enum { DOMAIN, SUBDOMAINS, PATH, SECURE, EXPIRES, NAME, VALUE, FIELDS };

struct cookie {
    const char *domain, *path, *name, *value, *same_site;
    bool subdomains, secure, http_only;
    double expires;        /* not above 0 for a session's cookie */
    const char *partition; /* the site whose pages alone may use it, or NULL */
    bool crosses_sites;    /* there, it is for frames below one of another site */
};

/* "_crHasCrossSiteAncestor" is Playwright's own key for Chromium's partitioned cookies. */
static cJSON *describe(const struct cookie *cookie)
{
    AUTO_FREE char *domain =
        xformat("%s%s", cookie->subdomains && *cookie->domain != '.' ? "." : "", cookie->domain);
    cJSON *described = json_make(
        "{'name':%s,'value':%s,'domain':%s,'path':%s,'expires':%f,'httpOnly':%b,'secure':%b}",
        cookie->name, cookie->value, domain, cookie->path,
        cookie->expires > 0 ? cookie->expires : -1, cookie->http_only, cookie->secure);

    if (cookie->same_site)
        json_set_string(described, "sameSite", cookie->same_site);
    if (cookie->partition) {
        json_set_string(described, "partitionKey", cookie->partition);
        json_set(described, "_crHasCrossSiteAncestor", cJSON_CreateBool(cookie->crosses_sites));
    }
    return described;
}

static int add(const struct cookie *cookie, cJSON *into)
{
    const char *host = cookie->domain + (*cookie->domain == '.');

    if (!*host || strpbrk(host, " /\\@?#\"") || *cookie->path != '/')
        return fail(ERROR_USAGE, "a cookie needs a domain, and a path that starts with /");
    json_append(into, "cookies", describe(cookie));
    return 0;
}

/* A cookie that is given a domain goes to its subdomains too; one given only a URL does not. */
cJSON *cookie_for_browser(const cJSON *cookie)
{
    const char *domain = json_string(cookie, "domain", ""), *host = domain + (*domain == '.');
    bool v6 = *host != '[' && strchr(host, ':') != strrchr(host, ':');
    AUTO_FREE char *url = xformat(v6 ? "http%s://[%s]/" : "http%s://%s/",
                                  json_true(cookie, "secure") ? "s" : "", host);
    cJSON *params = json_copy(cookie);

    json_set_string(params, "url", url);
    json_remove(params, "_crHasCrossSiteAncestor");
    if (*domain != '.')
        json_remove(params, "domain");
    if (json_number(cookie, "expires", 0) <= 0)
        json_remove(params, "expires");
    if (json_get(cookie, "partitionKey"))
        json_set(params, "partitionKey",
                 json_make("{'topLevelSite':%j,'hasCrossSiteAncestor':%b}",
                           json_get(cookie, "partitionKey"),
                           json_true(cookie, "_crHasCrossSiteAncestor")));
    return params;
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

/* Playwright, Puppeteer, the protocol and browsers' extensions each write it differently. */
static void read_partition(const cJSON *given, struct cookie *cookie)
{
    const cJSON *key = json_get(given, "partitionKey");
    const cJSON *said =
        json_get(key, "hasCrossSiteAncestor") ?: json_get(given, "_crHasCrossSiteAncestor");
    const char *site =
        cJSON_GetStringValue(key)
            ?: json_string(key, "topLevelSite", json_string(key, "sourceOrigin", ""));
    AUTO_FREE char *theirs = site_of_url(site);
    AUTO_FREE char *own = theirs ? site_of_host(cookie->domain) : NULL;

    cookie->partition = *site ? site : NULL;
    cookie->crosses_sites = said ? cJSON_IsTrue(said) : theirs && strcmp(theirs, own) != 0;
}

static struct cookie read_object(const cJSON *given)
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

    read_partition(given, &cookie);
    return cookie;
}

cJSON *cookie_from_browser(const cJSON *listed)
{
    struct cookie cookie = read_object(listed);

    cookie.same_site = json_string(listed, "sameSite", "Lax");
    return describe(&cookie);
}

static int add_object(const cJSON *given, cJSON *into)
{
    struct cookie cookie = read_object(given);

    if (!cookie.name || !cookie.value)
        return fail(ERROR_USAGE, "a cookie needs a name and a value, both text");
    const cJSON *expires = json_get(given, "expires");
    if (expires && !cJSON_IsNumber(expires) && !cJSON_IsNull(expires))
        return fail(ERROR_USAGE, "a cookie's \"expires\" must be a number");
    if (!cookie.same_site && !is_unrestricted(json_string(given, "sameSite", "")))
        return fail(ERROR_USAGE, "a cookie's \"sameSite\" must be Strict, Lax or None");
    return add(&cookie, into);
}

static int add_storage(const cJSON *given, cJSON *into)
{
    const char *origin = json_string(given, "origin", NULL);
    const cJSON *items = json_get(given, "localStorage");
    cJSON *databases = json_get(given, "indexedDB");

    if (!origin || (items && !cJSON_IsArray(items)))
        return fail(ERROR_USAGE,
                    "each of \"origins\" needs an \"origin\" and an array \"localStorage\"");
    if (databases && records_accept(databases) < 0)
        return fail_context("%.200s", origin);
    AUTO_JSON cJSON *storage = json_make("{'origin':%s}", origin);
    json_set(storage, "localStorage", items ? json_copy(items) : cJSON_CreateArray());
    if (databases)
        json_set(storage, "indexedDB", json_copy(databases));
    if (items || databases)
        json_append(into, "origins", TAKE(storage));
    return 0;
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
    cJSON_ArrayForEach (each, json_get(state, "origins"))
        if (add_storage(each, into) < 0)
            return -1;
    cJSON_ArrayForEach (each, json_get(state, "fcvm.logins"))
        json_append(json_object(into, "fcvm"), "logins", json_copy(each));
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
