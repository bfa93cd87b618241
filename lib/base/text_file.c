#include "base/text_file.h"

#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BROKEN "\xff" /* in no UTF-8 */

size_t text_file_mark_length(const char *bytes, size_t length)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);
    return length >= mark && !memcmp(bytes, BYTE_ORDER_MARK, mark) ? mark : 0;
}

const char *text_file_skip_blanks(const char *text)
{
    for (size_t step = 1; step; text += step)
        step = strspn(text, " \t\r\n") ?: text_file_mark_length(text, strnlen(text, 3));
    return text;
}

/* UTF-16 shows in its mark, or in the zero half of an ASCII character. */
static void choose_decoder(struct lines *lines)
{
    const unsigned char *head = (const unsigned char *)lines->raw.data;
    const char *encoding = NULL;

    lines->chosen = lines->raw.length >= 2 || lines->ended;
    if (lines->raw.length < 2)
        return;
    if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1]))
        encoding = "UTF-16LE";
    else if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1]))
        encoding = "UTF-16BE";
    if (encoding && (lines->decoder = iconv_open("UTF-8", encoding)) == (iconv_t)-1)
        lines->decoder = NULL; /* its lines are then refused as broken */
}

/* Broken UTF-16 becomes broken UTF-8, so that it costs only its own line. */
static void decode_utf16(struct lines *lines)
{
    while (lines->raw.length) {
        char block[4 * KIB], *in = lines->raw.data, *out = block;
        size_t left = lines->raw.length, room = sizeof block;
        int problem = iconv(lines->decoder, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;

        buf_add(&lines->text, block, sizeof block - room);
        buf_drop(&lines->raw, lines->raw.length - left);
        if (problem == EINVAL && !lines->ended)
            return; /* the rest of a character is yet to come */
        if (problem == EINVAL || problem == EILSEQ) {
            buf_add_text(&lines->text, BROKEN);
            buf_drop(&lines->raw, MIN(lines->raw.length, 2));
        }
    }
}

static void decode(struct lines *lines)
{
    if (!lines->chosen)
        choose_decoder(lines);
    if (lines->decoder) {
        decode_utf16(lines);
    } else if (lines->chosen) {
        buf_add(&lines->text, lines->raw.data, lines->raw.length);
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

struct buf lines_take_rest(struct lines *lines)
{
    decode(lines);
    struct buf rest = lines->text;
    lines->text = (struct buf){0};
    lines->scanned = 0;
    return rest;
}

void lines_free(struct lines *lines)
{
    if (lines->decoder)
        iconv_close(TAKE(lines->decoder));
    buf_free(&lines->raw);
    buf_free(&lines->text);
}

static bool is_padding(uint32_t point)
{
    return point == ' ' || point == '\t' || point == '\v' || point == '\f' || point == 0x1a ||
           point == 0xa0 || (point >= 0x2000 && point <= 0x200f) || point == 0x202f ||
           point == 0x3000 || point == 0xfeff;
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
        size_t mark = text_file_mark_length(text, length);
        if (!utf8_valid(text, length) || memchr(text, 0, length))
            result = fail(ERROR_INPUT, "%s, line %ld: not UTF-8 or UTF-16 text; save it as UTF-8",
                          path, lines.number + 1);
        strings_add(into, xstrndup(text + mark, length - mark));
    }
    lines_free(&lines);
    return result == 0 && !into->count ? fail(ERROR_INPUT, "%s is empty", path) : result;
}

char *text_file_load(const char *path)
{
    AUTO_STRINGS struct strings lines = {0};
    struct buf text = {0};

    if (lines_load(path, &lines) < 0)
        return NULL;
    STRINGS_EACH (line, lines)
        buf_printf(&text, "%s\n", line);
    return buf_take(&text);
}
