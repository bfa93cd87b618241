/*
 * Keeping the cache's folder within its limit. The file "size" counts bytes before they are
 * written, so it may say too much, but a run that is killed leaves nothing uncounted. It is put
 * right whenever files are removed.
 */
#pragma once

#include <stddef.h>

/* What a file or a folder is reckoned to take, beyond its length. */
enum { ROOM_BLOCK = 4096 };

/*
 * Counts `size` bytes that are about to be written below the folder `top`. If they would pass
 * `limit`, it first removes the files that were used least recently.
 */
int room_take(int top, size_t size, size_t limit);
