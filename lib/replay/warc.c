#include "replay/warc.h"

#include "base/text.h"
#include "base/text_file.h"
#include "replay/stored_http.h"

#include <search.h>

enum { RECORDS_MAX = 1000000, HEADS_MAX = 256 * MIB, METHOD_MAX = 32 };

struct warc_file {
    char *name;
    struct buf text;
    struct warc_file *next;
};

enum kind { REQUEST, RESPONSE, RESOURCE, REVISIT, KINDS };

struct warc_entry {
    const struct warc_file *file;
    size_t number; /* in that file, from 1 */
    enum kind kind;
    struct span fields;
    struct stored_message message;
};

static size_t start_of(const struct buf *text)
{
    return (size_t)(text_file_skip_blanks(buf_text(text)) - buf_text(text));
}

bool warc_starts(const struct buf *text)
{
    return starts_with(buf_text(text) + start_of(text), "WARC/");
}

/* The caller frees it. WARC 1.0 puts a URI in angle brackets, and 1.1 only an id. */
static char *field(const struct warc_entry *entry, const char *name)
{
    AUTO_FREE char *value = stored_field(entry->fields, name);

    return value && *value == '<' && ends_with(value, ">") ? xstrndup(value + 1, strlen(value) - 2)
                                                           : TAKE(value);
}

static bool has_field(const struct warc_entry *entry, const char *name)
{
    AUTO_FREE char *value = field(entry, name);
    return value;
}

static int keep(struct warcs *warcs, struct warc_entry entry, struct span block)
{
    static const char *const types[KINDS] = {"request", "response", "resource", "revisit"};
    AUTO_FREE char *type = field(&entry, "WARC-Type"), *uri = field(&entry, "WARC-Target-URI");

    if (!type)
        return fail(ERROR_INPUT, "it has no WARC-Type");
    while (entry.kind < KINDS && strcasecmp(type, types[entry.kind]) != 0)
        entry.kind++;
    if (entry.kind < KINDS && !uri)
        return fail(ERROR_INPUT, "it has no WARC-Target-URI");
    if (entry.kind == KINDS || strncasecmp(uri, "http", 4) != 0)
        return 0;
    if (warcs->count == RECORDS_MAX)
        return fail(ERROR_INPUT, "the WARCs have more than %d records; replay fewer", RECORDS_MAX);
    entry.message = entry.kind == RESOURCE ? (struct stored_message){.body = block, .status = 200}
                                           : stored_message_read(block);
    entry.message.is_cut |=
        has_field(&entry, "WARC-Truncated") || has_field(&entry, "WARC-Segment-Number");
    if (!(warcs->count & (warcs->count - 1)))
        warcs->entries = xrealloc(warcs->entries, MAX(2 * warcs->count, 1) * sizeof entry);
    warcs->entries[warcs->count++] = entry;
    return 0;
}

/* A NUL follows `rest`. */
static int take_record(struct span *rest, struct span *fields, struct span *block)
{
    struct span version;

    if (!stored_take_line(rest, &version) || !stored_take_fields(rest, fields))
        return fail(ERROR_INPUT, "it is cut short in its headers");
    if (!starts_with(version.at, "WARC/1.0") && !starts_with(version.at, "WARC/1.1"))
        return fail(ERROR_INPUT, "it is not of WARC 1.0 or 1.1");
    AUTO_FREE char *length = stored_field(*fields, "Content-Length");
    if (!length || !*length || length[strspn(length, "0123456789")])
        return fail(ERROR_INPUT, "it has no Content-Length that is a number");
    *block = (struct span){rest->at, strtoul(length, NULL, 10)};
    if (block->length > rest->length)
        return fail(ERROR_INPUT, "it is cut short: %zu of its %.20s bytes are there", rest->length,
                    length);
    const char *end = block->at + block->length;
    size_t gap = strspn(end, "\r\n"), taken = (size_t)(text_file_skip_blanks(end) - rest->at);
    *rest = (struct span){rest->at + taken, rest->length - taken};
    if (gap < 2 || (rest->length && strncmp(rest->at, "WARC/", MIN(rest->length, 5)) != 0))
        return fail(ERROR_INPUT, "it does not end where its Content-Length says; the file was cut "
                                 "short, edited, or copied as text");
    return 0;
}

int warcs_add(struct warcs *warcs, const char *name, struct buf *text)
{
    struct warc_file *file = xalloc(sizeof *file);
    struct span rest = {text->data + start_of(text), text->length - start_of(text)}, block;

    *file = (struct warc_file){xstrdup(name), *text, warcs->files};
    *text = (struct buf){0};
    warcs->files = file;
    for (struct warc_entry entry = {file, 1}; rest.length; entry.number++)
        if (take_record(&rest, &entry.fields, &block) < 0 || keep(warcs, entry, block) < 0)
            return fail_context("%s: record %zu", name, entry.number);
    return 0;
}

/* The ways in which one record names another: its own fields have the values of the other's. */
static const struct link {
    bool to_request;
    const char *ours[2], *theirs[2];
} links[] = {
    {true, {"WARC-Concurrent-To"}, {"WARC-Record-ID"}},
    {true, {"WARC-Record-ID"}, {"WARC-Concurrent-To"}},
    {false, {"WARC-Refers-To"}, {"WARC-Record-ID"}},
    {false, {"WARC-Payload-Digest"}, {"WARC-Payload-Digest"}},
    {false, {"WARC-Refers-To-Target-URI", "WARC-Refers-To-Date"}, {"WARC-Target-URI", "WARC-Date"}},
};

