#include "descriptor/input.h"

#include "base/text.h"
#include "base/url.h"
#include "descriptor/descriptor.h"

enum { QUOTED_MAX = 200 };

static void detect_encoding(struct input *input)
{
    const unsigned char *head = (const unsigned char *)input->raw.data;

    if (input->raw.length < 2)
        input->encoding = input->ended ? INPUT_UTF8 : INPUT_UNKNOWN;
    else if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1]))
        input->encoding = INPUT_UTF16LE;
    else if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1]))
        input->encoding = INPUT_UTF16BE;
    else
        input->encoding = INPUT_UTF8;
}

static uint32_t unit_at(const struct input *input, size_t at)
{
    const unsigned char *pair = (const unsigned char *)input->raw.data + at;
    return input->encoding == INPUT_UTF16LE ? pair[1] << 8 | pair[0] : pair[0] << 8 | pair[1];
}

/* Broken UTF-16 becomes broken UTF-8, and so a bad line. */
static void decode(struct input *input)
{
    if (input->encoding == INPUT_UNKNOWN)
        detect_encoding(input);
    if (input->encoding == INPUT_UTF8) {
        buf_add(&input->text, input->raw.data, input->raw.length);
        buf_drop(&input->raw, input->raw.length);
    }
    while (input->encoding > INPUT_UTF8 && input->raw.length >= 2) {
        uint32_t point = unit_at(input, 0);
        bool leads = (point & 0xfc00) == 0xd800;
        if (leads && input->raw.length < 4)
            break;
        bool paired = leads && (unit_at(input, 2) & 0xfc00) == 0xdc00;
        if (paired)
            point = 0x10000 + ((point & 0x3ff) << 10 | (unit_at(input, 2) & 0x3ff));
        utf8_add(&input->text, point);
        buf_drop(&input->raw, paired ? 4 : 2);
    }
    if (input->ended && input->raw.length) {
        buf_add_text(&input->text, "\xff");
        buf_drop(&input->raw, input->raw.length);
    }
}

void input_feed(struct input *input, const char *bytes, size_t length)
{
    buf_add(&input->raw, bytes, length);
}

/* Finds the next whole line, or as much of one as shows that it is too long. */
static bool peek_line(struct input *input, size_t *length)
{
    struct buf *text = &input->text;

    if (input->after_return && text->length) {
        buf_drop(text, text->data[0] == '\n');
        input->after_return = false;
    }
    while (input->scanned < text->length && text->data[input->scanned] != '\n' &&
           text->data[input->scanned] != '\r')
        input->scanned++;
    *length = input->scanned;
    return *length < text->length || *length > INPUT_RECORD_MAX || (input->ended && *length);
}

static void drop_line(struct input *input, size_t length)
{
    bool whole = length < input->text.length;

    input->after_return = whole && input->text.data[length] == '\r';
    input->discarding = !whole;
    input->line += whole;
    input->scanned = 0;
    buf_drop(&input->text, length + whole);
}

static bool is_padding(uint32_t point)
{
    return point == ' ' || point == '\t' || point == '\f' || point == 0x1a || point == 0xa0 ||
           (point >= 0x2000 && point <= 0x200f) || point == 0x202f || point == 0x3000 ||
           point == 0xfeff;
}

static void trim(const char **text, size_t *length)
{
    size_t start = 0, end = 0;

    for (size_t at = 0; at < *length;) {
        uint32_t point = 0;
        size_t size = utf8_decode(*text + at, *length - at, &point);
        if (!is_padding(point) && !end)
            start = at;
        at += size ? size : 1;
        if (!is_padding(point))
            end = at;
    }
    *text += start;
    *length = end - start;
}

/* `text` is NULL for JSON, which may hold secrets. */
static cJSON *bad_line(long line, const char *text, size_t length)
{
    cJSON *request = json_make("{'url':null,'line':%f}", (double)line);

    if (text) {
        AUTO_FREE char *whole = xstrndup(text, length);
        AUTO_FREE char *clean = url_without_password(whole);
        clean[MIN(strlen(clean), QUOTED_MAX)] = '\0';
        json_set_string(request, "input", clean);
    }
    error_set("input", "line %ld: %s", line, error_message());
    descriptor_fail(request, "input");
    return request;
}

