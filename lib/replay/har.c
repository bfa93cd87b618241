#include "replay/har.h"

#include "base/file.h"
#include "base/gzip.h"
#include "base/text.h"
#include "base/text_file.h"

#include <libgen.h>

#define ENTRIES "\"entries\""

enum { LOG_DEPTH = 2 };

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
                return fail_within(ERROR_INPUT, "entry %zu", count);
            buf_add(rest, copied, (size_t)(TAKE(entry) - copied));
            buf_add_text(rest, " 0 ");
            copied = at + 1;
        }
    }
    buf_add(rest, copied, (size_t)(end - copied));
    return entry ? fail(ERROR_INPUT, "it is cut short in entry %zu", count + 1) : 0;
}

cJSON *har_parse(const char *bytes, size_t length, har_visit *visit, void *context)
{
    size_t mark = text_file_mark_length(bytes, length);
    AUTO_BUF struct buf rest = {0};

    if (memchr(bytes, 0, MIN(length, 4))) {
        error_set(ERROR_INPUT, "not a HAR file in UTF-8; if it is UTF-16, convert it with iconv");
        return NULL;
    }
    if (length >= 5 && !memcmp(bytes, "WARC/", 5)) {
        error_set(ERROR_INPUT, "it is a WARC, which can only be replayed; this needs a HAR");
        return NULL;
    }
    if (split(bytes + mark, bytes + length, &rest, visit, context) < 0)
        return NULL;
    AUTO_JSON cJSON *har = json_parse(rest.data, rest.length);
    if (cJSON_IsArray(json_get(har, "log.entries")))
        return TAKE(har);
    error_set(ERROR_INPUT, "not a HAR file: %s", har ? "it has no log.entries" : error_message());
    return NULL;
}

cJSON *har_read(const char *path, har_visit *visit, void *context)
{
    AUTO_BUF struct buf text = {0};
    cJSON *har = gzip_read(path, CAPTURE_MAX, &text) < 0
                     ? NULL
                     : har_parse(buf_text(&text), text.length, visit, context);

    if (!har)
        error_prefix("%s", path);
    return har;
}

int har_read_beside(const char *path, const char *name, struct buf *body)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_CLOSE int folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = folder < 0 ? -1 : file_open_beneath(folder, name);
    ssize_t got = -1;

    while (fd >= 0 && (got = buf_read(body, fd)) > 0 && body->length <= CAPTURE_MAX)
        continue;
    return got == 0 ? 0
                    : fail(ERROR_INPUT, "its body, the file %.200s: %s", name,
                           got > 0           ? "it is too large"
                           : errno == EXDEV  ? "it is outside the capture's folder"
                           : errno == EINVAL ? "it is not a regular file"
                                             : strerror(errno));
}

int har_write(const char *path, const cJSON *har)
{
    AUTO_FREE char *text = json_print(har);
    size_t length = strlen(text);

    if (length > CAPTURE_MAX)
        return fail(ERROR_INPUT, "%s would hold more than 2 GiB; write a file for each page", path);
    return ends_with(path, ".gz") ? gzip_replace(path, text, length)
                                  : file_replace(AT_FDCWD, path, text, length, 0666);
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
