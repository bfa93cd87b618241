#include "capture/warc_record.h"

#include "base/digest.h"
#include "base/gzip.h"
#include "base/http.h"
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

void warc_add_line(struct buf *lines, const char *format, ...)
{
    AUTO_FREE char *line = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        abort();
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            *at = ' ';
    buf_printf(lines, "%s\r\n", line);
}

void warc_add_field(struct buf *lines, const char *name, const char *value)
{
    if (*name && !name[strspn(name, HTTP_TOKEN)])
        warc_add_line(lines, "%s: %s", name, value);
}

/* A UUID of version 4. */
char *warc_new_id(void)
{
    AUTO_FREE char *hex = random_hex(16);

    return xformat("<urn:uuid:%.8s-%.4s-4%.3s-%c%.3s-%.12s>", hex, hex + 8, hex + 13,
                   "89ab"[hex[16] & 3], hex + 17, hex + 20);
}

char *warc_escape(const char *text)
{
    struct buf escaped = {0};

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at > ' ' && *at < 0x7f && *at != '<' && *at != '>')
            buf_add(&escaped, at, 1);
        else
            buf_printf(&escaped, "%%%02X", *at);
    }
    return buf_take(&escaped);
}

int warc_record_write(const struct warc_record *record, const char *id, const struct buf *payload,
                      struct buf *file)
{
    AUTO_BUF struct buf block = {0};
    AUTO_BUF struct buf whole = {0};

    if (record->head.length)
        buf_printf(&block, "%s\r\n", record->head.data);
    buf_add(&block, payload->data, payload->length);
    AUTO_FREE char *of_block = digest_bytes(block.data, block.length);
    buf_printf(&whole, "WARC/1.1\r\n%sWARC-Record-ID: %s\r\nWARC-Block-Digest: sha256:%s\r\n",
               buf_text(&record->fields), id, of_block);
    if (record->head.length) {
        AUTO_FREE char *of_payload = digest_bytes(payload->data, payload->length);
        warc_add_line(&whole, "WARC-Payload-Digest: sha256:%s", of_payload);
    }
    buf_printf(&whole, "Content-Length: %zu\r\n\r\n", block.length);
    buf_move(&whole, &block);
    buf_add_text(&whole, "\r\n\r\n");
    return gzip_pack(whole.data, whole.length, file);
}

void warc_record_free(struct warc_record *record)
{
    buf_free(&record->fields);
    buf_free(&record->head);
}
