#include "bake/image.h"

#include "bake/apt.h"
#include "base/child.h"
#include "base/digest.h"
#include "base/disk_use.h"
#include "base/home.h"
#include "base/sparse.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/stat.h>

#define HASHES "hashes.json"

/* The files of an image in the cache. */
static const char *const parts[] = {"kernel", "root", "modules"};

/* The files of a bootable image are the first few of enum golden_file. */
enum { BOOTABLE_FILES = GOLDEN_ROOT + 1 };

static cJSON *hash_parts(int image)
{
    AUTO_JSON cJSON *hashes = json_make("{'v':1}");

    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *sum = digest_file(image, parts[i]);
        if (!sum)
            return NULL;
        json_set_string(hashes, parts[i], sum);
    }
    return TAKE(hashes);
}

/* Goldens share its files by hard links, so damage to one of them is damage to the cache. */
static bool is_whole(const char *folder)
{
    AUTO_CLOSE int image = open(folder, O_DIRECTORY | O_CLOEXEC);
    AUTO_JSON cJSON *recorded = json_load(image, HASHES);
    AUTO_JSON cJSON *found = recorded ? hash_parts(image) : NULL;

    return cJSON_Compare(recorded, found, true);
}

static int build(const char *folder, const struct build_options *options)
{
    AUTO_FREE char *tag = random_hex(4);
    AUTO_FREE char *draft = xformat("%s.%s", folder, tag);
    int result = apt_unpack(options, draft);
    AUTO_CLOSE int image = open(draft, O_DIRECTORY | O_CLOEXEC);
    AUTO_JSON cJSON *hashes = result < 0 ? NULL : hash_parts(image);

    if (!hashes || json_save(image, HASHES, hashes) < 0 || remove_tree(AT_FDCWD, folder) < 0) {
        remove_tree(AT_FDCWD, draft);
        return -1;
    }
    return rename(draft, folder) < 0 ? fail_errno("cannot write %s", folder) : 0;
}

/* Drops the other images that no golden shares, and returns the bytes that this freed. */
static double collect(int cache, const char *kept)
{
    AUTO_STRINGS struct strings names = folder_names(cache, ".");
    double freed = 0;

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *root = xformat("%s/root", names.item[i]);
        struct stat status;
        if (strcmp(names.item[i], kept) != 0 && strcmp(names.item[i], APT_FOLDER) != 0 &&
            (fstatat(cache, root, &status, 0) < 0 || status.st_nlink == 1))
            freed += remove_and_measure(cache, names.item[i]);
    }
    return freed;
}

int image_collect(double *freed)
{
    AUTO_CLOSE int cache = apt_lock_cache();

    *freed = cache < 0 ? 0 : collect(cache, "");
    return MIN(cache, 0);
}

static int take_file(const struct golden *draft, const char *folder, const char *file, bool share)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, file);

    if (share && linkat(AT_FDCWD, path, draft->dir, file, 0) == 0)
        return 0;
    AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int to =
        from < 0 ? -1 : openat(draft->dir, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0 || fchmod(to, 0444) < 0 || sparse_copy(from, to) < 0)
        return fail_errno("cannot copy %s", path);
    return 0;
}

static int provide_from_apt(struct golden *draft, const struct build_options *options, bool share,
                            void (*progress)(const char *))
{
    AUTO_BUF struct buf recipe = {0};

    progress("asking apt for the latest packages");
    AUTO_CLOSE int cache = apt_resolve(options, &recipe);
    AUTO_FREE char *script = cache < 0 ? NULL : find_sibling("fc-image");
    if (!script)
        return -1;
    AUTO_FREE char *version = apt_browser_version(options, &recipe);
    AUTO_FREE char *kernel = xstrndup(buf_text(&recipe), strcspn(buf_text(&recipe), "\n"));
    if (file_read(AT_FDCWD, script, MIB, &recipe) < 0)
        return -1;
    AUTO_FREE char *key = digest_text(recipe.data);
    key[24] = '\0';
    AUTO_FREE char *images = home_path("images");
    AUTO_FREE char *folder = xformat("%s/%s", images, key);
    manifest_set(&draft->manifest, NULL, "image", json_make("{'id':%s,'linux':%s}", key, kernel));
    manifest_set(&draft->manifest, "browser", "version", json_make("%s", version));

    progress("checking the cached image");
    if (!is_whole(folder)) {
        progress("downloading and unpacking Debian's packages; this is done once");
        if (build(folder, options) < 0)
            return -1;
    }
    collect(cache, key);
    if (take_file(draft, folder, "kernel", share) < 0 ||
        take_file(draft, folder, "root", share) < 0)
        return -1;
    AUTO_FREE char *initrd = xformat("%s/initrd", draft->folder);
    return apt_make_initrd(folder, initrd);
}

int image_provide(struct golden *draft, const struct build_options *options,
                  void (*progress)(const char *))
{
    const char *own = options->image;

    if (!own)
        return provide_from_apt(draft, options, true, progress);
    for (size_t i = 0; i < BOOTABLE_FILES; i++)
        if (take_file(draft, own, golden_file_names[i], false) < 0)
            return -1;
    return 0;
}

/* The files are made in a folder of their own, so that a failure leaves an older image whole. */
int image_export(const char *folder, const struct build_options *options,
                 void (*progress)(const char *))
{
    AUTO_FREE char *tag = random_hex(4);
    AUTO_GOLDEN struct golden draft = {
        NULL, xformat("%s/.draft.%s", folder, tag), -1, {cJSON_CreateObject()}};

    if (make_folders(draft.folder, 0755) < 0)
        return -1;
    draft.dir = open(draft.folder, O_DIRECTORY | O_CLOEXEC);
    int result = provide_from_apt(&draft, options, false, progress);
    for (size_t i = 0; result == 0 && i < BOOTABLE_FILES; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, golden_file_names[i]);
        if (renameat(draft.dir, golden_file_names[i], AT_FDCWD, path) < 0)
            result = fail_errno("cannot write %s", path);
    }
    remove_tree(AT_FDCWD, draft.folder);
    return result;
}

static int own_image_has_changed(const struct golden *golden, const char *folder)
{
    for (size_t i = 0; i < BOOTABLE_FILES; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, golden_file_names[i]);
        AUTO_FREE char *sum = digest_file(AT_FDCWD, path);
        if (!sum)
            return -1;
        if (strcmp(golden->manifest.sha256[i], sum) != 0)
            return -fail(ERROR_GOLDEN, "%s has changed", path);
    }
    return 0;
}

int image_is_stale(const struct golden *golden, const struct build_options *options)
{
    const char *had = golden->manifest.browser.version;
    AUTO_BUF struct buf versions = {0};

    if (options->image)
        return own_image_has_changed(golden, options->image);
    if (!*had)
        return 0;
    AUTO_CLOSE int lock = apt_resolve(options, &versions);
    AUTO_FREE char *latest = lock < 0 ? NULL : apt_browser_version(options, &versions);
    if (!latest)
        return -1;
    return strcmp(latest, had) != 0 ? -fail(ERROR_GOLDEN, "Debian's Chromium is now %s", latest)
                                    : 0;
}
