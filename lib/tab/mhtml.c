#include "tab/mhtml.h"

#include "base/text.h"

#include <ctype.h>

struct span {
    const char *at, *end;
};

/* Moves past one line, and gives it without its end. */
static struct span next_line(struct span *rest)
{
    const char *feed = memchr(rest->at, '\n', (size_t)(rest->end - rest->at));
    struct span line = {rest->at, feed ?: rest->end};

    rest->at = feed ? feed + 1 : rest->end;
    line.end -= line.end > line.at && line.end[-1] == '\r';
    return line;
}

/* MIME lets a mailer or an editor pad any line but those of a part that is not encoded. */
static struct span unpadded(struct span line)
{
    while (line.end > line.at && isblank((unsigned char)line.end[-1]))
        line.end--;
    return line;
}

/* Moves past a block of headers, and gives them unfolded, each after a line feed. */
static char *read_headers(struct span *rest)
{
    struct buf headers = {0};

    for (struct span line; line = unpadded(next_line(rest)), line.at < line.end;) {
        bool goes_on = isblank(*line.at);
        buf_add_text(&headers, goes_on ? "" : "\n");
        buf_add(&headers, line.at + goes_on, (size_t)(line.end - line.at) - goes_on);
    }
    return buf_take(&headers);
}

/* What follows `key`, up to one of `stops`; or "". */
static char *value_after(const char *headers, const char *key, const char *stops)
{
    const char *at = strcasestr(headers, key);

    at = at ? at + strlen(key) : "";
    at += strspn(at, " \t<");
    return *at == '"' ? xstrndup(at + 1, strcspn(at + 1, "\"\n"))
                      : xstrndup(at, strcspn(at, stops));
}

static void decode_quoted(struct span text, struct buf *into)
{
    while (text.at < text.end) {
        struct span whole = next_line(&text), line = unpadded(whole);
        bool goes_on = line.end > line.at && line.end[-1] == '=';
        for (const char *at = line.at; at < line.end - goes_on; at++) {
            if (*at == '=' && line.end - at > 2 && isxdigit(at[1]) && isxdigit(at[2])) {
                percent_decode((char[]){'%', at[1], at[2], 0}, 3, into);
                at += 2;
            } else {
                buf_add(into, at, 1);
            }
        }
        if (!goes_on)
            buf_add(into, whole.end, (size_t)(text.at - whole.end));
    }
}

static int decode(struct span text, const char *encoding, struct buf *into)
{
    AUTO_BUF struct buf digits = {0};

    buf_add_text(into, "");
    if (!strcasecmp(encoding, "quoted-printable")) {
        decode_quoted(text, into);
    } else if (!strcasecmp(encoding, "base64")) {
        while (text.at < text.end) {
            struct span line = unpadded(next_line(&text));
            buf_add(&digits, line.at, (size_t)(line.end - line.at));
        }
        return base64_decode(buf_text(&digits), into) < 0
                   ? fail(ERROR_INPUT, "a part's base64 is damaged")
                   : 0;
    } else {
        buf_add(into, text.at, (size_t)(text.end - text.at));
    }
    return 0;
}

static int add_part(struct mhtml *archive, struct span text)
{
    if (archive->count == MHTML_PARTS_MAX)
        return fail(ERROR_TOO_LARGE, "it has more than %d parts", MHTML_PARTS_MAX);
    AUTO_FREE char *headers = read_headers(&text);
    AUTO_FREE char *id = value_after(headers, "\nContent-ID:", ">\n");
    AUTO_FREE char *encoding = value_after(headers, "\nContent-Transfer-Encoding:", " \n");
    struct mhtml_part part = {value_after(headers, "\nContent-Type:", "; \n"),
                              value_after(headers, "\nContent-Location:", "\n"),
                              xformat("%s%s", *id ? "cid:" : "", id)};

    for (char *letter = part.type; *letter; letter++)
        *letter = (char)tolower(*letter);
    archive->parts = xrealloc(archive->parts, (archive->count + 1) * sizeof part);
    archive->parts[archive->count] = part;
    return decode(text, encoding, &archive->parts[archive->count++].body);
}

int mhtml_read(const struct buf *file, struct mhtml *archive)
{
    struct span rest = {buf_text(file), buf_text(file) + file->length}, part = {0};
    AUTO_FREE char *headers = read_headers(&rest);
    AUTO_FREE char *type = value_after(headers, "\nContent-Type:", "\n");
    AUTO_FREE char *boundary = value_after(type, "boundary=", "; \t");
    size_t length = strlen(boundary);

    if (!length)
        return fail(ERROR_INPUT, "it is not MHTML, since its headers name no boundary");
    while (rest.at < rest.end) {
        struct span whole = next_line(&rest), line = unpadded(whole);
        size_t size = (size_t)(line.end - line.at);
        bool is_last = size == length + 4 && !memcmp(line.end - 2, "--", 2);
        if ((size != length + 2 && !is_last) || memcmp(line.at, "--", 2) != 0 ||
            memcmp(line.at + 2, boundary, length) != 0) {
            part.end = whole.end;
            continue;
        }
        if (part.at && add_part(archive, part) < 0)
            return -1;
        if (is_last && archive->count)
            return 0;
        part = (struct span){rest.at, rest.at};
    }
    return fail(ERROR_INPUT, "it ends before its last part does");
}

void mhtml_free(struct mhtml *archive)
{
    while (archive->count) {
        struct mhtml_part *part = &archive->parts[--archive->count];
        free(part->type);
        free(part->location);
        free(part->id);
        buf_free(&part->body);
    }
    free(TAKE(archive->parts));
}
