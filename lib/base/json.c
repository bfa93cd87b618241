#include "base/json.h"

#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>

enum { LOADED_MAX = 16 * MIB };

#define HELD_NUL "\xc0\x80"
#define REPLACEMENT "\xef\xbf\xbd"
#define LONG_INTEGER '\xff' /* starts a string that stands for one; never valid in UTF-8 */

enum { EXACT_DIGITS = 15 };

/* The value of a \uXXXX escape at `at`, or -1. */
static long escape_at(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return -1;
    return strtol((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16);
}

/* Text is copied only from its first fault on, and most has none. */
struct mender {
    const char *copied, *end; /* all before the first is in `out` */
    struct buf out;
};

/* Puts `text` in the place of `length` bytes, and returns what follows them. */
static const char *replace(struct mender *mender, const char *at, size_t length, const char *text)
{
    buf_add(&mender->out, mender->copied, (size_t)(at - mender->copied));
    buf_add_text(&mender->out, text);
    return mender->copied = at + length;
}

/* These return what follows the thing at `at`, or NULL if it is malformed. */
static const char *mend_escape(struct mender *mender, const char *at)
{
    long unit = escape_at(at, mender->end);

    if (unit < 0)
        return mender->end - at < 2 || at[1] == 'u' ? NULL : at + 2;
    if (unit >= 0xd800 && unit < 0xdc00 && (escape_at(at + 6, mender->end) & ~0x3ffL) == 0xdc00)
        return at + 12;
    if (unit == 0 || (unit >= 0xd800 && unit < 0xe000))
        return replace(mender, at, 6, unit ? REPLACEMENT : HELD_NUL);
    return at + 6;
}

static const char *mend_string(struct mender *mender, const char *at)
{
    const char *end = mender->end;

    for (at++; at && at < end && *at != '"';) {
        size_t size = *at & 0x80 ? utf8_decode(at, (size_t)(end - at), NULL) : *at != 0;
        at = *at == '\\' ? mend_escape(mender, at)
             : size      ? at + size
                         : replace(mender, at, 1, *at ? REPLACEMENT : HELD_NUL);
    }
    return at && at < end ? at + 1 : NULL;
}

static const char *mend_number(struct mender *mender, const char *at)
{
    const char *start = at++, *end = mender->end;
    bool integer = true;

    for (; at < end && *at && strchr("0123456789.eE+-", *at); at++)
        integer &= isdigit((unsigned char)*at) != 0;
    const char *next = at;
    while (next < end && (unsigned char)*next <= ' ')
        next++;
    bool is_key = next < end && *next == ':'; /* quoting it would make bad JSON valid */
    if (integer && !is_key && at - start > EXACT_DIGITS && start[*start == '-'] != '0') {
        replace(mender, start, 0, (char[]){'"', LONG_INTEGER, 0});
        replace(mender, at, 0, "\"");
    }
    return at;
}

/* People write JSON on many lines, and then they need to hear which. */
static int fail_malformed(const char *text, const char *fault)
{
    size_t line = 1;

    for (; text < fault; text++)
        line += *text == '\n';
    return line > 1 ? fail(ERROR_PROTOCOL, "malformed JSON on its line %zu", line)
                    : fail(ERROR_PROTOCOL, "malformed JSON");
}

static int mend(struct mender *mender)
{
    const char *text = mender->copied, *at = text;

    for (long depth = 0, values = 0; at < mender->end;) {
        const char *start = at;
        if (*at == '"') {
            at = mend_string(mender, at);
        } else if (*at == '-' || isdigit((unsigned char)*at)) {
            at = mend_number(mender, at);
        } else {
            bool opens = *at == '{' || *at == '[';
            depth += opens - (*at == '}' || *at == ']');
            values += opens || *at == ',';
            at = *at ? at + 1 : NULL;
        }
        if (!at)
            return fail_malformed(text, start);
        if (depth > JSON_DEPTH_MAX)
            return fail(ERROR_PROTOCOL, "JSON nested deeper than %d levels", JSON_DEPTH_MAX);
        if (values > JSON_VALUES_MAX)
            return fail(ERROR_PROTOCOL, "JSON with more than %d values", JSON_VALUES_MAX);
    }
    return 0;
}

static void unwrap_integers(cJSON *json)
{
    for (; json; json = json->next) {
        if (cJSON_IsString(json) && json->valuestring[0] == LONG_INTEGER) {
            memmove(json->valuestring, json->valuestring + 1, strlen(json->valuestring));
            json->type = cJSON_Raw;
        }
        unwrap_integers(json->child);
    }
}

cJSON *json_parse(const char *bytes, size_t length)
{
    const char *text = length ? bytes : "", *end = text + length;
    struct mender mender = {text, end};
    int result = mend(&mender);

    if (mender.out.length)
        replace(&mender, end, 0, "");
    AUTO_BUF struct buf mended = mender.out;
    if (result < 0)
        return NULL;
    if (mended.length) {
        text = mended.data;
        end = text + mended.length;
    }
    const char *stop = text;
    cJSON *json = cJSON_ParseWithLengthOpts(text, (size_t)(end - text), &stop, false);
    while (json && stop < end && (unsigned char)*stop <= ' ')
        stop++;
    if (!json || stop < end) {
        cJSON_Delete(TAKE(json));
        fail_malformed(text, stop);
    }
    unwrap_integers(json);
    return json;
}

/* Takes over cJSON's output, and returns it as valid UTF-8. */
static char *mend_printed(char *printed)
{
    if (!printed)
        abort();
    size_t length = strlen(printed);
    if (utf8_valid(printed, length))
        return printed;

    struct buf out = {0};
    for (size_t at = 0, size; at < length; at += size) {
        size = utf8_decode(printed + at, length - at, NULL);
        if (size) {
            buf_add(&out, printed + at, size);
        } else {
            size = starts_with(printed + at, HELD_NUL) ? 2 : 1;
            buf_add_text(&out, size == 2 ? "\\u0000" : REPLACEMENT);
        }
    }
    free(printed);
    return buf_take(&out);
}

/* With room to spare, cJSON seldom calls realloc(); see xrealloc(). */
char *json_print(const cJSON *json)
{
    return json ? mend_printed(cJSON_PrintBuffered(json, 4 * KIB, false)) : xstrdup("null");
}

void json_string_bytes(const char *text, struct buf *into)
{
    for (const char *nul; (nul = strstr(text, HELD_NUL)); text = nul + 2) {
        buf_add(into, text, (size_t)(nul - text));
        buf_add(into, "", 1);
    }
    buf_add_text(into, text);
}

cJSON *json_load(int dir, const char *path)
{
    AUTO_BUF struct buf text = {0};

    if (file_read(dir, path, LOADED_MAX, &text) < 0)
        return NULL;
    cJSON *json = json_parse(text.data, text.length);
    if (!json)
        error_prefix("%s", path);
    return json;
}

int json_save(int dir, const char *path, const cJSON *json)
{
    AUTO_FREE char *printed = mend_printed(cJSON_Print(json));
    AUTO_FREE char *text = xformat("%s\n", printed);
    return file_replace(dir, path, text, strlen(text), 0600);
}

int json_write_line(int fd, const cJSON *json, double deadline)
{
    AUTO_FREE char *text = json_print(json);
    AUTO_FREE char *line = xformat("%s\n", text);

    return write_all(fd, line, strlen(line), deadline);
}

int json_to_file(const cJSON *json)
{
    AUTO_CLOSE int file = file_in_memory("json", 0, false);

    if (file < 0 || json_write_line(file, json, NO_DEADLINE) < 0)
        return -1;
    return lseek(file, 0, SEEK_SET) < 0 ? fail_errno("cannot rewind a file") : take_fd(&file);
}

cJSON *json_from_file(int file)
{
    AUTO_BUF struct buf text = {0};

    return fd_read_all(file, "a file of JSON", LOADED_MAX, &text) < 0
               ? NULL
               : json_parse(buf_text(&text), text.length);
}

cJSON *json_copy(const cJSON *json)
{
    return cJSON_Duplicate(json, true);
}

static cJSON *next_argument(char kind, va_list *args)
{
    if (kind == 's')
        return cJSON_CreateString(va_arg(*args, const char *));
    if (kind == 'd')
        return cJSON_CreateNumber(va_arg(*args, int));
    if (kind == 'f')
        return cJSON_CreateNumber(va_arg(*args, double));
    if (kind == 'b')
        return cJSON_CreateBool(va_arg(*args, int));
    return json_copy(va_arg(*args, const cJSON *));
}

cJSON *json_make(const char *template, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list args;

    va_start(args, template);
    for (const char *at = template; *at; at++) {
        if (*at == '%') {
            AUTO_JSON cJSON *value = next_argument(*++at, &args);
            AUTO_FREE char *printed = cJSON_PrintUnformatted(value);
            buf_add_text(&text, printed ? printed : "null");
        } else {
            buf_add(&text, *at == '\'' ? "\"" : at, 1);
        }
    }
    va_end(args);
    cJSON *json = cJSON_Parse(text.data);
    if (!json)
        abort();
    return json;
}

cJSON *json_get(const cJSON *json, const char *path)
{
    size_t length = strcspn(path, ".");

    for (cJSON *member = cJSON_IsObject(json) ? json->child : NULL; member; member = member->next)
        if (!strncmp(member->string, path, length) && !member->string[length])
            return path[length] ? json_get(member, path + length + 1) : member;
    return NULL;
}

const char *json_string(const cJSON *json, const char *path, const char *otherwise)
{
    const char *text = cJSON_GetStringValue(json_get(json, path));
    return text ? text : otherwise;
}

double json_number(const cJSON *json, const char *path, double otherwise)
{
    const cJSON *value = json_get(json, path);

    if (cJSON_IsRaw(value))
        return strtod(value->valuestring, NULL);
    return cJSON_IsNumber(value) ? value->valuedouble : otherwise;
}

int json_int(const cJSON *json, const char *path, int otherwise)
{
    double number = json_number(json, path, otherwise);
    return number >= INT_MIN && number <= INT_MAX ? (int)number : otherwise;
}

bool json_true(const cJSON *json, const char *path)
{
    return cJSON_IsTrue(json_get(json, path));
}

bool json_is(const cJSON *json, const char *path, const char *text)
{
    const char *value = json_string(json, path, NULL);
    return value && !strcmp(value, text);
}

cJSON *json_object(cJSON *parent, const char *key)
{
    cJSON *object = cJSON_GetObjectItemCaseSensitive(parent, key);

    if (!cJSON_IsObject(object)) {
        object = cJSON_CreateObject();
        json_set(parent, key, object);
    }
    return object;
}

void json_set(cJSON *object, const char *key, cJSON *value)
{
    if (!value)
        value = cJSON_CreateNull();
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else if (!cJSON_AddItemToObject(object, key, value))
        cJSON_Delete(value);
}

void json_set_string(cJSON *object, const char *key, const char *text)
{
    json_set(object, key, text ? cJSON_CreateString(text) : NULL);
}

void json_set_number(cJSON *object, const char *key, double number)
{
    json_set(object, key, cJSON_CreateNumber(number));
}

void json_remove(cJSON *object, const char *key)
{
    while (cJSON_IsObject(object) && cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_DeleteItemFromObjectCaseSensitive(object, key);
}

void json_append(cJSON *object, const char *key, cJSON *value)
{
    if (!cJSON_IsArray(cJSON_GetObjectItemCaseSensitive(object, key)))
        json_set(object, key, cJSON_CreateArray());
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(object, key), value);
}

void json_insert(cJSON *array, int index, cJSON *value)
{
    cJSON *after = cJSON_GetArrayItem(array, index);

    cJSON_AddItemToArray(array, value);
    for (cJSON *next; after && after != value; after = next) {
        next = after->next;
        cJSON_AddItemToArray(array, cJSON_DetachItemViaPointer(array, after));
    }
}

void json_merge(cJSON *into, const cJSON *from)
{
    for (cJSON *member = cJSON_IsObject(from) ? from->child : NULL; member; member = member->next)
        json_set(into, member->string, json_copy(member));
}

void json_to_strings(const cJSON *array, struct strings *into)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, array)
        if (cJSON_IsString(each))
            strings_add(into, xstrdup(each->valuestring));
}

cJSON *json_of_strings(const struct strings *list)
{
    return list->count ? cJSON_CreateStringArray((const char *const *)list->item, (int)list->count)
                       : NULL;
}
