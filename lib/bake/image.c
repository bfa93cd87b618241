#include "bake/image.h"

#include "base/child.h"
#include "base/digest.h"
#include "base/home.h"
#include "base/sparse.h"
#include "base/text.h"
#include "base/wait.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define HASHES "hashes.json"
#define APT_FOLDER "apt"

enum { APT_SECONDS = 2 * 3600 };

static const char *const parts[] = {"kernel", "root", "modules"};

char *image_missing_tools(void)
{
    static const char *const tools[][2] = {{"apt-get", "apt"}, {"mkfs.erofs", "erofs-utils"},
                                           {"cpio", "cpio"},   {"depmod", "kmod"},
                                           {"lz4", "lz4"},     {"xz", "xz-utils"}};
    struct buf missing = {0};

    for (size_t i = 0; i < COUNT(tools); i++) {
        AUTO_FREE char *path = find_program(tools[i][0]);
        if (!path)
            buf_printf(&missing, "%s%s", missing.length ? " " : "", tools[i][1]);
    }
    return buf_take(&missing);
}

int image_check_packages(const cJSON *settings)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, json_get(settings, "package")) {
        const char *name = item->valuestring;
        if (!isalnum((unsigned char)*name) ||
            name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789+.-")])
            return fail("usage",
                        "\"%s\" is not a Debian package's name; give each its own --package", name);
    }
    return 0;
}

/* Runs fc-image with the NULL-ended `words` and then, given `settings`, the packages. */
static int run_script(const char *const *words, const cJSON *settings, struct buf *output)
{
    static const char *const base[] = {
        "busybox",           "ca-certificates", "fontconfig-config", "fonts-liberation2",
        "fonts-dejavu-core", "fonts-noto-core", "fonts-noto-cjk",    "fonts-noto-color-emoji"};
    bool has_browser = !json_is(settings, "browser", "none");
    AUTO_FREE char *missing = image_missing_tools();
    AUTO_NAMES struct names argv = {0};
    const cJSON *item;

    if (*missing)
        return fail("unsupported",
                    "making the guest needs more tools; as root, run: apt-get install %s", missing);
    names_add(&argv, find_sibling("fc-image"));
    if (!argv.name[0])
        return -1;
    while (*words)
        names_add(&argv, xstrdup(*words++));
    for (size_t i = 0; settings && i < (has_browser ? COUNT(base) : 2); i++)
        names_add(&argv, xstrdup(base[i]));
    if (settings && has_browser)
        names_add(&argv, xstrdup(json_string(settings, "browser", "")));
    cJSON_ArrayForEach (item, json_get(settings, "package"))
        names_add(&argv, xstrdup(item->valuestring));
    if (child_run(argv.name, output, deadline_in(APT_SECONDS)) < 0)
        return fail_context("cannot make the guest's image");
    return 0;
}

/* Returns the cache, locked, and appends the lines "PACKAGE VERSION". */
static int resolve(const cJSON *settings, struct buf *versions)
{
    AUTO_FREE char *images = home_path("images");
    AUTO_CLOSE int cache = images ? home_open("images") : -1;

    if (cache < 0 || file_lock(cache, LOCK_EX, deadline_in(APT_SECONDS)) < 0)
        return -1;
    AUTO_FREE char *apt = xformat("%s/" APT_FOLDER, images);
    return run_script((const char *[]){"resolve", apt, NULL}, settings, versions) < 0
               ? -1
               : take_fd(&cache);
}

static char *version_of(const struct buf *versions, const char *package)
{
    AUTO_FREE char *lead = xformat("\n%s ", package);
    const char *line = strstr(buf_text(versions), lead);

    if (!line) {
        error_set("unsupported", "apt has no package %s", package);
        return NULL;
    }
    line += strlen(lead);
    return xstrndup(line, strcspn(line, "\n"));
}

