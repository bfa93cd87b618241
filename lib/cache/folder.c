#include "cache/folder.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#define INDEX "index"

enum { LOCK_SECONDS = 5, HEAD_MAX = 256 * KIB, INDEX_BYTES_MAX = 512 * KIB, BLOCK = 4096 };

struct cache_folder {
    int top;
    char *scope;
    size_t limit, added;
    struct buf added_urls;
};

struct cache_folder *cache_folder_open(const char *path, const char *scope, size_t limit)
{
    AUTO_FREE char *version = xformat("%s/v1", path);
    int top = make_folders(version, 0700) < 0 ? -1 : open(version, O_DIRECTORY | O_CLOEXEC);

    if (top < 0 || faccessat(top, ".", W_OK, 0) < 0) {
        error_set(ERROR_USAGE, "--cache: cannot write in %s: %s", path, strerror(errno));
        close_fd(&top);
        return NULL;
    }
    struct cache_folder *folder = xalloc(sizeof *folder);
    *folder = (struct cache_folder){top, digest_text(scope), limit};
    return folder;
}

static char *path_of(const struct cache_folder *folder, const char *url)
{
    AUTO_FREE char *name = url ? digest_text(url) : xstrdup(INDEX);
    return xformat("%s/%s", folder->scope, name);
}

struct strings cache_folder_urls(const struct cache_folder *folder)
{
    AUTO_FREE char *path = path_of(folder, NULL);
    AUTO_BUF struct buf text = {0};
    struct strings urls = {0};

    file_read(folder->top, path, 4 * (size_t)INDEX_BYTES_MAX, &text);
    for (char *line;
         urls.count < CACHE_URLS_MAX && text.length && (line = strrchr(text.data, '\n'));
         *line = '\0')
        if (starts_with(line + 1, "http") && !strings_have(&urls, line + 1))
            strings_add(&urls, xstrdup(line + 1));
    return urls;
}

cJSON *cache_folder_read(const struct cache_folder *folder, const char *url, struct buf *body)
{
    AUTO_FREE char *path = path_of(folder, url);

    if (file_read(folder->top, path, CACHE_BODY_MAX + HEAD_MAX, body) < 0)
        return NULL;
    size_t line = strcspn(buf_text(body), "\n");
    AUTO_JSON cJSON *head = line < body->length ? json_parse(body->data, line) : NULL;
    buf_drop(body, head ? line + 1 : 0);
    AUTO_FREE char *sum = digest_bytes(body->data, body->length);
    if (!json_is(head, "sha256", sum) || !json_is(head, "url", url))
        return NULL;
    utimensat(folder->top, path, NULL, 0);
    return TAKE(head);
}

static int put_file(int top, const char *path, const char *head, const struct buf *body)
{
    AUTO_FREE char *draft = xformat("%s.%d", path, getpid());
    AUTO_CLOSE int fd = openat(top, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd >= 0 && write_all(fd, head, strlen(head), NO_DEADLINE) == 0 &&
        write_all(fd, body->data, body->length, NO_DEADLINE) == 0 &&
        renameat(top, draft, top, path) == 0)
        return 0;
    error_set_errno("cannot write to the cache");
    unlinkat(top, draft, 0);
    return -1;
}

int cache_folder_write(struct cache_folder *folder, const char *url, cJSON *head,
                       const struct buf *body)
{
    AUTO_FREE char *path = path_of(folder, url);
    AUTO_FREE char *sum = digest_bytes(body->data, body->length);

    json_set_string(head, "url", url);
    json_set_string(head, "sha256", sum);
    AUTO_FREE char *text = json_print(head);
    AUTO_FREE char *line = xformat("%s\n", text);
    size_t size = strlen(line) + body->length + BLOCK;
    if (strlen(line) > HEAD_MAX || body->length > CACHE_BODY_MAX ||
        folder->added + size > folder->limit / 2)
        return 0;
    mkdirat(folder->top, folder->scope, 0700);
    if (put_file(folder->top, path, line, body) < 0)
        return -1;
    folder->added += size;
    buf_printf(&folder->added_urls, "\n%s", url);
    return 0;
}

