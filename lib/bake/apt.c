#include "bake/apt.h"

#include "base/child.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/home.h"
#include "base/text.h"
#include "base/wait.h"

#include <ctype.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { APT_SECONDS = 2 * 3600 };

static bool is_name(const char *name)
{
    return isalnum((unsigned char)*name) &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789+.-")];
}

static int check_mirror(const char *url)
{
    bool local = starts_with(url, "file:/");

    for (const char *each = url; *each; each++)
        if (!isgraph((unsigned char)*each) || strchr("#\"", *each))
            return fail(ERROR_USAGE, "--mirror takes a URL alone, with no spaces, quotes or #");
    if (!local && !starts_with(url, "http://") && !starts_with(url, "https://"))
        return fail(ERROR_USAGE,
                    "--mirror takes a URL that begins with http://, https:// or file:/");
    if (!local && memchr(url + strlen("https:/"), '@', strcspn(url + strlen("https://"), "/") + 1))
        return fail(ERROR_USAGE, "--mirror is recorded in the golden, so put its password in "
                                 "/etc/apt/auth.conf.d instead");
    return 0;
}

int apt_check_options(const struct build_options *options)
{
    const char *suite = options->suite;

    STRINGS_EACH (item, options->packages)
        if (!is_name(item))
            return fail(ERROR_USAGE,
                        "\"%s\" is not a Debian package's name; give each its own --package", item);
    if (suite && !is_name(suite))
        return fail(ERROR_USAGE,
                    "--suite takes a Debian release, such as trixie or stable, not \"%s\"", suite);
    if (options->mirrors.count > 2)
        return fail(ERROR_USAGE,
                    "--mirror may be given twice: the archive, then its security updates");
    STRINGS_EACH (item, options->mirrors)
        if (check_mirror(item) < 0)
            return -1;
    return 0;
}

int apt_check_tools(void)
{
    static const char *const tools[][2] = {{"mkfs.erofs", "erofs-utils"},
                                           {"cpio", "cpio"},
                                           {"depmod", "kmod"},
                                           {"lz4", "lz4"},
                                           {"xz", "xz-utils"},
                                           {"zstd", "zstd"}};
    AUTO_FREE char *apt = find_program("apt-get");
    AUTO_BUF struct buf missing = {0};

    if (!apt)
        return fail(ERROR_UNSUPPORTED,
                    "this host has no apt; on one that has, run \"fc-golden image FOLDER\", copy "
                    "that folder here, and run: fc-golden build --image FOLDER");
    for (size_t i = 0; i < COUNT(tools); i++) {
        AUTO_FREE char *path = find_program(tools[i][0]);
        if (!path)
            buf_printf(&missing, " %s", tools[i][1]);
    }
    return missing.length
               ? fail(ERROR_UNSUPPORTED,
                      "making the guest needs more tools; as root, run: apt-get install%s",
                      missing.data)
               : 0;
}

/* Each choice of sources has lists of its own, since apt removes those that it does not use. */
static char *lists_folder(const struct build_options *options)
{
    AUTO_FREE char *images = home_path("images");
    AUTO_JSON cJSON *choice =
        json_make("[%s,%j]", options->suite, json_get(options->recorded, "mirror"));
    AUTO_FREE char *text = json_print(choice);
    AUTO_FREE char *sum = digest_text(text);
    bool chosen = options->suite || options->mirrors.count;

    return images
               ? xformat("%s/" APT_FOLDER "%s%.12s", images, chosen ? "/" : "", chosen ? sum : "")
               : NULL;
}

static void add_each(struct strings *argv, const char *prefix, const struct strings *list)
{

    STRINGS_EACH (item, *list)
        strings_add(argv, xformat("%s%s", prefix, item));
}