struct key {
    struct warc_entry *entry;
    char text[];
};

static int by_text(const void *left, const void *right)
{
    return strcmp(((const struct key *)left)->text, ((const struct key *)right)->text);
}

/* The caller frees it. It is NULL if the entry lacks those fields. */
static struct key *key_of(struct warc_entry *entry, size_t link, const char *const names[2])
{
    AUTO_FREE char *first = field(entry, names[0]);
    AUTO_FREE char *second = names[1] ? field(entry, names[1]) : xstrdup("");

    if (!first || !second)
        return NULL;
    AUTO_FREE char *text = xformat("%zu %s %s", link, first, second);
    struct key *key = xalloc(sizeof *key + strlen(text) + 1);
    key->entry = entry;
    memcpy(key->text, text, strlen(text) + 1);
    return key;
}

static void index_entry(void **index, struct warc_entry *entry)
{
    for (size_t i = 0; entry->kind != REVISIT && i < COUNT(links); i++) {
        struct key *key = links[i].to_request == (entry->kind == REQUEST)
                              ? key_of(entry, i, links[i].theirs)
                              : NULL;
        struct key **found = key ? tsearch(key, index, by_text) : NULL;
        if (!found || *found != key)
            free(key);
    }
}

static struct warc_entry *follow(void *const *index, struct warc_entry *entry, bool to_request)
{
    for (size_t i = 0; i < COUNT(links); i++) {
        AUTO_FREE struct key *key =
            links[i].to_request == to_request ? key_of(entry, i, links[i].ours) : NULL;
        struct key **found = key ? tfind(key, index, by_text) : NULL;
        if (found)
            return (*found)->entry;
    }
    return NULL;
}

/* As a HAR has it. `head` and `source` are the records that have its headers and its body. */
static cJSON *response_of(const struct warc_entry *head, const struct warc_entry *source)
{
    AUTO_FREE char *type = head->kind == RESOURCE ? field(head, "Content-Type") : NULL;
    cJSON *response = json_make("{'status':%d,'content':{'mimeType':%s},'_error':%s}",
                                head->message.status, type, source->message.is_cut ? "cut" : "");
    struct span fields = head->message.fields, name;

    for (char *value; (value = stored_next_field(&fields, &name)); free(value)) {
        AUTO_FREE char *text = xstrndup(name.at, name.length);
        json_append(response, "headers", json_make("{'name':%s,'value':%s}", text, value));
    }
    return response;
}

static int replay(void *const *index, struct warc_entry *entry, struct archive *archive,
                  size_t *head_bytes)
{
    AUTO_FREE char *uri = field(entry, "WARC-Target-URI");
    const struct warc_entry *source = entry->kind == REVISIT ? follow(index, entry, false) : entry;
    struct warc_entry *request = follow(index, entry, true);
    struct stored_message asked = request ? request->message : (struct stored_message){0};

    if (!source)
        return fail(ERROR_INPUT,
                    "it is a revisit of %.200s, whose body is in an earlier WARC; give that too",
                    uri);
    const struct warc_entry *head =
        entry->message.status && entry->message.status != 304 ? entry : source;
    *head_bytes += head->kind == RESOURCE ? head->fields.length : head->message.fields.length;
    if (*head_bytes > HEADS_MAX)
        return fail(ERROR_INPUT, "the WARCs have more than %zu MiB of headers; replay fewer",
                    HEADS_MAX / MIB);
    AUTO_FREE char *method =
        xstrndup(asked.first_line.at ?: "", MIN(asked.first_line.length, METHOD_MAX));
    method[strcspn(method, " ")] = '\0';
    AUTO_JSON cJSON *made =
        json_make("{'request':{'method':%s,'url':%s}}", *method ? method : "GET", uri);
    json_set(made, "response", response_of(head, source));
    struct span body = source->message.is_cut ? (struct span){0} : source->message.body;
    archive_put(archive, made, &(struct buf){body.at, body.length},
                &(struct buf){asked.body.at, asked.body.length}, KEPT_AS_SENT);
    if (request) /* or many responses could each have one long body compared */
        request->message.body.length = 0;
    return 0;
}

int warcs_replay(struct warcs *warcs, struct archive *archive)
{
    void *index = NULL;
    size_t head_bytes = 0;
    int result = 0;

    for (size_t i = 0; i < warcs->count; i++)
        index_entry(&index, &warcs->entries[i]);
    for (size_t i = 0; result == 0 && i < warcs->count; i++) {
        struct warc_entry *entry = &warcs->entries[i];
        if (entry->kind != REQUEST && replay(&index, entry, archive, &head_bytes) < 0)
            result = fail_context("%s: record %zu", entry->file->name, entry->number);
    }
    tdestroy(index, free);
    return result;
}

void warcs_free(struct warcs *warcs)
{
    while (warcs->files) {
        AUTO_FREE struct warc_file *file = warcs->files;
        warcs->files = file->next;
        free(file->name);
        buf_free(&file->text);
    }
    free(warcs->entries);
    *warcs = (struct warcs){0};
}
