#include "tab/downloads.h"

#include "base/text.h"
#include "cdp/cdp.h"
#include "tab/request_log.h"

static struct download *find(struct downloads *downloads, const char *id)
{
    for (size_t i = 0; i < downloads->count; i++)
        if (!strcmp(downloads->each[i].id, id))
            return &downloads->each[i];
    return NULL;
}

/* Its id becomes part of a path in the browser's file system. */
static const char *begin(struct downloads *downloads, const char *id, const cJSON *params)
{
    if (downloads->count == DOWNLOADS_LISTED_MAX || strlen(id) > CDP_ID_MAX ||
        id[strspn(id, "0123456789abcdefABCDEF-")]) {
        downloads->overflowed = true;
        return id;
    }
    bool surplus = downloads->folder && downloads->count >= DOWNLOADS_KEPT_MAX;
    downloads->each[downloads->count++] = (struct download){
        xstrdup(id), xstrndup(json_string(params, "url", ""), REQUEST_LOG_TEXT_MAX),
        xstrndup(json_string(params, "suggestedFilename", ""), REQUEST_LOG_TEXT_MAX),
        .failure = surplus ? "too_many" : NULL};
    return surplus ? id : NULL;
}

static const char *advance(struct downloads *downloads, struct download *download,
                           const cJSON *params)
{
    double total = 0;

    double received = MAX(json_number(params, "receivedBytes", 0), 0);
    download->bytes = MAX(received, json_number(params, "totalBytes", 0));
    for (size_t i = 0; i < downloads->count; i++)
        total += downloads->each[i].failure ? 0 : downloads->each[i].bytes;
    if (download->bytes > DOWNLOAD_BYTES_MAX || total > DOWNLOADS_BYTES_MAX) {
        download->failure = "too_large";
        return download->id;
    }
    download->complete = json_is(params, "state", "completed");
    download->failure = json_is(params, "state", "canceled") ? "failed" : NULL;
    return NULL;
}

/*
 * The browser tells of every context's downloads, so only a tab's own event shows which are ours.
 * But a pop-up closes once it has become a download, so only the browser's show how they end.
 */
const char *downloads_event(struct downloads *downloads, const char *method, const cJSON *params)
{
    const char *id = json_string(params, "guid", NULL);
    struct download *download = id ? find(downloads, id) : NULL;

    if (id && !download && !strcmp(method, "Page.downloadWillBegin"))
        return begin(downloads, id, params);
    if (download && downloads->folder && !download->failure && !download->complete &&
        !strcmp(method, "Browser.downloadProgress"))
        return advance(downloads, download, params);
    return NULL;
}

const char *downloads_keep(struct downloads *downloads)
{
    AUTO_FREE char *tag = random_hex(12);

    downloads->folder = xformat(CDP_GUEST_DOWNLOADS "%s", tag);
    return downloads->folder;
}

bool downloads_are_running(const struct downloads *downloads)
{
    for (size_t i = 0; i < downloads->count; i++)
        if (!downloads->each[i].complete && !downloads->each[i].failure)
            return true;
    return false;
}

cJSON *downloads_describe(const struct downloads *downloads)
{
    cJSON *list = cJSON_CreateArray();

    ARRAY_EACH (each, downloads->each, downloads->count) {
        cJSON *entry = json_make("{'url':%s,'name':%s}", each->url, each->name);
        if (each->failure)
            json_set_string(entry, "error", each->failure);
        cJSON_AddItemToArray(list, entry);
    }
    return list;
}

void downloads_free(struct downloads *downloads)
{
    while (downloads->count) {
        struct download *download = &downloads->each[--downloads->count];
        free(download->id);
        free(download->url);
        free(download->name);
    }
    free(TAKE(downloads->folder));
}
