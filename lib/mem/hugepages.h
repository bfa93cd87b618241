/* The kernel's pool of 2 MiB pages. */
#pragma once

#include <stddef.h>

/* Fails, with the number needed, unless the kernel's pool has this many 2 MiB pages free. */
int hugepages_check(size_t count);
