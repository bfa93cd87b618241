#include "capture/download_files.h"

#include "base/file.h"
#include "base/wait.h"
#include "tab/helper.h"

/* A download belongs to no tab. This holds for the whole browser, which must therefore be ours. */
static void ignore_certificates(struct tab *tab, bool ignore)
{
    if (tab_settings(tab)->insecure && !tab_context(tab))
        cdp_post(tab_cdp(tab), NULL, "Security.setIgnoreCertificateErrors",
                 json_make("{'ignore':%b}", ignore));
}

void download_files_begin(struct tab *tab)
{
    ignore_certificates(tab, true);
    if (tab_settings(tab)->keeps_downloads)
        cdp_post(
            tab_cdp(tab), NULL, "Browser.setDownloadBehavior",
            tab_in_context(
                tab, json_make("{'behavior':'allowAndName','downloadPath':%s,'eventsEnabled':true}",
                               downloads_keep(tab_downloads(tab)))));
}

/* With --cdp the browser is most often on this host, so its folder is removed from here. */
void download_files_end(struct tab *tab)
{
    ignore_certificates(tab, false);
    if (tab_downloads(tab)->folder && tab_context(tab))
        remove_tree(AT_FDCWD, tab_downloads(tab)->folder);
}

static char *open_blob(struct tab *tab, const char *session, const char *path)
{
    static const char make_field[] =
        "globalThis.field = Object.assign(document.createElement('input'), {type: 'file'})";
    AUTO_FREE char *field =
        tab_ask(tab, session, "Runtime.evaluate", json_make("{'expression':%s}", make_field),
                "result.objectId", NO_DEADLINE);

    if (!field ||
        cdp_do(tab_cdp(tab), session, "DOM.setFileInputFiles",
               json_make("{'objectId':%s,'files':[%s]}", field, path), tab_deadline(tab)) < 0)
        return NULL;
    AUTO_FREE char *file =
        tab_ask(tab, session, "Runtime.evaluate", json_make("{'expression':'field.files[0]'}"),
                "result.objectId", NO_DEADLINE);
    AUTO_FREE char *id = file ? tab_ask(tab, session, "IO.resolveBlob",
                                        json_make("{'objectId':%s}", file), "uuid", NO_DEADLINE)
                              : NULL;
    return id ? xformat("blob:%s", id) : NULL;
}

static int read_file(struct tab *tab, struct helper *helper, const struct download *download,
                     struct buf *into)
{
    AUTO_FREE char *path = xformat("%s/%s", tab_downloads(tab)->folder, download->id);
    AUTO_FREE char *handle =
        helper_open(helper, tab) < 0 ? NULL : open_blob(tab, helper->session, path);

    if (!handle || tab_read_stream(tab, helper->session, handle, (size_t)download->bytes, into) < 0)
        return -1;
    return (double)into->length == download->bytes
               ? 0
               : fail(ERROR_PROTOCOL, "its size is not the one that the browser gave");
}

static void read_all(struct tab *tab, struct buf *files)
{
    AUTO_HELPER struct helper helper = {0};

    for (size_t i = 0; i < tab_downloads(tab)->count; i++) {
        struct download *download = &tab_downloads(tab)->each[i];
        if (download->failure)
            continue;
        buf_free(&files[i]);
        if (!download->complete)
            download->failure = "unfinished";
        else if (read_file(tab, &helper, download, &files[i]) < 0)
            download->failure = "unreadable";
    }
}

/* The wait for unfinished ones stops early, to leave time for reading those that have finished. */
int download_files_read(struct tab *tab, struct buf files[DOWNLOADS_KEPT_MAX])
{
    struct downloads *downloads = tab_downloads(tab);
    double until = tab_deadline(tab) - (tab_deadline(tab) - now_ms()) / 4;
    int result = 0;

    if (!downloads->folder)
        return 0;
    while (result == 0 && downloads_are_running(downloads))
        result = tab_step(tab, until);
    bool gone = result < 0 && error_code() != ERROR_TIMEOUT;
    struct error cause = error_save();
    read_all(tab, files);
    ARRAY_EACH (each, downloads->each, downloads->count) {
        tab_flag(tab, TAB_CUT, each->failure != NULL);
        if (each->failure)
            tab_warn(tab, "the download of %.200s was not kept: %s", each->url, each->failure);
    }
    return gone ? error_restore(&cause) : 0;
}
