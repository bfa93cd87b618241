#include "descriptor/input.h"

#include "base/text.h"
#include "descriptor/descriptor.h"

enum { QUOTED_MAX = 200, TITLES_MAX = 20 };

/* `text` is NULL for JSON, which may hold secrets. */
static cJSON *bad_line(const struct input *input, const char *text, size_t length)
{
    cJSON *request = json_make("{'url':null,'line':%f}", (double)input->line);

    if (text) {
        AUTO_FREE char *whole = xstrndup(text, length);
        AUTO_FREE char *clean = descriptor_quote(whole);
        clean[MIN(strlen(clean), QUOTED_MAX)] = '\0';
        json_set_string(request, "input", clean);
    }
    error_set(ERROR_INPUT, "line %ld: %s", input->line, error_message());
    descriptor_fail(request, "input");
    return request;
}

static bool opens_array(const char *text, size_t length)
{
    return *text == '[' && (length == 1 || strchr("{\" ", text[1]));
}

static cJSON *bare_line(struct input *input, const char *line, size_t line_length)
{
    const char *text = line;
    size_t length = line_length;
    int headers = input->list.csv.headers;
    AUTO_FREE char *url = NULL;

    lines_trim(&text, &length);
    if (!input->urls_only && opens_array(text, length))
        error_set(ERROR_INPUT, "a JSON array; pass it through jq -c '.[]'");
    else
        url = urllist_line(&input->list, line, line_length);
    if (input->list.csv.headers > headers)
        cJSON_Delete(TAKE(input->titles));
    if (url)
        return *url ? json_make("{'url':%s}", url) : NULL;
    cJSON *bad = bad_line(input, memchr(text, '{', length) ? NULL : text, length);
    if (input->list.csv.begun || memmem(text, length, "://", 3) ||
        cJSON_GetArraySize(input->titles) == TITLES_MAX)
        return bad;
    input->titles = input->titles ?: cJSON_CreateArray();
    cJSON_AddItemToArray(input->titles, bad);
    return NULL;
}

/* Takes all its lines but the last. Within the row, a vertical tab stands for each line end. */
static cJSON *broken_row(struct input *input, const char *start, size_t length)
{
    AUTO_BUF struct buf row = {0};

    for (const char *at = start; at < start + length; at++)
        buf_add(&row, *at == '\r' || *at == '\n' ? "\v" : at, 1);
    for (size_t rest = input->lines.text.length - length, size;
         lines_peek(&input->lines, &size) && input->lines.text.length - size > rest;)
        lines_drop(&input->lines);
    return bare_line(input, row.data, row.length);
}

/* Every line that a filter writes begins alike. */
static bool is_cut_result(const struct input *input)
{
    static const char start[] = "{\"v\":";
    const char *text = buf_text(&input->object);

    return input->depth > 0 && !strncmp(text, start, MIN(strcspn(text, "\n"), strlen(start)));
}

static cJSON *end_object(struct input *input)
{
    bool skipped = input->on_cut && is_cut_result(input);
    cJSON *request = NULL;

    if (skipped)
        input->on_cut(input->line);
    else if (input->urls_only)
        error_set(ERROR_INPUT, "--urls takes http(s) URLs, not JSON");
    else if (input->object.length > LINE_BYTES_MAX)
        error_set(ERROR_INPUT, "a descriptor may be at most %d bytes long", LINE_BYTES_MAX);
    else
        request = json_parse(input->object.data, input->object.length);
    buf_free(&input->object);
    input->depth = 0;
    return request || skipped ? request : bad_line(input, NULL, 0);
}

static cJSON *object_line(struct input *input, const char *text, size_t length)
{
    bool quoted = false;

    if (input->object.length <= LINE_BYTES_MAX) {
        buf_add(&input->object, text, length);
        buf_add_text(&input->object, "\n");
    }
    for (size_t at = 0; at < length; at++) {
        if (quoted && text[at] == '\\')
            at++;
        else if (text[at] == '"')
            quoted = !quoted;
        else if (!quoted)
            input->depth += (text[at] == '{') - (text[at] == '}');
    }
    bool over = quoted || input->depth <= 0 || length > LINE_BYTES_MAX || input->urls_only;
    return over ? end_object(input) : NULL;
}

/* An object that was left open must not swallow the lines after it. */
static bool continues_object(const char *line, const char *trimmed, size_t length)
{
    bool indented = trimmed != line;
    bool url = length > 7 && (!strncmp(trimmed, "http://", 7) || !strncmp(trimmed, "https://", 8));

    return !length || (!url && (indented || strchr("\"}],", *trimmed)));
}

static cJSON *next_in_sitemap(struct input *input)
{
    AUTO_BUF struct buf text = lines_take_rest(&input->lines);
    AUTO_FREE char *location = NULL;
    AUTO_FREE char *url = NULL;

    sitemap_feed(input->sitemap, buf_text(&text), text.length, input->lines.ended);
    int found = sitemap_next(input->sitemap, &location, &input->line);
    if (found <= 0)
        return found ? bad_line(input, NULL, 0) : NULL;
    if (sitemap_is_index(input->sitemap))
        error_set(ERROR_INPUT, "a sitemap index names no pages; give each sitemap that it lists");
    else if (strlen(location) > URLLIST_URL_MAX)
        error_set(ERROR_INPUT, "a URL may be at most %d bytes long", URLLIST_URL_MAX);
    else
        url = urllist_web_url(location);
    return url ? json_make("{'url':%s}", url) : bad_line(input, location, strlen(location));
}

static cJSON *next_in_lines(struct input *input)
{
    cJSON *request = NULL;
    size_t length;

    for (const char *line; !request && (line = lines_peek(&input->lines, &length));) {
        const char *text = line;
        size_t size = length;

        lines_trim(&text, &size);
        if (!input->begun && sitemap_starts(text, size)) {
            buf_drop(&input->lines.text, (size_t)(text - line));
            input->sitemap = sitemap_open(input->lines.number + 1);
            return next_in_sitemap(input);
        }
        input->begun |= size > 0;
        if (input->object.length && !continues_object(line, text, size) &&
            (request = end_object(input)))
            break;
        if (!input->object.length)
            input->line = input->lines.number + 1;
        bool is_json = input->object.length || *text == '{', is_used = size && *text != '#';
        ssize_t row = is_used && !is_json
                          ? csv_row_length(&input->list.csv, line, input->lines.text.length,
                                           input->lines.ended)
                          : 0;
        if (row < 0)
            return NULL;
        if (is_used)
            request = is_json ? object_line(input, text, size)
                      : row   ? broken_row(input, line, (size_t)row)
                              : bare_line(input, line, length);
        lines_drop(&input->lines);
    }
    return !request && input->lines.ended && input->object.length ? end_object(input) : request;
}

/* Bad lines at the top may be a spreadsheet's titles, so they are errors only with no header. */
cJSON *input_next(struct input *input)
{
    if (!cJSON_GetArraySize(input->due)) {
        cJSON *request = input->sitemap ? next_in_sitemap(input) : next_in_lines(input);
        if (!input->titles || (!request && !input->lines.ended))
            return request;
        cJSON_Delete(input->due);
        input->due = TAKE(input->titles);
        cJSON_AddItemToArray(input->due, request);
    }
    return cJSON_DetachItemFromArray(input->due, 0);
}

void input_free(struct input *input)
{
    sitemap_close(TAKE(input->sitemap));
    lines_free(&input->lines);
    buf_free(&input->object);
    cJSON_Delete(TAKE(input->titles));
    cJSON_Delete(TAKE(input->due));
}
