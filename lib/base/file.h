/* Files and folders. `dir` is a folder's descriptor or AT_FDCWD, as for openat(2). */
#pragma once

#include "base/buf.h"
#include "base/strings.h"

#include <fcntl.h>

/* Appends a whole file, which may be a pipe, and refuses one longer than `limit`. */
int file_read(int dir, const char *path, size_t limit, struct buf *into);

/* The same for the rest of one that is open. Errors call it `name`. */
int fd_read_all(int fd, const char *name, size_t limit, struct buf *into);

/* Replaces a file in one step: readers, and a crash, find the old contents or the new. */
int file_replace(int dir, const char *path, const void *bytes, size_t length, mode_t mode);

/* One write to a control file in /proc or /sys. */
int file_poke(const char *path, const char *format, ...) PRINTF(2);

/* The number after `label` in a file such as /proc/meminfo ("" for its first), or `otherwise`. */
long long file_number(const char *path, const char *label, long long otherwise);

/* A file of zeros that has no path, and may be sealed. /proc shows its name. */
int file_in_memory(const char *name, size_t size, bool huge_pages);

/*
 * Opens a regular file in or below `dir` for reading. It sets errno, and no error: EXDEV if the
 * path or a link leads out of `dir`, and EINVAL for another kind of file.
 */
int file_open_beneath(int dir, const char *path);

/* Opens again, with other flags, the file that `fd` is for. It sets errno, and no error. */
int fd_reopen(int fd, int flags);
bool fd_is_pipe(int fd);

/* Whether a file is a day old, and nobody has it locked. */
bool file_is_abandoned(int dir, const char *name);

/* Takes a flock(2) lock, which lasts until the descriptor is closed. */
int file_lock(int fd, int kind, double deadline);

int make_folders(const char *path, mode_t mode);
int remove_tree(int dir, const char *path);

/* Appends a folder's names, sorted, without "." and "..". */
int folder_list(int dir, const char *path, struct strings *names);

/* The same, for a sweep that may be skipped: it is empty if the folder cannot be read. */
struct strings folder_names(int dir, const char *path);
