/*
 * A golden's manifest. The JSON document is what is stored, hashed and shown, with any keys that a
 * later version adds. The fields are read from it once, and again after each change.
 */
#pragma once

#include "cdp/standby_tab.h"
#include "golden/build_options.h"

enum { GOLDEN_VERSION = 1 };

/* The files that a manifest can list. Only the disk is optional. */
enum golden_file {
    GOLDEN_KERNEL,
    GOLDEN_INITRD,
    GOLDEN_ROOT,
    GOLDEN_STATE,
    GOLDEN_MEMORY,
    GOLDEN_DISK,
    GOLDEN_FILES
};
extern const char *const golden_file_names[GOLDEN_FILES];

/* Zeroed, it is none. Its strings are "" where the document has none, and last until a change. */
struct manifest {
    cJSON *document;

    double version;
    int agent_protocol;
    const char *name, *fcvm_version, *checksum;
    const char *recipe;     /* a hash of the sources that decide what a build makes */
    const char *not_packed; /* why packing its pages failed, if it did */
    bool is_fork, runs_linux;
    struct build_options options;
    struct {
        const char *cpu, *kernel;
    } host;
    struct {
        const char *name, *version, *why;
        bool emulated, kernel_irqchip, no_nesting;
        bool lacked_kvm;     /* it is emulated because /dev/kvm could not be opened */
        double bake_seconds; /* to boot and warm; -1 if it was not recorded */
    } vmm;
    struct manifest_browser {
        const char *version;
        struct strings argv;        /* empty for a guest with no browser */
        struct strings authorities; /* as PEM */
        struct standby_tab standby;
        bool warm_renderer; /* is wanted, here and in its forks; `standby` says if it has one */
        bool on_demand;     /* likewise, a twin */
    } browser;
    bool is_baked; /* it lists its files */
    const char *sha256[GOLDEN_FILES];
};

/* Replaces its document with `document`, or NULL, and takes that over. Fails on bad options. */
int manifest_take(struct manifest *manifest, cJSON *document);
void manifest_free(struct manifest *manifest);

/* Sets `key`, in the object `section` if there is one. It takes over `value`; NULL removes it. */
void manifest_set(struct manifest *manifest, const char *section, const char *key, cJSON *value);
