#include "descriptor/descriptor.h"

#include "base/file.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "descriptor/secret_tag.h"
#include "urllist/urllist.h"

#include <sys/stat.h>

static char *file_url(const char *path, const char *suffix)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;

    if (!real || stat(real, &status) < 0) {
        error_set(ERROR_INPUT, "cannot open the page %s: %s", path, strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(ERROR_INPUT, "the page %s is not a regular file", path);
        return NULL;
    }
    AUTO_FREE char *encoded = percent_encode(real);
    return xformat("file://%s%s", encoded, suffix);
}

/* A missing page.html is a mistyped file, not a host in the .html domain. */
static bool looks_like_path(const char *text)
{
    static const char *const endings[] = {".html", ".htm", ".xhtml", ".svg"};
    AUTO_FREE char *first = xstrndup(text, strcspn(text, "/?#"));
    struct stat status;

    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(first, endings[i]))
            return true;
    return *text == '.' || (!strpbrk(first, ".:") && strcmp(first, "localhost") != 0) ||
           (stat(text, &status) == 0 && !S_ISDIR(status.st_mode));
}

char *descriptor_any_url(const char *text)
{
    if (!strcmp(text, "about:blank"))
        return xstrdup(text);
    if (!strncasecmp(text, "data:", 5))
        return xformat("data:%s", text + 5);
    if (starts_with(text, "file:///")) {
        AUTO_BUF struct buf path = {0};
        size_t length = strcspn(text, "?#");
        percent_decode(text + 7, length - 7, &path);
        return file_url(path.data, text + length);
    }
    if (!*text || strstr(text, "://") || !looks_like_path(text))
        return urllist_web_url(text);

    /* A query or a fragment may follow, unless the file's name has it. */
    AUTO_FREE char *path =
        xstrndup(text, access(text, F_OK) == 0 ? strlen(text) : strcspn(text, "?#"));
    return file_url(path, text + strlen(path));
}

bool descriptor_is_local(const cJSON *request)
{
    return starts_with(json_string(request, "url", ""), "file:");
}

void descriptor_fail(cJSON *request, const char *stage)
{
    json_set(request, "error",
             json_make("{'stage':%s,'code':%s,'message':%s}", stage, error_name(error_code()),
                       error_message()));
}

void descriptor_ensure_evidence(cJSON *request)
{
    static const char *const lists[] = {"redirects", "failed_requests", "console_errors",
                                        "downloads"};
    cJSON *error = json_get(request, "error");

    if (!cJSON_IsObject(error) || json_get(error, "evidence"))
        return;
    for (size_t i = 0; i < COUNT(lists); i++) {
        const cJSON *known = json_get(json_get(request, "shot"), lists[i]);
        json_set(json_object(error, "evidence"), lists[i],
                 known ? json_copy(known) : cJSON_CreateArray());
    }
    json_object(json_get(error, "evidence"), "files");
}

double descriptor_retry_after(const cJSON *result)
{
    return json_number(result, "shot.retry_after",
                       json_number(result, "error.evidence.retry_after", 0));
}

bool descriptor_is_unfinished(const cJSON *result)
{
    int status = json_int(result, "shot.status", json_int(result, "error.evidence.status", 0));
    return status == 429 || status >= 500 || json_true(result, "shot.partial");
}

void descriptor_forget_result(cJSON *request)
{
    static const char *const results[] = {"shot", "usage", "contacts_cut", "pcap_cut"};

    for (size_t i = 0; i < COUNT(results); i++)
        json_remove(request, results[i]);
    if (json_true(request, "net.contacts")) /* otherwise the key is the user's own */
        json_remove(request, "contacts");
}

static void add_time(cJSON *timing, const char *name, double ms)
{
    long long hundredths = (long long)((json_number(timing, name, 0) + ms) * 100 + 0.5);

    json_remove(timing, name);
    json_set_number(timing, name, (double)hundredths / 100);
}

