/*
 * Getting downloads out of the browser, whose files we cannot see. The protocol has no command that
 * reads a file, but it can put one in a form's field and then read that as a blob. This is done in
 * a blank tab of our own, since the page may have hung.
 */
#include "base/text.h"
#include "base/wait.h"
#include "shot/page.h"

void keep_downloads_begin(struct page *page)
{
    if (!page->settings->downloads)
        return;
    AUTO_FREE char *tag = random_hex(12);
    page->downloads.folder = xformat(CDP_GUEST_DOWNLOADS "%s", tag);
    cJSON *params = json_make("{'behavior':'allowAndName','downloadPath':%s,'eventsEnabled':true}",
                              page->downloads.folder);
    if (page->context)
        json_set_string(params, "browserContextId", page->context);
    cdp_post(page->shot->cdp, NULL, "Browser.setDownloadBehavior", params);
}

/* With --cdp, the browser is most often on this host. */
void keep_downloads_end(struct page *page)
{
    if (page->downloads.folder && page->context)
        remove_tree(AT_FDCWD, page->downloads.folder);
}

/* One id, which the caller frees, from the answer to a command. */
static char *ask(struct page *page, const char *session, const char *method, cJSON *params,
                 const char *path)
{
    AUTO_JSON cJSON *result = cdp_call(page->shot->cdp, session, method, params, page->deadline);
    return result ? xstrndup(json_string(result, path, ""), 2 * (size_t)CDP_ID_MAX) : NULL;
}

static char *open_blob(struct page *page, const char *session, const char *path)
{
    static const char make_field[] =
        "globalThis.field = Object.assign(document.createElement('input'), {type: 'file'})";
    AUTO_FREE char *field = ask(page, session, "Runtime.evaluate",
                                json_make("{'expression':%s}", make_field), "result.objectId");

    if (!field ||
        cdp_do(page->shot->cdp, session, "DOM.setFileInputFiles",
               json_make("{'objectId':%s,'files':[%s]}", field, path), page->deadline) < 0)
        return NULL;
    AUTO_FREE char *file = ask(page, session, "Runtime.evaluate",
                               json_make("{'expression':'field.files[0]'}"), "result.objectId");
    AUTO_FREE char *id =
        file ? ask(page, session, "IO.resolveBlob", json_make("{'objectId':%s}", file), "uuid")
             : NULL;
    return id ? xformat("blob:%s", id) : NULL;
}

static int read_file(struct page *page, const struct download *download, struct buf *into)
{
    AUTO_FREE char *path = xformat("%s/%s", page->downloads.folder, download->id);
    AUTO_FREE char *handle = tab_open_helper(page) < 0 ? NULL : open_blob(page, page->helper, path);

    if (!handle || page_read_stream(page, page->helper, handle, (size_t)download->bytes, into) < 0)
        return -1;
    return (double)into->length == download->bytes
               ? 0
               : fail(ERROR_PROTOCOL, "its size is not the one that the browser gave");
}

static void read_all(struct page *page)
{
    for (size_t i = 0; i < page->downloads.count; i++) {
        struct download *download = &page->downloads.each[i];
        if (download->failure)
            continue;
        buf_free(&page->shot->downloads[i]);
        if (!download->complete)
            download->failure = "unfinished";
        else if (read_file(page, download, &page->shot->downloads[i]) < 0)
            download->failure = "unreadable";
    }
}

/* Those that have ended are worth more than the last that may, so time is kept to read them. */
int keep_downloads(struct page *page)
{
    struct downloads *downloads = &page->downloads;
    double until = page->deadline - (page->deadline - now_ms()) / 4;
    int result = 0;

    if (!downloads->folder)
        return 0;
    while (result == 0 && downloads_are_running(downloads))
        result = page_step(page, until);
    bool gone = result < 0 && error_code() != ERROR_TIMEOUT;
    struct error cause = error_save();
    read_all(page);
    for (const struct download *each = downloads->each; each < downloads->each + downloads->count;
         each++) {
        page->cut |= each->failure != NULL;
        if (each->failure)
            page_warn(page, "the download of %.200s was not kept: %s", each->url, each->failure);
    }
    return gone ? error_restore(&cause) : 0;
}
