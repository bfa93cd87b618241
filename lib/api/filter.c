#include "api/filter.h"

#include "base/text.h"
#include "tab/local.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A page chooses its URLs, and must not be able to make a pattern run for long. */
enum { MATCH_STEPS_MAX = 1000000 };

static const char *const fields[FILTER_LISTS] = {"allowRequestPattern", "rejectRequestPattern",
                                                 "requestInterceptors"};

/* Cloudflare's examples write a pattern as JavaScript does, with a slash before it and perhaps
 * after. */
static pcre2_code *compile(const char *text, int *problem)
{
    uint32_t options = PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY;
    size_t length = strlen(text), at;
    const char *last = strrchr(text, '/');

    if (starts_with(text, "/^")) {
        bool closed = last > text && last[-1] != '\\' && !last[1 + strspn(last + 1, "gi")];
        options |= closed && strchr(last, 'i') ? PCRE2_CASELESS : 0;
        length = (closed ? (size_t)(last - text) : length) - 1;
        text++;
    }
    return pcre2_compile((PCRE2_SPTR)text, length, options, problem, &at, NULL);
}

int filter_open(struct filter *filter, const cJSON *body)
{
    filter->body = body;
    for (size_t i = 0; i < FILTER_LISTS; i++) {
        struct patterns *list = &filter->patterns[i];
        const cJSON *given = json_get(body, fields[i]), *each;
        PCRE2_UCHAR message[200];
        int problem;

        list->each = xalloc(((size_t)cJSON_GetArraySize(given) + 1) * sizeof *list->each);
        cJSON_ArrayForEach (each, given) {
            list->each[list->count] =
                compile(json_string(each, "pattern", each->valuestring), &problem);
            if (!list->each[list->count]) {
                pcre2_get_error_message(problem, message, sizeof message);
                return fail(ERROR_INPUT, "%s[%zu] is not a regular expression: %s", fields[i],
                            list->count, message);
            }
            list->count++;
        }
    }
    return 0;
}

void filter_close(struct filter *filter)
{
    for (struct patterns *list = filter->patterns; list < filter->patterns + FILTER_LISTS; list++) {
        while (list->count)
            pcre2_code_free(list->each[--list->count]);
        free(TAKE(list->each));
    }
}

bool filter_is_choosy(const struct filter *filter)
{
    for (size_t i = 0; i < FILTER_LISTS; i++)
        if (filter->patterns[i].count)
            return true;
    return cJSON_GetArraySize(json_get(filter->body, "allowResourceTypes")) ||
           cJSON_GetArraySize(json_get(filter->body, "rejectResourceTypes"));
}

/* The index of the first that matches, or -1. One that runs out of steps matches only to reject. */
static int first_match(const struct filter *filter, size_t which, const char *url)
{
    const struct patterns *list = &filter->patterns[which];
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    int found = -1;

    pcre2_set_match_limit(limits, MATCH_STEPS_MAX);
    for (size_t i = 0; i < list->count && found < 0; i++) {
        int result = pcre2_match(list->each[i], (PCRE2_SPTR)url, strlen(url), 0, 0, data, limits);
        if (result >= 0 || (result != PCRE2_ERROR_NOMATCH && which == FILTER_REJECTED))
            found = (int)i;
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    return found;
}

bool list_has(const cJSON *list, const char *word)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, list)
        if (!strcasecmp(each->valuestring, word))
            return true;
    return false;
}

bool filter_needs_types(const struct filter *filter)
{
    static const char *const others[] = {"fetch", "eventsource", "preflight"};
    const cJSON *lists[] = {json_get(filter->body, "allowResourceTypes"),
                            json_get(filter->body, "rejectResourceTypes")};

    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t j = 0; j < COUNT(others); j++)
            if (list_has(lists[i], others[j]) != list_has(lists[i], "xhr"))
                return true;
    return false;
}

static bool refuses(const struct filter *filter, const char *url, const char *type)
{
    const cJSON *allowed = json_get(filter->body, "allowResourceTypes");

    return first_match(filter, FILTER_REJECTED, url) >= 0 ||
           (filter->patterns[FILTER_ALLOWED].count &&
            first_match(filter, FILTER_ALLOWED, url) < 0) ||
           list_has(json_get(filter->body, "rejectResourceTypes"), type) ||
           (cJSON_GetArraySize(allowed) && !list_has(allowed, type));
}

/* browserless treats any body that looks like base64 as base64. */
static bool is_base64(const char *text)
{
    size_t digits =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(text + digits, "=");

    return padding <= 2 && !text[digits + padding] && (digits + padding) % 4 == 0;
}

static enum request_verdict fulfil(struct request_answer *answer, int status, const char *type,
                                   const cJSON *headers, const char *text, bool is_encoded)
{
    AUTO_BUF struct buf bytes = {0};

    json_string_bytes(text, &bytes);
    *answer = (struct request_answer){status, headers ? json_copy(headers) : cJSON_CreateObject(),
                                      is_encoded ? xstrdup(text)
                                                 : base64_encode(bytes.data, bytes.length)};
    if (type)
        json_set_string(answer->headers, "Content-Type", type);
    return REQUEST_ANSWERED;
}

enum request_verdict filter_decide(void *context, const char *url, const char *type, bool first,
                                   struct request_answer *answer)
{
    const struct filter *filter = context;
    const char *html = json_string(filter->body, "html", NULL);

    if (first && html)
        return fulfil(answer, 200, "text/html; charset=utf-8", NULL, html, false);
    if (!first && refuses(filter, url, type))
        return REQUEST_REFUSED;
    int index = first_match(filter, FILTER_ANSWERED, url);
    const cJSON *given = json_get(
        index < 0 ? NULL
                  : cJSON_GetArrayItem(json_get(filter->body, fields[FILTER_ANSWERED]), index),
        "response");
    if (given)
        return fulfil(answer, json_int(given, "status", 200),
                      json_string(given, "contentType", NULL), json_get(given, "headers"),
                      json_string(given, "body", ""), is_base64(json_string(given, "body", "")));
    return starts_with(url, LOCAL_ORIGIN "/") ? fulfil(answer, 404, NULL, NULL, "", false)
                                              : REQUEST_GOES;
}
