/*
 * Whose a golden is. One that belongs to a name of `fc-clone serve --tokens` is stored as
 * NAME@OWNER. So it has its owner from the moment that it exists, and no two owners' names collide.
 *
 * An `owner` of NULL is the operator.
 */
#pragma once

#include <stdbool.h>

/* The stored name of what `owner` calls `name`, which the caller frees. */
char *owner_qualify(const char *name, const char *owner);

/* Whether a stored name is that of one of the owner's. Nothing is marked as the operator's. */
bool owner_holds(const char *name, const char *owner);

/* Whether it exists, and is for everyone: it has no owner, and is no fork, which may be logged in.
 */
bool golden_is_common(const char *name);
