/* Debian's packages, through the script fc-image. `options` are a build's. */
#pragma once

#include "golden/build_options.h"

#include <time.h>

/* In $FCVM_HOME/images. */
#define APT_FOLDER "apt"

/* Refuses names and URLs that are not what they should be, before apt sees them. */
int apt_check_options(const struct build_options *options);

/* Whether this host has the programs that making an image needs. */
int apt_check_tools(void);

/*
 * Updates the lists, and appends "PACKAGE VERSION" lines, the kernel's first. Returns the folder of
 * images, locked.
 */
int apt_resolve(const struct build_options *options, struct buf *versions);

/* The browser's version in those lines, which the caller frees, or NULL. */
char *apt_browser_version(const struct build_options *options, const struct buf *versions);

/*
 * Why the last apt_resolve() did not reach all of Debian's sources, which the caller frees; or NULL
 * if it did. *checked becomes the last time that one did, if there was one.
 */
char *apt_update_problem(const struct build_options *options, time_t *checked);

/* Writes kernel, root and modules in a new folder, while the lock is held. */
int apt_unpack(const struct build_options *options, const char *folder);

/* Writes an initramfs, of those modules and our agent. */
int apt_make_initrd(const char *folder, const char *initrd);

/* The folder of cached images, locked until it is closed. */
int apt_lock_cache(void);
