#include "golden/transfer.h"

#include "base/text.h"
#include "base/url.h"
#include "golden/fetch.h"
#include "golden/pack.h"
#include "golden/store.h"
#include "golden/verify.h"

#define INDEX "index.json"

enum { INDEX_VERSION = 1 };

static const char *const carried[] = {"kernel", "initrd", "root",       "state",
                                      "memory", "disk",   "working-set"};

static void report(void (*progress)(const char *), const char *verb, const char *file)
{
    AUTO_FREE char *text = xformat("%s %s", verb, file);
    progress(text);
}

int golden_export(const struct golden *golden, const char *folder, void (*progress)(const char *))
{
    AUTO_JSON cJSON *index =
        json_make("{'v':%d,'manifest':%j,'packs':{}}", INDEX_VERSION, golden->manifest.document);

    if (golden_is_lazy(golden))
        return fail(ERROR_INPUT, "golden \"%s\" has its memory elsewhere; import it without --lazy",
                    golden->name);
    if (golden_verify(golden) < 0 || make_folders(folder, 0777) < 0)
        return -1;
    AUTO_CLOSE int out = open(folder, O_DIRECTORY | O_CLOEXEC);
    if (out < 0)
        return fail_errno("cannot open %s", folder);
    for (size_t i = 0; i < COUNT(carried); i++) {
        if (faccessat(golden->dir, carried[i], F_OK, 0) < 0)
            continue;
        report(progress, "packing", carried[i]);
        cJSON *entry = pack_write(golden->dir, carried[i], out);
        if (!entry)
            return -1;
        json_set(json_get(index, "packs"), carried[i], entry);
    }
    document_add_checksum(index);
    AUTO_FREE char *text = json_print(index);
    return file_replace(out, INDEX, text, strlen(text), 0666);
}

static cJSON *fetch_index(const char *base)
{
    AUTO_FREE char *url = xformat("%s/" INDEX, base);
    AUTO_FREE char *shown = url_without_password(url);

    for (int try = 0; try < FETCH_TRIES; try++) {
        AUTO_BUF struct buf text = {0};
        if (fetch(url, 0, 0, fetch_to_buf, &text) < 0)
            continue;
        AUTO_JSON cJSON *index = json_parse(text.data, text.length);
        if (json_number(index, "v", 0) > INDEX_VERSION ||
            json_number(index, "manifest.v", 0) > GOLDEN_VERSION)
            error_set(ERROR_UNSUPPORTED, "it was exported by a newer fcvm");
        else if (!document_is_intact(index))
            error_set(ERROR_FETCH, "it is damaged, or not from fc-golden export");
        else
            return TAKE(index);
    }
    error_prefix("cannot fetch %s", shown);
    return NULL;
}

static int import_file(const struct golden *draft, const char *file, const cJSON *entry,
                       const char *base, bool lazy)
{
    struct pack *pack = pack_open(entry, base);
    int result = -1;

    if (pack && lazy) {
        AUTO_JSON cJSON *remote =
            json_make("{'v':%d,'url':%s,'memory':%j}", INDEX_VERSION, base, entry);
        document_add_checksum(remote);
        result = json_save(draft->dir, GOLDEN_REMOTE, remote);
    } else if (pack) {
        AUTO_CLOSE int to = openat(draft->dir, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        result = to < 0 ? fail_errno("cannot write %s", file) : pack_download(pack, to);
    }
    pack_free(pack);
    return result;
}

int golden_import(struct golden *golden, const char *url, const char *name, bool lazy,
                  void (*progress)(const char *))
{
    AUTO_FREE char *base =
        xstrndup(url, strlen(url) - (ends_with(url, "/" INDEX) ? strlen(INDEX) : 0));

    if (!starts_with(url, "http://") && !starts_with(url, "https://"))
        return fail(ERROR_USAGE, "import takes the http(s) URL of an exported folder");
    while (ends_with(base, "/"))
        base[strlen(base) - 1] = '\0';
    AUTO_JSON cJSON *index = fetch_index(base);
    if (!index || golden_draft(golden, name ? name : json_string(index, "manifest.name", "")) < 0)
        return -1;
    if (manifest_take(&golden->manifest, json_copy(json_get(index, "manifest"))) < 0)
        return fail_within(ERROR_UNSUPPORTED,
                           "it was exported with options that this fcvm does not know");
    manifest_set(&golden->manifest, NULL, "name", cJSON_CreateString(golden->name));
    /* A rebuild would act on it, and a path on the exporter's host means nothing here. */
    manifest_set(&golden->manifest, "options", "image", NULL);
    AUTO_FREE char *fits = golden_stamp(golden); /* before the download, rather than after */
    if (!fits)
        return -1;

    for (size_t i = 0; i < COUNT(carried); i++) {
        const cJSON *entry = json_get(json_get(index, "packs"), carried[i]);
        report(progress, "fetching", carried[i]);
        if (entry &&
            import_file(golden, carried[i], entry, base, lazy && !strcmp(carried[i], "memory")) < 0)
            return -1;
    }
    report(progress, "verifying", golden->name);
    return golden_finish(golden) < 0 || golden_verify(golden) < 0 ? -1 : golden_publish(golden);
}
