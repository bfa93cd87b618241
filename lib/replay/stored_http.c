#include "replay/stored_http.h"

#include "base/text.h"

#include <ctype.h>

static void advance(struct span *span, size_t length)
{
    span->at += length;
    span->length -= length;
}

bool stored_take_line(struct span *rest, struct span *line)
{
    const char *end = rest->length ? memchr(rest->at, '\n', rest->length) : NULL;

    if (!end)
        return false;
    size_t length = (size_t)(end - rest->at);
    *line = (struct span){rest->at, length - (length && end[-1] == '\r')};
    advance(rest, length + 1);
    return true;
}

bool stored_take_fields(struct span *rest, struct span *fields)
{
    struct span line;

    *fields = (struct span){rest->at, 0};
    while (stored_take_line(rest, &line)) {
        if (!line.length)
            return true;
        fields->length = (size_t)(rest->at - fields->at);
    }
    return false;
}

static bool starts_blank(struct span span)
{
    return span.length && isblank((unsigned char)*span.at);
}

static void add_trimmed(struct buf *value, struct span part)
{
    while (starts_blank(part))
        advance(&part, 1);
    while (part.length && isblank((unsigned char)part.at[part.length - 1]))
        part.length--;
    buf_add_text(value, value->length && part.length ? " " : "");
    buf_add(value, part.at, part.length);
}

/* A line that begins with a blank goes on with the one before it. */
char *stored_next_field(struct span *fields, struct span *name)
{
    for (struct span line; stored_take_line(fields, &line);) {
        const char *colon = memchr(line.at, ':', line.length);
        struct buf value = {0};
        if (!colon)
            continue;
        *name = (struct span){line.at, (size_t)(colon - line.at)};
        advance(&line, name->length + 1);
        do
            add_trimmed(&value, line);
        while (starts_blank(*fields) && stored_take_line(fields, &line));
        return buf_take(&value);
    }
    return NULL;
}

char *stored_field(struct span fields, const char *name)
{
    struct span found;

    for (char *value; (value = stored_next_field(&fields, &found)); free(value))
        if (found.length == strlen(name) && !strncasecmp(found.at, name, found.length))
            return value;
    return NULL;
}

static bool take_chunk_size(struct span *rest, size_t *size)
{
    struct span line;
    char *end;

    if (!stored_take_line(rest, &line) || !isxdigit((unsigned char)*line.at))
        return false;
    *size = strtoul(line.at, &end, 16);
    return strchr("; \t\r\n", *end);
}

/* Some tools store a body joined, and leave the header. Such a body is left as it is. */
static bool join_chunks(struct span *body)
{
    struct span rest = *body, gap;
    size_t size;

    if (!take_chunk_size(&rest, &size))
        return body->length;
    for (body->length = 0; size;) {
        if (size > rest.length)
            return false;
        memmove(body->at + body->length, rest.at, size);
        body->length += size;
        advance(&rest, size);
        if (!stored_take_line(&rest, &gap) || gap.length || !take_chunk_size(&rest, &size))
            return false;
    }
    return true;
}

static int status_of(struct span line)
{
    AUTO_FREE char *start = xstrndup(line.at, MIN(line.length, 20));
    const char *digits = start + strcspn(start, " ");

    digits += strspn(digits, " ");
    return starts_with(start, "HTTP/") && strspn(digits, "0123456789") == 3
               ? (int)strtol(digits, NULL, 10)
               : 0;
}

struct stored_message stored_message_read(struct span block)
{
    struct stored_message message;

    do {
        message = (struct stored_message){0};
        if (!stored_take_line(&block, &message.first_line))
            return message;
        message.status = status_of(message.first_line);
        message.is_cut = !stored_take_fields(&block, &message.fields);
    } while (message.status / 100 == 1 && block.length);

    AUTO_FREE char *coding = stored_field(message.fields, "Transfer-Encoding");
    AUTO_FREE char *length = stored_field(message.fields, "Content-Length");
    message.body = block;
    if (coding && strcasestr(coding, "chunked"))
        message.is_cut |= !join_chunks(&message.body);
    else if (length)
        message.is_cut |= strtod(length, NULL) > (double)block.length;
    return message;
}
