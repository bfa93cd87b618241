#include "replay/har.h"

#include "base/file.h"
#include "base/text.h"

#define ZLIB_CONST
#include <zlib.h>

#define HAR_MAX (2047 * MIB)
#define BOM "\xef\xbb\xbf"
#define ENTRIES "\"entries\""

enum { LOG_DEPTH = 2, GZIP_WINDOW = 15 + 16 };

/* The closing quote of the string that opens at `at`, or `end`. */
static const char *string_end(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at;
}

static int visit_text(const char *start, const char *end, har_visit *visit, void *context)
{
    AUTO_JSON cJSON *entry = json_parse(start, (size_t)(end - start));
    return entry ? visit(entry, context) : -1;
}

/* Copies the text to `rest` with a 0 in place of each entry, which cJSON then checks. */
static int split(const char *at, const char *end, struct buf *rest, har_visit *visit, void *context)
{
    const char *copied = at, *entry = NULL;
    bool in_entries = false;
    size_t count = 0;

    for (long depth = 0; at < end; at += at < end) {
        if (*at == '"') {
            if (depth == LOG_DEPTH)
                in_entries =
                    (size_t)(end - at) >= strlen(ENTRIES) && !memcmp(at, ENTRIES, strlen(ENTRIES));
            at = string_end(at, end);
        } else if (*at == '{' || *at == '[') {
            if (++depth == LOG_DEPTH + 2 && in_entries)
                entry = at;
        } else if ((*at == '}' || *at == ']') && depth-- == LOG_DEPTH + 2 && entry) {
            count++;
            if (visit && visit_text(entry, at + 1, visit, context) < 0)
                return fail("input", "entry %zu: %s", count, error_message());
            buf_add(rest, copied, (size_t)(TAKE(entry) - copied));
            buf_add_text(rest, " 0 ");
            copied = at + 1;
        }
    }
    buf_add(rest, copied, (size_t)(end - copied));
    return entry ? fail("input", "it is cut short in entry %zu", count + 1) : 0;
}

cJSON *har_parse(const char *bytes, size_t length, har_visit *visit, void *context)
{
    size_t mark = length >= strlen(BOM) && !memcmp(bytes, BOM, strlen(BOM)) ? strlen(BOM) : 0;
    AUTO_BUF struct buf rest = {0};

    if (memchr(bytes, 0, MIN(length, 4))) {
        error_set("input", "not a HAR file in UTF-8; if it is UTF-16, convert it with iconv");
        return NULL;
    }
    if (split(bytes + mark, bytes + length, &rest, visit, context) < 0)
        return NULL;
    AUTO_JSON cJSON *har = json_parse(rest.data, rest.length);
    if (cJSON_IsArray(json_get(har, "log.entries")))
        return TAKE(har);
    error_set("input", "not a HAR file: %s", har ? "it has no log.entries" : error_message());
    return NULL;
}

static int read_unzipped(const char *path, struct buf *into)
{
    gzFile file = gzopen(path, "rbe");
    char block[64 * KIB];
    int got, problem;

    if (!file)
        return fail("input", "%s", strerror(errno));
    while (into->length <= HAR_MAX && (got = gzread(file, block, sizeof block)) > 0)
        buf_add(into, block, (size_t)got);
    gzerror(file, &problem);
    gzclose(file);
    if (problem)
        return fail("input", "%s",
                    problem == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short");
    return into->length > HAR_MAX ? fail("input", "it holds more than 2 GiB; split it") : 0;
}

cJSON *har_read(const char *path, har_visit *visit, void *context)
{
    AUTO_BUF struct buf text = {0};
    cJSON *har = read_unzipped(path, &text) < 0
                     ? NULL
                     : har_parse(buf_text(&text), text.length, visit, context);

    if (!har)
        error_prefix("%s", path);
    return har;
}

int har_write(const char *path, const cJSON *har)
{
    AUTO_FREE char *text = json_print(har);
    size_t length = strlen(text);
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)length};

    if (length > HAR_MAX)
        return fail("input", "%s would hold more than 2 GiB; write a file for each page", path);
    if (!ends_with(path, ".gz"))
        return file_replace(AT_FDCWD, path, text, length, 0666);
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fail("system", "cannot compress %s", path);
    stream.avail_out = (uInt)deflateBound(&stream, length);
    AUTO_FREE Bytef *packed = xalloc(stream.avail_out);
    stream.next_out = packed;
    int state = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return state == Z_STREAM_END ? file_replace(AT_FDCWD, path, packed, stream.total_out, 0666)
                                 : fail("system", "cannot compress %s", path);
}

static void move_all(cJSON *from, cJSON *log, const char *list, const char *key, const char *id)
{
    for (cJSON *item; (item = cJSON_DetachItemFromArray(json_get(from, list), 0));) {
        json_set_string(item, key, id);
        json_append(log, list, item);
    }
}

void har_gather(cJSON **all, cJSON *har)
{
    AUTO_JSON cJSON *added = har;
    AUTO_FREE char *id = xformat("page_%d", cJSON_GetArraySize(json_get(*all, "log.pages")) + 1);

    if (!*all) {
        *all = TAKE(added);
        return;
    }
    move_all(json_get(added, "log"), json_get(*all, "log"), "pages", "id", id);
    move_all(json_get(added, "log"), json_get(*all, "log"), "entries", "pageref", id);
}