static void add_packages(struct strings *argv, const struct build_options *options)
{
    static const char *const always[] = {"busybox", "ca-certificates"};
    static const char *const with_browser[] = {
        "fontconfig-config", "fonts-liberation2",      "fonts-dejavu-core", "fonts-noto-core",
        "fonts-noto-cjk",    "fonts-noto-color-emoji", "fonts-lmodern",     "libnss3-tools"};

    for (size_t i = 0; i < COUNT(always); i++)
        strings_add(argv, xstrdup(always[i]));
    if (options->has_browser) {
        for (size_t i = 0; i < COUNT(with_browser); i++)
            strings_add(argv, xstrdup(with_browser[i]));
        strings_add(argv, xstrdup(options->browser));
    }
    add_each(argv, "", &options->packages);
}

static int run_script(char *const *argv, struct buf *output)
{
    return child_run(argv, output, deadline_in(APT_SECONDS)) < 0
               ? fail_context("cannot make the guest's image")
               : 0;
}

/* `out` is for the command "build". */
static int run_apt(const char *command, const struct build_options *options, const char *out,
                   struct buf *output)
{
    AUTO_STRINGS struct strings argv = {0};
    AUTO_FREE char *script = apt_check_tools() < 0 ? NULL : find_sibling("fc-image");
    char *lists = script ? lists_folder(options) : NULL;

    if (!lists)
        return -1;
    strings_add(&argv, TAKE(script));
    if (options->suite)
        strings_add(&argv, xformat("-s%s", options->suite));
    add_each(&argv, "-m", &options->mirrors);
    strings_add(&argv, xstrdup(command));
    strings_add(&argv, lists);
    if (out)
        strings_add(&argv, xstrdup(out));
    add_packages(&argv, options);
    return run_script(argv.item, output);
}

int apt_lock_cache(void)
{
    AUTO_CLOSE int images = home_open("images");

    return images < 0 || file_lock(images, LOCK_EX, deadline_in(APT_SECONDS)) < 0
               ? -1
               : take_fd(&images);
}

int apt_resolve(const struct build_options *options, struct buf *versions)
{
    AUTO_CLOSE int images = apt_lock_cache();

    return images < 0 || run_apt("resolve", options, NULL, versions) < 0 ? -1 : take_fd(&images);
}

char *apt_browser_version(const struct build_options *options, const struct buf *versions)
{
    const char *package = options->browser;
    AUTO_FREE char *lead = xformat("\n%s ", package);
    const char *line = strstr(buf_text(versions), lead);

    if (!line) {
        error_set(ERROR_UNSUPPORTED, "apt has no package %s", package);
        return NULL;
    }
    line += strlen(lead);
    return xstrndup(line, strcspn(line, "\n"));
}

char *apt_update_problem(const struct build_options *options, time_t *checked)
{
    AUTO_FREE char *lists = lists_folder(options);
    AUTO_CLOSE int dir = lists ? open(lists, O_DIRECTORY | O_CLOEXEC) : -1;
    AUTO_BUF struct buf problem = {0};
    struct stat stamp;

    if (fstatat(dir, "checked", &stamp, 0) == 0)
        *checked = stamp.st_mtime;
    if (file_read(dir, "problem", 64 * KIB, &problem) < 0 || problem.length < strlen("W: "))
        return NULL;
    const char *line = problem.data + strlen("W: ");
    return text_printable(line, strcspn(line, "\n"));
}

int apt_unpack(const struct build_options *options, const char *folder)
{
    AUTO_BUF struct buf ignored = {0};
    return run_apt("build", options, folder, &ignored);
}

int apt_make_initrd(const char *folder, const char *initrd)
{
    AUTO_FREE char *script = find_sibling("fc-image");
    AUTO_FREE char *agent = script ? find_sibling("fc-agent") : NULL;
    AUTO_FREE char *modules = xformat("%s/modules", folder);
    AUTO_BUF struct buf ignored = {0};

    return agent ? run_script((char *[]){script, "initrd", modules, agent, (char *)initrd, NULL},
                              &ignored)
                 : -1;
}
