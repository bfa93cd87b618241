#include "descriptor/lines.h"

#include "base/text.h"

static void detect_encoding(struct lines *lines)
{
    const unsigned char *head = (const unsigned char *)lines->raw.data;

    if (lines->raw.length < 2)
        lines->encoding = lines->ended ? LINES_UTF8 : LINES_UNKNOWN;
    else if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1]))
        lines->encoding = LINES_UTF16LE;
    else if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1]))
        lines->encoding = LINES_UTF16BE;
    else
        lines->encoding = LINES_UTF8;
}

static uint32_t unit_at(const struct lines *lines, size_t at)
{
    const unsigned char *pair = (const unsigned char *)lines->raw.data + at;
    return lines->encoding == LINES_UTF16LE ? pair[1] << 8 | pair[0] : pair[0] << 8 | pair[1];
}

/* Broken UTF-16 becomes broken UTF-8. */
static void decode(struct lines *lines)
{
    if (lines->encoding == LINES_UNKNOWN)
        detect_encoding(lines);
    if (lines->encoding == LINES_UTF8) {
        buf_add(&lines->text, lines->raw.data, lines->raw.length);
        buf_drop(&lines->raw, lines->raw.length);
    }
    while (lines->encoding > LINES_UTF8 && lines->raw.length >= 2) {
        uint32_t point = unit_at(lines, 0);
        bool leads = (point & 0xfc00) == 0xd800;
        if (leads && lines->raw.length < 4)
            break;
        bool paired = leads && (unit_at(lines, 2) & 0xfc00) == 0xdc00;
        if (paired)
            point = 0x10000 + ((point & 0x3ff) << 10 | (unit_at(lines, 2) & 0x3ff));
        utf8_add(&lines->text, point);
        buf_drop(&lines->raw, paired ? 4 : 2);
    }
    if (lines->ended && lines->raw.length) {
        buf_add_text(&lines->text, "\xff");
        buf_drop(&lines->raw, lines->raw.length);
    }
}

void lines_feed(struct lines *lines, const char *bytes, size_t length)
{
    buf_add(&lines->raw, bytes, length);
}

static bool find_end(struct lines *lines)
{
    struct buf *text = &lines->text;

    if (lines->after_return && text->length) {
        buf_drop(text, text->data[0] == '\n');
        lines->after_return = false;
    }
    while (lines->scanned < text->length && text->data[lines->scanned] != '\n' &&
           text->data[lines->scanned] != '\r')
        lines->scanned++;
    return lines->scanned < text->length || lines->scanned > LINE_BYTES_MAX ||
           (lines->ended && lines->scanned);
}

const char *lines_peek(struct lines *lines, size_t *length)
{
    decode(lines);
    while (find_end(lines)) {
        *length = lines->scanned;
        if (!lines->discarding)
            return lines->text.data;
        lines_drop(lines);
    }
    return NULL;
}

void lines_drop(struct lines *lines)
{
    bool whole = lines->scanned < lines->text.length;

    lines->after_return = whole && lines->text.data[lines->scanned] == '\r';
    lines->discarding = !whole;
    lines->number += whole;
    buf_drop(&lines->text, lines->scanned + whole);
    lines->scanned = 0;
}

void lines_free(struct lines *lines)
{
    buf_free(&lines->raw);
    buf_free(&lines->text);
}

static bool is_padding(uint32_t point)
{
    return point == ' ' || point == '\t' || point == '\f' || point == 0x1a || point == 0xa0 ||
           (point >= 0x2000 && point <= 0x200f) || point == 0x202f || point == 0x3000 ||
           point == 0xfeff;
}

void lines_trim(const char **text, size_t *length)
{
    size_t start = 0, end = 0;

    for (size_t at = 0; at < *length;) {
        uint32_t point = 0;
        size_t size = utf8_decode(*text + at, *length - at, &point);
        bool padding = size && is_padding(point);
        if (!padding && !end)
            start = at;
        at += size ? size : 1;
        if (!padding)
            end = at;
    }
    *text += start;
    *length = end - start;
}

char *lines_trimmed(const char *text, size_t length)
{
    lines_trim(&text, &length);
    return xstrndup(text, length);
}

int lines_load(const char *path, struct strings *into)
{
    struct lines lines = {.ended = true};
    int result = file_read(AT_FDCWD, path, LINE_BYTES_MAX, &lines.raw);
    size_t length;

    for (const char *text; result == 0 && (text = lines_peek(&lines, &length));
         lines_drop(&lines)) {
        size_t mark = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (!utf8_valid(text, length) || memchr(text, 0, length))
            result = fail(ERROR_INPUT, "%s, line %ld: not UTF-8 or UTF-16 text; save it as UTF-8",
                          path, lines.number + 1);
        strings_add(into, xstrndup(text + mark, length - mark));
    }
    lines_free(&lines);
    return result == 0 && !into->count ? fail(ERROR_INPUT, "%s is empty", path) : result;
}
