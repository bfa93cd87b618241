#include "cache/rules.h"

#include <time.h>

#include "base/http.h"

enum { GUESSED_SECONDS_MAX = 86400, SECONDS_MAX = 1 << 30 };

const char *cache_header(const cJSON *headers, const char *name)
{
    return cJSON_IsObject(headers) ? cJSON_GetStringValue(cJSON_GetObjectItem(headers, name))
                                   : NULL;
}

static const char *closing_quote(const char *at)
{
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at : NULL;
}

/* What follows this name in a list such as Cache-Control, or NULL. Quoted text is passed over. */
static const char *find_directive(const char *list, const char *name)
{
    for (const char *at = list ?: ""; *at;) {
        size_t length = strspn(at, HTTP_TOKEN);
        if (length == strlen(name) && !strncasecmp(at, name, length))
            return at + length;
        const char *quote = *at == '"' ? closing_quote(at + 1) : NULL;
        at = quote ? quote + 1 : at + MAX(length, 1);
    }
    return NULL;
}

/* Anything but a number is 0, so that the entry is stale. */
static double seconds_in(const char *text)
{
    text += strspn(text, "=\"");
    size_t digits = strspn(text, "0123456789");
    return digits && strchr(",; \"\n", text[digits])
               ? MIN((double)strtoull(text, NULL, 10), SECONDS_MAX)
               : 0;
}

static double date_in(const cJSON *headers, const char *name, double otherwise)
{
    struct tm parts = {0};
    return strptime(cache_header(headers, name) ?: "", "%a, %d %b %Y %T GMT", &parts)
               ? (double)timegm(&parts)
               : otherwise;
}

static double lifetime(const cJSON *headers, double date)
{
    const char *control = cache_header(headers, "Cache-Control");
    const char *limit = find_directive(control, "s-maxage") ?: find_directive(control, "max-age");

    if (find_directive(control, "no-cache") ||
        find_directive(cache_header(headers, "Pragma"), "no-cache"))
        return 0;
    if (limit)
        return seconds_in(limit);
    if (cache_header(headers, "Expires"))
        return date_in(headers, "Expires", date) - date;
    return MIN((date - date_in(headers, "Last-Modified", date)) / 10, GUESSED_SECONDS_MAX);
}

double cache_fresh_until(const cJSON *headers, double asked_at)
{
    double date = date_in(headers, "Date", asked_at);
    double age = MAX(seconds_in(cache_header(headers, "Age") ?: ""), asked_at - date);

    return asked_at + lifetime(headers, date) - age;
}

bool cache_may_keep(const cJSON *headers, double asked_at)
{
    const char *control = cache_header(headers, "Cache-Control"),
               *vary = cache_header(headers, "Vary");

    if (find_directive(control, "no-store") || find_directive(control, "private") ||
        cache_header(headers, "Set-Cookie") || find_directive(vary, "*") ||
        find_directive(vary, "Cookie") || find_directive(vary, "Authorization"))
        return false;
    return cache_fresh_until(headers, asked_at) > asked_at || cache_header(headers, "ETag") ||
           cache_header(headers, "Last-Modified");
}

bool cache_may_serve(const cJSON *request)
{
    static const char *const special[] = {"Authorization", "Range",         "Cache-Control",
                                          "Pragma",        "If-None-Match", "If-Modified-Since"};

    for (size_t i = 0; i < COUNT(special); i++)
        if (cache_header(request, special[i]))
            return false;
    return true;
}

bool cache_is_changed_by(const char *method)
{
    return !find_directive("GET, HEAD, OPTIONS, TRACE", method);
}

cJSON *cache_variant(const cJSON *headers, const cJSON *request)
{
    AUTO_FREE char *names = xstrdup(cache_header(headers, "Vary") ?: "");
    cJSON *variant = json_make("[%s]", cache_header(request, "Origin"));

    for (char *rest = names, *name; (name = strsep(&rest, ", \t\n"));)
        if (*name && strcasecmp(name, "Accept") != 0 && strcasecmp(name, "Accept-Language") != 0)
            cJSON_AddItemToArray(variant, json_make("%s", cache_header(request, name)));
    return variant;
}

void cache_merge_headers(cJSON *stored, const cJSON *received)
{
    static const char of_the_transfer[] = "Connection, Keep-Alive, Transfer-Encoding, "
                                          "Content-Encoding, Content-Length, Alt-Svc, Upgrade, "
                                          "Set-Cookie";
    /* Servers put their default type on a 304, which has no body for it to describe. */
    const char *fixed = stored->child ? "Content-Type" : "";

    for (const cJSON *each = cJSON_IsObject(received) ? received->child : NULL; each;
         each = each->next) {
        if (!cJSON_IsString(each) || find_directive(of_the_transfer, each->string) ||
            find_directive(fixed, each->string))
            continue;
        AUTO_FREE char *value = xstrdup(each->valuestring);
        for (char *line = value; (line = strchr(line, '\n'));)
            *line = ',';
        cJSON_DeleteItemFromObject(stored, each->string); /* in any case of letters */
        json_set_string(stored, each->string, value);
    }
}