void descriptor_time(cJSON *request, const char *name, double *since)
{
    double now = now_ms();

    add_time(json_object(request, "timing"), name, now - *since);
    add_time(json_object(request, "timing"), "total_ms", now - *since);
    *since = now;
}

char *descriptor_quote(const char *text)
{
    const char *slashes = strstr(text, "://"), *at = strrchr(text, '@');
    const char *colon = strchr(slashes && slashes < at ? slashes + 1 : text, ':');

    return at && colon && colon < at ? xformat("%.*s%s", (int)(colon - text), text, at)
                                     : xstrdup(text);
}

static void remove_password(cJSON *object, const char *key)
{
    const char *url = json_string(object, key, NULL);
    AUTO_URL struct url parts = {0};

    if (!url || !strncasecmp(url, "data:", 5) || starts_with(url, "file:") || !strchr(url, '@'))
        return;
    AUTO_FREE char *clean =
        url_parse(url, &parts) == 0 ? url_without_password(url) : descriptor_quote(url);
    json_set_string(object, key, clean);
}

/* "cookies" names files, and is easily given the cookies themselves. */
static bool names_files(const cJSON *value)
{
    for (const cJSON *item = cJSON_IsArray(value) ? value->child : NULL; item; item = item->next)
        if (!names_files(item))
            return false;
    return cJSON_IsArray(value) || (cJSON_IsString(value) && !strchr(value->valuestring, '='));
}

void descriptor_redact(cJSON *request)
{
    /* "headers" is no option, but is the likeliest slip. */
    static const char *const secrets[] = {"auth", "cookie", "header", "headers", "secret"};

    for (size_t i = 0; i < COUNT(secrets); i++)
        json_remove(json_get(request, "options"), secrets[i]);
    if (!names_files(json_get(request, "options.cookies")))
        json_remove(json_get(request, "options"), "cookies");
    remove_password(request, "url");
    remove_password(json_get(request, "net"), "proxy");
    remove_password(json_get(request, "options"), "proxy");
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *print_own(const cJSON *request)
{
    const cJSON *options = json_get(request, "options");
    AUTO_STRINGS struct strings parts = {0};
    struct buf text = {0};

    for (cJSON *each = cJSON_IsObject(options) ? options->child : NULL; each; each = each->next) {
        AUTO_FREE char *value = json_print(each);
        strings_add(&parts, xformat("\n%s=%s", each->string, value));
    }
    if (parts.count)
        qsort(parts.item, parts.count, sizeof *parts.item, compare_texts);
    buf_add_text(&text, json_string(request, "url", ""));
    for (size_t i = 0; i < parts.count; i++)
        buf_add_text(&text, parts.item[i]);
    return buf_take(&text);
}

/* The URL and options as text, less secrets. The caller frees *tag: their tag, or NULL. */
static char *print_bare(const cJSON *request, char **tag)
{
    AUTO_JSON cJSON *bare = json_make("{'url':%s,'options':%j}", json_string(request, "url", ""),
                                      json_get(request, "options"));
    AUTO_FREE char *whole = print_own(bare);

    descriptor_redact(bare);
    char *text = print_own(bare);
    *tag = strcmp(whole, text) != 0 ? secret_tag_of(whole) : NULL;
    return text;
}

void descriptor_tag_secrets(cJSON *request)
{
    AUTO_FREE char *tag = NULL;

    free(print_bare(request, &tag));
    if (tag)
        json_set_string(request, "secret_tag", tag);
}

bool descriptor_lost_secrets(const cJSON *request)
{
    AUTO_FREE char *tag = NULL;

    free(print_bare(request, &tag));
    return !tag && json_get(request, "secret_tag");
}

char *descriptor_identity(const cJSON *request)
{
    AUTO_FREE char *tag = NULL;
    AUTO_FREE char *text = print_bare(request, &tag);
    const char *known = tag ?: json_string(request, "secret_tag", NULL);

    return known ? xformat("%s\n%s", text, known) : TAKE(text);
}
