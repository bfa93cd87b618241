#include "cache/folder.h"

#include <search.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"
#include "cache/room.h"

#define INDEX "index"
#define CANNOT_WRITE "cannot write to the cache"

enum { HEAD_MAX = 256 * KIB, INDEX_BYTES_MAX = 512 * KIB };

struct cache_folder {
    int top; /* -1 if the disk had no room for it */
    char *scope;
    size_t limit, added;
};

struct cache_folder *cache_folder_open(const char *path, const char *scope, size_t limit)
{
    AUTO_FREE char *version = xformat("%s/v1", path);
    int top = make_folders(version, 0700) < 0 ? -1 : open(version, O_DIRECTORY | O_CLOEXEC);

    if (top < 0 ? errno != ENOSPC && errno != EDQUOT : faccessat(top, ".", W_OK, 0) < 0) {
        error_set(ERROR_USAGE, "--cache: cannot write in %s: %s", path, strerror(errno));
        close_fd(&top);
        return NULL;
    }
    struct cache_folder *folder = xalloc(sizeof *folder);
    *folder = (struct cache_folder){top, digest_text(scope), limit};
    return folder;
}

void cache_folder_close(struct cache_folder *folder)
{
    close_fd(&folder->top);
    free(folder->scope);
    free(folder);
}

/* With no URL, the index's. */
static char *path_of(const struct cache_folder *folder, const char *url)
{
    AUTO_FREE char *name = url ? digest_text(url) : xstrdup(INDEX);
    return xformat("%s/%s", folder->scope, name);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void leave(void *unused)
{
    (void)unused;
}

struct strings cache_folder_urls(const struct cache_folder *folder)
{
    AUTO_FREE char *path = path_of(folder, NULL);
    AUTO_BUF struct buf text = {0};
    struct strings urls = {0};
    void *seen = NULL;

    file_read(folder->top, path, 4 * (size_t)INDEX_BYTES_MAX, &text);
    for (char *end = text.length ? text.data + text.length : NULL;
         end && urls.count < CACHE_URLS_MAX &&
         (end = memrchr(text.data, '\n', (size_t)(end - text.data)));
         *end = '\0') {
        char **first = starts_with(end + 1, "http") ? tsearch(end + 1, &seen, by_text) : NULL;
        if (first && *first == end + 1)
            strings_add(&urls, xstrdup(*first));
    }
    tdestroy(seen, leave);
    return urls;
}

cJSON *cache_folder_read(const struct cache_folder *folder, const char *url, struct buf *body)
{
    AUTO_FREE char *path = path_of(folder, url), *index = path_of(folder, NULL);

    if (file_read(folder->top, path, CACHE_BODY_MAX + HEAD_MAX, body) < 0)
        return NULL;
    size_t line = strcspn(buf_text(body), "\n");
    AUTO_JSON cJSON *head = line < body->length ? json_parse(body->data, line) : NULL;
    buf_drop(body, head ? line + 1 : 0);
    AUTO_FREE char *sum = digest_bytes(body->data, body->length);
    if (!json_is(head, "sha256", sum) || !json_is(head, "url", url))
        return NULL;
    utimensat(folder->top, path, NULL, 0);
    utimensat(folder->top, index, NULL, 0);
    return TAKE(head);
}

/* Another run may remove the draft, or the scope's folder, to make room. That is no failure. */
static int put_file(int top, const char *path, const char *head, const struct buf *body)
{
    AUTO_FREE char *tag = random_hex(6), *draft = xformat("%s.%s", path, tag);
    AUTO_CLOSE int fd = openat(top, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if ((fd >= 0 && write_all(fd, head, strlen(head), NO_DEADLINE) == 0 &&
         write_all(fd, body->data, body->length, NO_DEADLINE) == 0 &&
         renameat(top, draft, top, path) == 0) ||
        errno == ENOENT)
        return 0;
    error_set_errno(CANNOT_WRITE);
    unlinkat(top, draft, 0);
    return -1;
}

/* An index that has grown long is written again, with only its newest URLs. */
static int add_to_index(const struct cache_folder *folder, const char *url)
{
    AUTO_FREE char *path = path_of(folder, NULL), *line = xformat("\n%s", url);
    AUTO_CLOSE int fd = openat(folder->top, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    AUTO_BUF struct buf text = {0};

    if (fd < 0 || write_all(fd, line, strlen(line), NO_DEADLINE) < 0)
        return errno == ENOENT ? 0 : fail_errno(CANNOT_WRITE);
    if (lseek(fd, 0, SEEK_CUR) <= INDEX_BYTES_MAX)
        return 0;
    AUTO_STRINGS struct strings urls = cache_folder_urls(folder);
    for (size_t i = urls.count; i--;)
        buf_printf(&text, "\n%s", urls.item[i]);
    buf_drop(&text, text.length - MIN(text.length, INDEX_BYTES_MAX / 2));
    return put_file(folder->top, path, "", &text);
}

int cache_folder_write(struct cache_folder *folder, const char *url, cJSON *head,
                       const struct buf *body)
{
    AUTO_FREE char *path = path_of(folder, url), *index = path_of(folder, NULL);
    AUTO_FREE char *sum = digest_bytes(body->data, body->length);

    json_set_string(head, "url", url);
    json_set_string(head, "sha256", sum);
    AUTO_FREE char *text = json_print(head);
    AUTO_FREE char *line = xformat("%s\n", text);
    size_t size = strlen(line) + body->length + strlen(url) + ROOM_BLOCK;
    if (strlen(line) > HEAD_MAX || body->length > CACHE_BODY_MAX ||
        folder->added + size > folder->limit / 2)
        return 0;
    if (folder->top < 0)
        return fail(ERROR_SYSTEM, CANNOT_WRITE ": %s", strerror(ENOSPC));
    folder->added += size;
    if (faccessat(folder->top, index, F_OK, 0) < 0)
        size += 2 * (size_t)ROOM_BLOCK; /* for the scope's folder and its index */
    if (room_take(folder->top, size, folder->limit) < 0)
        return fail_context(CANNOT_WRITE);
    if (mkdirat(folder->top, folder->scope, 0700) < 0 && errno != EEXIST && errno != ENOENT)
        return fail_errno(CANNOT_WRITE);
    return put_file(folder->top, path, line, body) < 0 ? -1 : add_to_index(folder, url);
}

void cache_folder_remove(const struct cache_folder *folder, const char *url)
{
    AUTO_FREE char *path = path_of(folder, url);
    unlinkat(folder->top, path, 0);
}
