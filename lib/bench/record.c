#include "bench/record.h"

#include "base/file.h"
#include "base/gzip.h"
#include "base/text.h"
#include "base/wait.h"

enum { RECORD_BYTES_MAX = 512 * MIB, MESSAGE_MAX = 500 };

static char *record_path(const char *folder)
{
    AUTO_FREE char *plain = xformat("%s/" RECORD_FILE, folder);
    AUTO_FREE char *packed = xformat("%s.gz", plain);

    return access(plain, F_OK) == 0 ? TAKE(plain) : access(packed, F_OK) == 0 ? TAKE(packed) : NULL;
}

bool record_exists(const char *folder)
{
    AUTO_FREE char *path = record_path(folder);
    return path;
}

int record_create(const char *folder)
{
    AUTO_FREE char *path = xformat("%s/" RECORD_FILE, folder);

    if (record_exists(folder))
        return fail(ERROR_USAGE, "%s already holds a record; choose another folder", folder);
    int fd = make_folders(folder, 0777) < 0
                 ? -1
                 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    return fd < 0 ? fail(ERROR_USAGE, "cannot write %s: %s", path, strerror(errno)) : fd;
}

int record_add(int record, const char *type, cJSON *line)
{
    AUTO_JSON cJSON *typed = json_make("{'type':%s}", type);

    json_merge(typed, line);
    cJSON_Delete(line);
    if (json_write_line(record, typed, NO_DEADLINE) < 0)
        return fail_context("cannot add to the record");
    return 0;
}

cJSON *record_error(const char *stage)
{
    AUTO_BUF struct buf message = {0};

    for (const char *word = error_message(); *word && message.length < MESSAGE_MAX;) {
        size_t length = MAX(strcspn(word, " \n\""), 1);
        const char *slash = memrchr(word, '/', length);
        const char *kept = slash && (*word == '/' || starts_with(word, "file:")) ? slash + 1 : word;
        buf_add(&message, kept, MIN(length - (size_t)(kept - word), MESSAGE_MAX));
        word += length;
    }
    return json_make("{'stage':%s,'code':%s,'message':%s}", stage, error_name(error_code()),
                     buf_text(&message));
}

/* Takes over `line`. */
static int file_line(cJSON *record, cJSON *line)
{
    AUTO_JSON cJSON *owned = line;
    AUTO_FREE char *type = xstrdup(json_string(line, "type", ""));
    bool begins = !strcmp(type, "begin");

    if (!*type || type[strspn(type, "abcdefghijklmnopqrstuvwxyz")])
        return fail(ERROR_INPUT, "it is not a JSON object with a \"type\"");
    if (begins == (record->child != NULL) || json_get(record, "end"))
        return fail(ERROR_INPUT,
                    "a record has one \"begin\" line, first, and nothing after \"end\"");
    if (begins && json_number(line, "v", 0) != RECORD_VERSION)
        return fail(ERROR_INPUT, "its version is not %d; was it made by a newer fcvm?",
                    RECORD_VERSION);
    if (begins || !strcmp(type, "end"))
        json_set(record, type, TAKE(owned));
    else
        json_append(record, type, TAKE(owned));
    return 0;
}

cJSON *record_parse(const char *text, size_t length)
{
    AUTO_JSON cJSON *record = cJSON_CreateObject();
    const char *end = text + length;

    for (long number = 1; text < end; number++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t size = (size_t)((newline ? newline : end) - text);
        cJSON *line = json_parse(text, size);
        bool blank = !size || (size == 1 && *text == '\r');
        if ((line || (newline && !blank)) && file_line(record, line) < 0) {
            error_prefix("line %ld", number);
            return NULL;
        }
        text += size + (newline != NULL);
    }
    if (record->child)
        return TAKE(record);
    error_set(ERROR_INPUT, "it is empty");
    return NULL;
}

cJSON *record_load(const char *folder)
{
    AUTO_FREE char *path = record_path(folder);
    AUTO_BUF struct buf text = {0};

    if (!path) {
        error_set(ERROR_USAGE, "%s holds no " RECORD_FILE, folder);
        return NULL;
    }
    cJSON *record = gzip_read(path, RECORD_BYTES_MAX, &text) < 0
                        ? NULL
                        : record_parse(buf_text(&text), text.length);
    if (!record)
        error_prefix("%s", path);
    return record;
}
