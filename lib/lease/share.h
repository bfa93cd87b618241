/*
 * The folder that the operator shares with leases' clients. `share` is its real path, or NULL if
 * nothing is shared with this client. A client's `path` may have links, but must end up inside it.
 */
#pragma once

#include <stdbool.h>

/*
 * The `share` of a name of --tokens, which the caller frees: the folder of that name in the
 * server's. It is not resolved, so if it is a link, nothing is inside it.
 */
char *share_of_owner(const char *share, const char *owner);

/* Whether `path` exists on the host, in the shared folder. */
bool share_holds(const char *share, const char *path);

/* Opens a regular file for reading. */
int share_open_file(const char *share, const char *path);

/* Opens a folder, which is made if need be. */
int share_open_folder(const char *share, const char *path);