char *image_browser_version(const cJSON *settings)
{
    AUTO_BUF struct buf versions = {0};
    AUTO_CLOSE int cache = resolve(settings, &versions);

    return cache < 0 ? NULL : version_of(&versions, json_string(settings, "browser", ""));
}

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

static int build(const char *images, const char *folder, const cJSON *settings)
{
    AUTO_FREE char *apt = xformat("%s/" APT_FOLDER, images);
    AUTO_FREE char *tag = random_hex(4);
    AUTO_FREE char *draft = xformat("%s.%s", folder, tag);
    AUTO_BUF struct buf ignored = {0};
    int result = run_script((const char *[]){"build", apt, draft, NULL}, settings, &ignored);
    AUTO_CLOSE int image = open(draft, O_DIRECTORY | O_CLOEXEC);
    AUTO_JSON cJSON *hashes = result < 0 ? NULL : hash_parts(image);

    if (!hashes || json_save(image, HASHES, hashes) < 0 || remove_tree(AT_FDCWD, folder) < 0) {
        remove_tree(AT_FDCWD, draft);
        return -1;
    }
    return rename(draft, folder) < 0 ? fail_errno("cannot write %s", folder) : 0;
}

/* Drops the other images that no golden shares. */
static void collect(int cache, const char *kept)
{
    AUTO_NAMES struct names names = folder_names(cache, ".");

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *root = xformat("%s/root", names.name[i]);
        struct stat status;
        if (strcmp(names.name[i], kept) != 0 && strcmp(names.name[i], APT_FOLDER) != 0 &&
            (fstatat(cache, root, &status, 0) < 0 || status.st_nlink == 1))
            remove_tree(cache, names.name[i]);
    }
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

static int add_agent(const struct golden *draft, const char *folder)
{
    AUTO_FREE char *agent = find_sibling("fc-agent");
    AUTO_FREE char *modules = xformat("%s/modules", folder);
    AUTO_FREE char *initrd = xformat("%s/initrd", draft->folder);
    AUTO_BUF struct buf ignored = {0};

    return agent ? run_script((const char *[]){"initrd", modules, agent, initrd, NULL}, NULL,
                              &ignored)
                 : -1;
}

static int provide_from_apt(struct golden *draft, const cJSON *settings,
                            void (*progress)(const char *))
{
    AUTO_BUF struct buf recipe = {0};

    progress("asking apt for the latest packages");
    AUTO_CLOSE int cache = resolve(settings, &recipe);
    AUTO_FREE char *script = cache < 0 ? NULL : find_sibling("fc-image");
    if (!script)
        return -1;
    AUTO_FREE char *version = version_of(&recipe, json_string(settings, "browser", ""));
    AUTO_FREE char *kernel = xstrndup(buf_text(&recipe), strcspn(buf_text(&recipe), "\n"));
    if (file_read(AT_FDCWD, script, MIB, &recipe) < 0)
        return -1;
    AUTO_FREE char *key = digest_text(recipe.data);
    key[24] = '\0';
    AUTO_FREE char *images = home_path("images");
    AUTO_FREE char *folder = xformat("%s/%s", images, key);
    json_set(draft->manifest, "image", json_make("{'id':%s,'linux':%s}", key, kernel));
    json_set_string(json_object(draft->manifest, "browser"), "version", version);

    progress("checking the cached image");
    if (!is_whole(folder)) {
        progress("downloading and unpacking Debian's packages; this is done once");
        if (build(images, folder, settings) < 0)
            return -1;
    }
    collect(cache, key);
    if (take_file(draft, folder, "kernel", true) < 0 || take_file(draft, folder, "root", true) < 0)
        return -1;
    return add_agent(draft, folder);
}

int image_provide(struct golden *draft, const cJSON *settings, void (*progress)(const char *))
{
    const char *own = json_string(settings, "image", NULL);

    if (!own)
        return provide_from_apt(draft, settings, progress);
    if (take_file(draft, own, "kernel", false) < 0 || take_file(draft, own, "initrd", false) < 0)
        return -1;
    return take_file(draft, own, "root", false);
}
