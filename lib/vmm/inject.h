/* A userfaultfd for a program that would never make one. */
#pragma once

#include "base/child.h"

/*
 * `child` asked to be traced and has just called exec. A userfaultfd belongs to the address space
 * of the process that makes it, so the child is made to do that in the place of its first system
 * call: through `device`, its descriptor for /dev/userfaultfd, or -1 to use the system call. We
 * take the result, close its copies, and let it go.
 */
int inject_userfaultfd(struct child *child, int device, double deadline);
