/*
 * The guest's kernel, initramfs and root. Those from Debian's packages are cached in
 * $FCVM_HOME/images, by the packages' versions.
 */
#pragma once

#include "golden/golden.h"

/* Puts kernel, initrd and root in a draft, and what they are in its manifest. */
int image_provide(struct golden *draft, const struct build_options *options,
                  void (*progress)(const char *));

/* Puts them in a folder, for --image on another host. */
int image_export(const char *folder, const struct build_options *options,
                 void (*progress)(const char *));

/* Drops the cached images that no golden uses. It waits for a build that is making one. */
int image_collect(double *freed_bytes);

/* As bake_is_stale(): whether Debian has another Chromium now, or --image has other files. */
int image_is_stale(const struct golden *golden, const struct build_options *options);
