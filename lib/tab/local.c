#include "tab/local.h"

#include "base/file.h"
#include "base/text.h"
#include "tab/mhtml_site.h"

#include <sys/stat.h>

#define PART_PREFIX LOCAL_ORIGIN "/.part/"

static const char *const types[][2] = {
    {"html", "text/html"},        {"htm", "text/html"},         {"xhtml", "application/xhtml+xml"},
    {"css", "text/css"},          {"js", "text/javascript"},    {"mjs", "text/javascript"},
    {"json", "application/json"}, {"wasm", "application/wasm"}, {"xml", "text/xml"},
    {"xsl", "text/xml"},          {"txt", "text/plain"},        {"md", "text/plain"},
    {"csv", "text/plain"},        {"svg", "image/svg+xml"},     {"png", "image/png"},
    {"jpg", "image/jpeg"},        {"jpeg", "image/jpeg"},       {"gif", "image/gif"},
    {"webp", "image/webp"},       {"avif", "image/avif"},       {"bmp", "image/bmp"},
    {"ico", "image/x-icon"},      {"woff", "font/woff"},        {"woff2", "font/woff2"},
    {"ttf", "font/ttf"},          {"otf", "font/otf"},          {"mp4", "video/mp4"},
    {"webm", "video/webm"},       {"mp3", "audio/mpeg"},        {"ogg", "audio/ogg"},
    {"wav", "audio/wav"},         {"vtt", "text/vtt"},          {"pdf", "application/pdf"},
};

/* NULL leaves it to the browser's sniffing. */
static const char *type_of(const char *path)
{
    const char *dot = strrchr(path, '.');

    for (size_t i = 0; dot && i < COUNT(types); i++)
        if (!strcasecmp(dot + 1, types[i][0]))
            return types[i][1];
    return NULL;
}

/* `url` is from the folder. */
static int read_file(const struct local *local, const char *url, struct buf *body,
                     const char **type)
{
    AUTO_BUF struct buf path = {0};
    struct stat status;
    ssize_t got;

    percent_decode(url, strcspn(url, "?#"), &path);
    if (strlen(path.data) != path.length)
        return 404;
    if (!path.length || ends_with(path.data, "/"))
        buf_add_text(&path, "index.html");
    AUTO_CLOSE int fd = file_open_beneath(local->folder, path.data);
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR ? 404 : 403;
    if (status.st_size > LOCAL_FILE_MAX)
        return 413;
    while ((got = buf_read(body, fd)) > 0 && body->length <= LOCAL_FILE_MAX)
        continue;
    *type = type_of(path.data);
    return got == 0 ? 200 : 500;
}

static bool names_mhtml(const char *url)
{
    const char *end = url + strcspn(url, "?#"), *dot = memrchr(url, '.', (size_t)(end - url));
    AUTO_FREE char *extension = dot ? xstrndup(dot, (size_t)(end - dot)) : xstrdup("");

    return !strcasecmp(extension, ".mhtml") || !strcasecmp(extension, ".mht");
}

/* A file that cannot be read is reported when it is asked for, as any other is. */
static int open_mhtml(struct local *local, const char *name)
{
    AUTO_BUF struct buf file = {0};
    const char *type;

    if (!names_mhtml(name) || read_file(local, name, &file, &type) != 200)
        return 0;
    local->saved = mhtml_site_open(&file, PART_PREFIX);
    return local->saved ? 0 : fail_context("%.200s", name);
}

char *local_open(struct local *local, const char *file_url)
{
    const char *path = file_url + strlen("file://");
    const char *name = memrchr(path, '/', strcspn(path, "?#"));
    AUTO_BUF struct buf folder = {0};

    if (!name) {
        error_set(ERROR_INPUT, "a file: URL needs an absolute path");
        return NULL;
    }
    percent_decode(path, (size_t)(name - path) + 1, &folder);
    local->folder = open(folder.data, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (local->folder < 0) {
        error_set(ERROR_INPUT, "cannot open the folder %s: %s", folder.data, strerror(errno));
        return NULL;
    }
    local->base = xstrndup(file_url, (size_t)(name - file_url));
    return open_mhtml(local, name + 1) < 0 ? NULL : xformat(LOCAL_ORIGIN "%s", name);
}

void local_close(struct local *local)
{
    if (local->base)
        close_fd(&local->folder);
    free(TAKE(local->base));
    mhtml_site_close(TAKE(local->saved));
}

static int read_part(const struct local *local, const char *url, struct buf *body,
                     const char **type)
{
    const char *path = url + strlen(LOCAL_ORIGIN);

    if (starts_with(url, PART_PREFIX))
        *type = mhtml_site_read(local->saved, strtoul(url + strlen(PART_PREFIX), NULL, 10), body);
    else
        *type = names_mhtml(path) ? mhtml_site_read(local->saved, 0, body) : NULL;
    return *type ? 200 : 404;
}

int local_read(const struct local *local, const char *url, struct buf *body, const char **type)
{
    if (!starts_with(url, LOCAL_ORIGIN "/"))
        return 403;
    return local->saved ? read_part(local, url, body, type)
                        : read_file(local, url + strlen(LOCAL_ORIGIN "/"), body, type);
}

char *local_restore(const struct local *local, const char *text)
{
    struct buf out = {0};

    for (const char *found; local->base && (found = strstr(text, LOCAL_ORIGIN "/"));) {
        buf_add(&out, text, (size_t)(found - text));
        char *end = NULL;
        AUTO_FREE char *source =
            local->saved && starts_with(found, PART_PREFIX)
                ? mhtml_site_source(local->saved, strtoul(found + strlen(PART_PREFIX), &end, 10))
                : NULL;
        buf_add_text(&out, source ?: local->base);
        text = source ? end : found + strlen(LOCAL_ORIGIN);
    }
    buf_add_text(&out, text);
    return buf_take(&out);
}

void local_restore_json(const struct local *local, cJSON *json)
{
    if (!local->base || !json)
        return;
    if (cJSON_IsString(json)) {
        AUTO_FREE char *restored = local_restore(local, json->valuestring);
        cJSON_SetValuestring(json, restored);
    }
    for (cJSON *member = json->child; member; member = member->next)
        local_restore_json(local, member);
}
