/* How many clones this host has room for. */
#pragma once

#include <stddef.h>

/* Of the golden `name`: `sharing` for each core's worth, as memory and our cgroup allow. */
size_t clone_capacity(const char *name, int sharing);
