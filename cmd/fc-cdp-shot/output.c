#include "base/digest.h"
#include "base/text.h"
#include "base/wait.h"
#include "claims.h"
#include "earlier.h"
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
        settings->capture.formats = 1 << named;
    else if (!settings->formats_chosen && strchr(slash ? slash : path, '.'))
        return fail(ERROR_USAGE, "the extension of %s names no format; give --format", path);
    int set = capture_formats(&settings->capture);
    if (!set || (named >= 0 && !(set & 1 << named)))
        return fail(ERROR_USAGE, "--format does not include the format of %s", path);
    if (!strcmp(path, "-"))
        return 0;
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

    if (claims_open() < 0)
        return -1;
    if (path)
        return check_file(path, settings) < 0 ? -1 : output_check(program, false);
    if (!*folder)
        return fail(ERROR_USAGE, "-d takes a folder");
    if (capture_formats(&settings->capture) &&
        (make_folders(folder, 0777) < 0 || access(inside, W_OK) < 0))
        return fail(ERROR_USAGE, "cannot write in %s: %s", folder, strerror(errno));
    return output_check(program, false);
}

/* What the user names may be a device, a pipe or a link, which must not be replaced. */
static int write_named(const char *path, const struct buf *bytes, mode_t mode)
{
    struct stat status;

    AUTO_FREE char *real = starts_with(path, "/dev/") ? NULL : realpath(path, NULL);
    if (lstat(path, &status) < 0 || (real && stat(real, &status) == 0 && S_ISREG(status.st_mode)))
        return file_replace(AT_FDCWD, real ? real : path, bytes->data, bytes->length, mode);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    if (fd < 0 || write_all(fd, bytes->data, bytes->length, NO_DEADLINE) < 0)
        return fail_errno("cannot write %s", path);
    return 0;
}

static int claim_file(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    AUTO_FREE char *folder = xformat("%.*s.", (int)(name - path), path);
    AUTO_FREE char *real = realpath(folder, NULL);
    AUTO_FREE char *whole = realpath(path, NULL) ?: xformat("%s/%s", real ?: folder, name);
    int claimed = starts_with(path, "/dev/") ? 1 : claims_take(whole);

    return claimed ? MIN(claimed, 0)
                   : fail(ERROR_USAGE,
                          "%s has been written in this run already; give each request a name of "
                          "its own, in its options",
                          path);
}

static int write_output(const char *path, const struct buf *bytes)
{
    if (!strcmp(path, "-"))
        return write_all(STDOUT_FILENO, bytes->data, bytes->length, NO_DEADLINE);
    return claim_file(path) < 0 ? -1 : write_named(path, bytes, 0666);
}

/* A request that comes twice in one run gets two names. The caller frees it. */
static char *choose_stem(const struct program *program, const struct shot *shot, bool writes)
{
    const char *folder = program->dir ?: "";
    size_t length = 0;

    if (program->output) {
        format_of_path(program->output, &length);
        return xstrndup(program->output, length);
    }
    AUTO_FREE char *name =
        shot->settings->name ? xstrdup(shot->settings->name) : file_name_stem(shot->descriptor);
    AUTO_FREE char *stem =
        xformat("%s%s%s", folder, !*folder || ends_with(folder, "/") ? "" : "/", name);
    if (writes && *folder && make_folders(folder, 0777) < 0)
        return NULL;
    return shot->settings->name || !writes || claims_take(name) == 1
               ? TAKE(stem)
               : xformat("%s-%zu", stem, program->number);
}

static bool has_more_files(const struct shot *shot, const cJSON *result, const struct buf *pcap)
{
    return pcap->length || (shot->settings->tab.keeps_downloads &&
                            cJSON_GetArraySize(json_get(result, "downloads")));
}

static void note_file(cJSON *result, const char *name, const char *path, const struct buf *bytes)
{
    AUTO_FREE char *sum = digest_bytes(bytes->data, bytes->length);

    json_set_string(json_object(result, "files"), name, path);
    json_set_string(json_object(result, "sha256"), name, sum);
}

static int write_beside(cJSON *result, const char *stem, const char *name, const char *extension,
                        const struct buf *bytes, mode_t mode)
{
    AUTO_FREE char *path = xformat("%s.%s", stem, extension);

    if (claim_file(path) < 0 || file_replace(AT_FDCWD, path, bytes->data, bytes->length, mode) < 0)
        return -1;
    note_file(result, name, path, bytes);
    return 0;
}

/* Packets hold passwords and cookies as they were sent. */
static int write_pcap(cJSON *result, const char *stem, const struct buf *pcap)
{
    return pcap->length ? write_beside(result, stem, "pcap", "pcap", pcap, 0600) : 0;
}

