/* How much disk a file, or a folder and all in it, takes. */
#pragma once

/* Bytes. A file with another hard link is shared: removing it frees nothing. */
struct disk_use {
    double own, shared;
};

/* What cannot be read counts for nothing. */
struct disk_use disk_use_of(int dir, const char *path);

/* Removes a tree if it can, and returns the bytes that this freed. */
double remove_and_measure(int dir, const char *path);
