/* The options that a golden is built with. Its manifest records them, and a rebuild reuses them. */
#pragma once

#include "base/options.h"

/* Those that shape the guest's image, and the rest. */
extern const struct option_spec image_option_table[], build_option_table[];

/* Zeroed, it is empty. */
struct build_options {
    int vcpus, memory_mib, disk_mib;
    bool hugepages;
    char *vmm, *accel; /* or "auto" */
    char *draw;        /* or NULL, which is "on-demand" */
    char *browser;     /* its package */
    bool has_browser;
    char *image, *suite; /* or NULL */
    struct strings packages, mirrors, chromium_flags, ca_files;

    cJSON *recorded; /* all of that, as a manifest has it */
};

#define AUTO_BUILD_OPTIONS __attribute__((cleanup(build_options_free)))

/* The defaults, `recorded` over them, and `given` over that. Either may be NULL. */
int build_options_read(struct build_options *options, const cJSON *recorded, const cJSON *given);
void build_options_free(struct build_options *options);