/* A file is named by its digest, so no name is the page's, and no run replaces another's file. */
static int write_downloads(cJSON *result, const char *stem, const struct shot *shot)
{
    AUTO_FREE char *folder = xformat("%s.downloads", stem);

    for (int i = 0; shot->settings->tab.keeps_downloads && i < DOWNLOADS_KEPT_MAX; i++) {
        cJSON *entry = cJSON_GetArrayItem(json_get(result, "downloads"), i);
        const struct buf *bytes = &shot->downloads[i];
        if (!entry || json_get(entry, "error"))
            continue;
        AUTO_FREE char *sum = digest_bytes(bytes->data, bytes->length);
        AUTO_FREE char *path = xformat("%s/%s.bin", folder, sum);
        if (make_folders(folder, 0777) < 0 ||
            file_replace(AT_FDCWD, path, bytes->data, bytes->length, 0666) < 0)
            return -1;
        json_set_number(entry, "bytes", (double)bytes->length);
        json_set_string(entry, "sha256", sum);
        json_set_string(entry, "file", path);
    }
    return 0;
}

int output_check(const struct program *program, bool has_pcap)
{
    const struct shot_settings *settings = &program->settings;
    int set = capture_formats(&settings->capture);
    struct stat status;

    if (settings->compare && stat(settings->compare, &status) == 0 && !S_ISDIR(status.st_mode))
        return fail(ERROR_USAGE, "--compare takes a folder, and %s is none", settings->compare);
    if (!program->output || strcmp(program->output, "-") != 0)
        return 0;
    if (settings->compare)
        return fail(ERROR_USAGE, "-o - has no place for the result of --compare");
    if (has_pcap || settings->tab.keeps_downloads || settings->evidence)
        return fail(ERROR_USAGE,
                    "-o - has no place for the files of --pcap, --downloads or --evidence");
    return set & (set - 1) ? fail(ERROR_USAGE, "-o - takes one format") : 0;
}

/* An earlier run's marks would be taken for this one's, so they go if nothing has changed. */
static int write_difference(const struct shot *shot, const char *stem, const char *given, int named)
{
    AUTO_FREE char *path = xformat("%s.diff.png", stem);
    AUTO_BUF struct buf marked = {0};
    char *names[FORMAT_COUNT] = {0};

    for (int format = 0; format < FORMAT_COUNT; format++)
        if (shot->formats & 1 << format)
            names[format] =
                format == named ? xstrdup(given) : xformat("%s.%s", stem, format_extension(format));
    earlier_compare(shot, names, &marked);
    for (int format = 0; format < FORMAT_COUNT; format++)
        free(names[format]);
    if (claim_file(path) < 0)
        return -1;
    if (!marked.length)
        return unlink(path) < 0 && errno != ENOENT ? fail_errno("cannot remove %s", path) : 0;
    if (file_replace(AT_FDCWD, path, marked.data, marked.length, 0666) < 0)
        return -1;
    json_set_string(json_get(shot->descriptor, "shot.compared"), "file", path);
    return 0;
}

/* With -o, one format goes to that file, and any others beside it under their own extensions. */
static int write_formats(const struct shot *shot, int set, const char *stem, const char *given,
                         int named)
{
    cJSON *result = json_get(shot->descriptor, "shot");

    for (int format = 0; format < FORMAT_COUNT; format++) {
        const struct buf *bytes = &shot->output[format];
        if (!(shot->formats & set & 1 << format))
            continue;
        if (format == named ? write_output(given, bytes) < 0
                            : write_beside(result, stem, format_name(format),
                                           format_extension(format), bytes, 0666) < 0)
            return -1;
        if (format == named)
            note_file(result, format_name(format), given, bytes);
    }
    return 0;
}

int output_write(const struct program *program, const struct shot *shot, const struct buf *pcap)
{
    const char *given = program->output;
    cJSON *result = json_get(shot->descriptor, "shot");
    int named = given ? format_of_path(given, &(size_t){0}) : -1;
    AUTO_FREE char *stem =
        choose_stem(program, shot, shot->formats || has_more_files(shot, result, pcap));

    if (!stem || (shot->state.length && claim_file(shot->settings->save_state) < 0))
        return -1;
    if (given && named < 0)
        named = ffs(capture_formats(&shot->settings->capture)) - 1;
    json_object(result, "sha256");
    if (shot->settings->compare && write_difference(shot, stem, given, named) < 0)
        return -1;
    /* They may replace the earlier pictures, which a failure must leave for the next try. */
    int last = shot->settings->compare ? 1 << FORMAT_JPEG | 1 << FORMAT_PNG : 0;
    if (write_formats(shot, ~last, stem, given, named) < 0)
        return -1;
    if (shot->state.length) {
        if (write_named(shot->settings->save_state, &shot->state, 0600) < 0)
            return fail_context("--save-state");
        note_file(result, "state", shot->settings->save_state, &shot->state);
    }
    if (write_pcap(result, stem, pcap) < 0 || write_downloads(result, stem, shot) < 0)
        return -1;
    return write_formats(shot, last, stem, given, named);
}

int output_write_evidence(const struct program *program, const struct shot *shot,
                          const struct buf *pcap)
{
    cJSON *evidence = json_get(shot->descriptor, "error.evidence");
    AUTO_FREE char *good = choose_stem(
        program, shot, shot->settings->evidence || has_more_files(shot, evidence, pcap));

    if (!good)
        return -1;
    AUTO_FREE char *stem = xformat("%s.failed", good);
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (shot->output[format].length &&
            write_beside(evidence, stem, format_name(format), format_extension(format),
                         &shot->output[format], 0666) < 0)
            return -1;
    return write_pcap(evidence, stem, pcap) < 0 ? -1 : write_downloads(evidence, good, shot);
}
