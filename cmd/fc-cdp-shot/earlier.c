#include "earlier.h"

#include "base/text.h"
#include "image/compare.h"

#include <sys/stat.h>

enum { EARLIER_BYTES_MAX = 512 * MIB };

static int read_earlier(const char *path, struct buf *into)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno("it cannot be opened");
    if (!S_ISREG(status.st_mode) || status.st_size > EARLIER_BYTES_MAX)
        return fail(ERROR_INPUT, "it is not a file of up to %zu MiB", EARLIER_BYTES_MAX / MIB);
    return fd_read_all(fd, "it", EARLIER_BYTES_MAX, into);
}

/* To three digits, so that one pixel of the largest picture is still more than none. */
static double percent_of(double share)
{
    AUTO_FREE char *text = xformat("%.3g", share * 100);
    return strtod(text, NULL);
}

static int compare(const struct shot *shot, const struct buf *now, const char *path,
                   cJSON *compared, struct buf *marked)
{
    AUTO_BUF struct buf before = {0};
    struct picture_pair pair = {&before, now, shot->settings->masks.count > 0};
    struct difference found = {0};

    if (read_earlier(path, &before) < 0)
        return -1;
    bool same = before.length == now->length && !memcmp(before.data, now->data, now->length);
    if (!same && pictures_compare(pair, &found) < 0)
        return -1;
    double percent = percent_of(found.share);
    bool resized = found.before.width != found.now.width || found.before.height != found.now.height;
    bool changed = resized || (percent > 0 && percent >= shot->settings->threshold);
    if (changed && pictures_mark(pair, marked) < 0)
        return -1;
    json_set(compared, "changed", cJSON_CreateBool(changed));
    json_set_number(compared, "percent", percent);
    if (percent > 0)
        json_set(compared, "box",
                 json_make("{'x':%d,'y':%d,'width':%d,'height':%d}", (int)found.left,
                           (int)found.top, (int)(found.right - found.left),
                           (int)(found.bottom - found.top)));
    if (resized)
        json_set(compared, "resized",
                 json_make("{'from':[%d,%d],'to':[%d,%d]}", (int)found.before.width,
                           (int)found.before.height, (int)found.now.width, (int)found.now.height));
    return 0;
}

void earlier_compare(const struct shot *shot, char *const names[FORMAT_COUNT], struct buf *marked)
{
    static const enum format best_first[] = {FORMAT_PNG, FORMAT_JPEG};
    const char *folder = shot->settings->compare;
    cJSON *result = json_get(shot->descriptor, "shot");
    cJSON *compared = json_make("{'changed':null,'percent':null,'file':null,'earlier':null}");

    json_set(result, "compared", compared);
    for (size_t i = 0; i < COUNT(best_first); i++) {
        const char *name = names[best_first[i]];
        AUTO_FREE char *path =
            name ? xformat("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", basename(name))
                 : NULL;
        if (!path || (access(path, F_OK) < 0 && errno == ENOENT))
            continue;
        json_set_string(compared, "earlier", path);
        if (compare(shot, &shot->output[best_first[i]], path, compared, marked) == 0)
            return;
        AUTO_FREE char *warning = xformat("cannot compare with %s: %s", path, error_message());
        json_append(result, "warnings", cJSON_CreateString(warning));
        buf_free(marked);
    }
}