void cache_folder_remove(const struct cache_folder *folder, const char *url)
{
    AUTO_FREE char *path = path_of(folder, url);
    unlinkat(folder->top, path, 0);
}

/* An index that has grown long is written again, with only its newest URLs. */
static void add_to_index(const struct cache_folder *folder)
{
    AUTO_FREE char *path = path_of(folder, NULL);
    AUTO_CLOSE int fd = openat(folder->top, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    AUTO_BUF struct buf text = {0};

    if (fd < 0 ||
        write_all(fd, folder->added_urls.data, folder->added_urls.length, NO_DEADLINE) < 0 ||
        lseek(fd, 0, SEEK_CUR) <= INDEX_BYTES_MAX)
        return;
    AUTO_STRINGS struct strings urls = cache_folder_urls(folder);
    for (size_t i = urls.count; i--;)
        buf_printf(&text, "\n%s", urls.item[i]);
    buf_drop(&text, text.length - MIN(text.length, INDEX_BYTES_MAX / 2));
    put_file(folder->top, path, "", &text);
}

struct stored {
    char *path;
    double used;
    size_t size;
};

static int newest_first(const void *left, const void *right)
{
    double gap = ((const struct stored *)right)->used - ((const struct stored *)left)->used;
    return (gap > 0) - (gap < 0);
}

static void list_scope(int top, const char *scope, struct buf *list)
{
    AUTO_STRINGS struct strings names = folder_names(top, scope);
    struct stat status;

    STRINGS_EACH (name, names) {
        AUTO_FREE char *path = xformat("%s/%s", scope, name);
        if (strcmp(name, INDEX) != 0 && fstatat(top, path, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            struct stored stored = {
                TAKE(path), (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9,
                (size_t)status.st_size + BLOCK};
            buf_add(list, &stored, sizeof stored);
        }
    }
}

/* Keeps the most recently used entries that fit in `room`, and returns their size. */
static size_t shrink(int top, size_t room)
{
    AUTO_STRINGS struct strings scopes = folder_names(top, ".");
    AUTO_BUF struct buf list = {0};
    size_t seen = 0, kept = 0;

    STRINGS_EACH (scope, scopes)
        list_scope(top, scope, &list);
    struct stored *all = (struct stored *)list.data;
    size_t count = list.length / sizeof *all;
    if (count)
        qsort(all, count, sizeof *all, newest_first);
    for (size_t i = 0; i < count; i++) {
        if ((seen += all[i].size) > room)
            unlinkat(top, all[i].path, 0);
        else
            kept = seen;
        free(all[i].path);
    }
    STRINGS_EACH (scope, scopes) {
        AUTO_STRINGS struct strings left = folder_names(top, scope);
        if (left.count == 1 && !strcmp(*left.item, INDEX))
            remove_tree(top, scope);
    }
    return kept;
}

static void count_size(const struct cache_folder *folder)
{
    AUTO_CLOSE int fd = openat(folder->top, "size", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char text[32] = "";

    if (fd < 0 || file_lock(fd, LOCK_EX, deadline_in(LOCK_SECONDS)) < 0)
        return;
    size_t size = pread(fd, text, sizeof text - 1, 0) > 0 ? strtoull(text, NULL, 10) + folder->added
                                                          : SIZE_MAX;
    if (size > folder->limit)
        size = shrink(folder->top, folder->limit / 4 * 3);
    dprintf(fd, "%020zu\n", size);
}

void cache_folder_close(struct cache_folder *folder)
{
    if (folder->added) {
        add_to_index(folder);
        count_size(folder);
    }
    close(folder->top);
    free(folder->scope);
    buf_free(&folder->added_urls);
    free(folder);
}
