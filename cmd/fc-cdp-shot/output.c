#include "base/text.h"
#include "base/wait.h"
#include "program.h"
#include "shot/file_names.h"

#include <sys/stat.h>

static int check_file(const char *path, struct shot_settings *settings)
{
    size_t stem;
    int named = format_of_path(path, &stem);
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *folder = slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup(".");
    struct stat status;

    if (!settings->formats_chosen && named >= 0)
        settings->formats = 1 << named;
    else if (!settings->formats_chosen && strchr(slash ? slash : path, '.'))
        return fail(ERROR_USAGE, "the extension of %s names no format; give --format", path);
    int set = shot_formats(settings);
    if (!set || (named >= 0 && !(set & 1 << named)))
        return fail(ERROR_USAGE, "--format does not include the format of %s", path);
    if (!strcmp(path, "-"))
        return set & (set - 1) ? fail(ERROR_USAGE, "-o - takes one format") : 0;
    bool exists = stat(path, &status) == 0;
    if (!*path || (exists && S_ISDIR(status.st_mode)))
        return fail(ERROR_USAGE, "-o takes a file; for a folder, use -d");
    if (!exists && access(folder, W_OK) < 0)
        return fail(ERROR_USAGE, "cannot write in %s: %s", folder, strerror(errno));
    return 0;
}

int output_prepare(struct program *program)
{
    struct shot_settings *settings = &program->settings;
    const char *path = program->output;
    const char *folder = program->dir ?: ".";
    AUTO_FREE char *inside = xformat("%s/.", folder);

    if (path)
        return check_file(path, settings);
    if (!*folder)
        return fail(ERROR_USAGE, "-d takes a folder");
    if (shot_formats(settings) && (make_folders(folder, 0777) < 0 || access(inside, W_OK) < 0))
        return fail(ERROR_USAGE, "cannot write in %s: %s", folder, strerror(errno));
    return 0;
}

/* What the user names may be a device, a pipe or a link, which must not be replaced. */
static int write_named(const char *path, const struct buf *bytes)
{
    struct stat status;

    if (!strcmp(path, "-"))
        return write_all(STDOUT_FILENO, bytes->data, bytes->length, NO_DEADLINE);
    AUTO_FREE char *real = starts_with(path, "/dev/") ? NULL : realpath(path, NULL);
    if (stat(path, &status) < 0 || (real && S_ISREG(status.st_mode)))
        return file_replace(AT_FDCWD, real ? real : path, bytes->data, bytes->length, 0666);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0 || write_all(fd, bytes->data, bytes->length, NO_DEADLINE) < 0)
        return fail_errno("cannot write %s", path);
    return 0;
}

static char *stem_in_folder(const struct program *program, const struct shot *shot)
{
    const char *folder = program->dir ?: "";
    AUTO_FREE char *name = file_name_stem(shot->descriptor);

    return xformat("%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/",
                   shot->settings->name ?: name);
}

/* With -o, one format goes to that file, and any others beside it under their own extensions. */
int output_write(const struct program *program, const struct shot *shot)
{
    const char *given = program->output;
    int set = shot_formats(shot->settings);
    size_t length = 0;
    int named = given ? format_of_path(given, &length) : -1;
    AUTO_FREE char *stem = given ? xstrndup(given, length) : stem_in_folder(program, shot);

    if (given && named < 0)
        named = ffs(set) - 1;
    if (given && !strcmp(given, "-") && set & (set - 1))
        return fail(ERROR_USAGE, "-o - takes one format");
    for (int format = 0; format < FORMAT_COUNT; format++) {
        const struct buf *bytes = &shot->output[format];
        if (!(set & 1 << format))
            continue;
        AUTO_FREE char *path =
            format == named ? xstrdup(given) : xformat("%s.%s", stem, format_extension(format));
        if ((format == named ? write_named(path, bytes)
                             : file_replace(AT_FDCWD, path, bytes->data, bytes->length, 0666)) < 0)
            return -1;
        json_set_string(json_get(shot->descriptor, "shot.files"), format_name(format), path);
    }
    return 0;
}