/* The first cell of a spreadsheet's row. The others must be empty. */
static char *first_cell(const char *text, size_t length)
{
    AUTO_FREE char *row = xstrndup(text, length);
    AUTO_BUF struct buf cell = {0};
    char quote = row[0], *at = row;

    if (quote != '"' && quote != '\'') {
        for (at = row; (at = strchr(at + 1, '#'));)
            if (at[-1] == ' ' || at[-1] == '\t')
                length = MIN(length, (size_t)(at - row));
        buf_add(&cell, row, length);
    } else {
        for (at++; *at && (*at != quote || at[1] == quote); at += *at == quote ? 2 : 1)
            buf_add(&cell, at, 1);
        if (!*at || !strchr("#", at[1 + strspn(at + 1, ",; \t")])) {
            error_set("input", *at ? "more than one column" : "a quote is not closed");
            return NULL;
        }
    }
    text = buf_text(&cell);
    length = cell.length;
    trim(&text, &length);
    return xstrndup(text, length);
}

static bool is_heading(const char *cell)
{
    static const char *const words[] = {"url",  "uri",  "link",   "address",
                                        "site", "page", "domain", "host"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(cell, words[i]) && !strpbrk(cell, "./:,;\t") &&
            !strcasestr(cell, "localhost"))
            return true;
    return false;
}

static cJSON *bare_line(struct input *input, const char *text, size_t length)
{
    long line = input->line + 1;

    if (length > INPUT_URL_MAX) {
        error_set("input", "a URL may be at most %d bytes long", INPUT_URL_MAX);
        return bad_line(line, text, length);
    }
    if (!utf8_valid(text, length) || memchr(text, 0, length)) {
        error_set("input", "not UTF-8 or UTF-16 text; save the list as UTF-8");
        return bad_line(line, text, length);
    }
    if (*text == '{') {
        error_set("input", "--urls takes http(s) URLs, not JSON");
        return bad_line(line, NULL, 0);
    }
    AUTO_FREE char *cell = first_cell(text, length);
    if (cell && (!cell[strspn(cell, ",;")] || *cell == '#' || starts_with(cell, "sep=")))
        return NULL;
    bool first = !input->past_header;
    input->past_header = true;
    if (cell && first && is_heading(cell))
        return NULL;
    AUTO_FREE char *url = cell ? descriptor_web_url(cell) : NULL;
    return url ? json_make("{'url':%s}", url) : bad_line(line, text, length);
}

static cJSON *end_object(struct input *input)
{
    cJSON *request = NULL;

    if (input->object.length > INPUT_RECORD_MAX)
        error_set("input", "a descriptor may be at most %d bytes long", INPUT_RECORD_MAX);
    else
        request = json_parse(input->object.data, input->object.length);
    buf_free(&input->object);
    input->depth = 0;
    return request ? request : bad_line(input->object_line, NULL, 0);
}

static cJSON *object_line(struct input *input, const char *text, size_t length)
{
    bool quoted = false;

    if (!input->object.length)
        input->object_line = input->line + 1;
    if (input->object.length <= INPUT_RECORD_MAX) {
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
    return quoted || input->depth <= 0 || length > INPUT_RECORD_MAX ? end_object(input) : NULL;
}

cJSON *input_next(struct input *input)
{
    cJSON *request = NULL;
    size_t length;

    decode(input);
    while (!request && peek_line(input, &length)) {
        const char *text = input->text.data;
        size_t trimmed = length;

        /* An object that was left open must not swallow the lines after it. */
        if (input->object.length && length && !strchr(" \t\"}],", *text))
            return end_object(input);
        trim(&text, &trimmed);
        if (input->discarding || !trimmed || *text == '#')
            request = NULL;
        else if (input->object.length || (*text == '{' && !input->urls_only))
            request = object_line(input, text, trimmed);
        else
            request = bare_line(input, text, trimmed);
        drop_line(input, length);
    }
    return !request && input->ended && input->object.length ? end_object(input) : request;
}

void input_free(struct input *input)
{
    buf_free(&input->raw);
    buf_free(&input->text);
    buf_free(&input->object);
}
