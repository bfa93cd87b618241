/* The host's 2 MiB pages: those of its reserved pool, and the transparent ones, which need none. */
#pragma once

#include <stddef.h>

/* Fails, with the number needed, unless the kernel's pool has this many 2 MiB pages free. */
int hugepages_check(size_t count);

/* How many transparent ones the kernel can give at once, without first moving other pages. */
size_t hugepages_spare(void);

/* That count from the text of /proc/buddyinfo. */
size_t hugepages_count_free(const char *buddyinfo);

/* Has the kernel make this many spare, in the background. It is ignored if that was done lately. */
void hugepages_gather(size_t count);
