/* How many clones this host has room for. */
#pragma once

#include "job/throttle.h"

/* Of the golden `name`: `sharing` for each core's worth, as memory and our cgroup allow. */
size_t clone_capacity(const char *name, int sharing);

/* What the limits on descriptors and processes make of `wanted` clones. */
struct room clone_room(size_t wanted);
