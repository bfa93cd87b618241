/* The guest's kernel and root, made by fc-image and cached in $FCVM_HOME/images by package
 * versions. */
#pragma once

#include "golden/golden.h"

int image_check_packages(const cJSON *settings);

/* The version of the browser that apt offers now, which the caller frees. */
char *image_browser_version(const cJSON *settings);

/* Puts kernel, initrd and root in a draft, and what they are in its manifest. */
int image_provide(struct golden *draft, const cJSON *settings, void (*progress)(const char *));

/* The programs that making an image needs and this host lacks, as a list, which the caller frees.
 */
char *image_missing_tools(void);
