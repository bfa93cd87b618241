/* How a clone gets its golden's memory: a descriptor's "mem". See fc-memserve(1). */
#pragma once

#include "golden/golden.h"

enum memory_mode { MEMORY_FILE, MEMORY_MINOR, MEMORY_COPY };
extern const char *const memory_mode_names[];

extern const struct option_spec mem_options[];

/* Zeroed, it is empty. */
struct mem_settings {
    enum memory_mode mode;
    bool no_prefault, small_pages, copy_first;
    bool is_trial; /* of a build: it is sure to teach the working set, which is saved at once */
    char *trace;   /* or NULL */
    double linger;

    cJSON *described; /* as the descriptor should now have them */
};

#define AUTO_MEM_SETTINGS __attribute__((cleanup(mem_settings_free)))

/* Checks `mem`, which may be NULL, against what this golden and this user can do. */
int mem_settings_read(struct mem_settings *settings, const cJSON *mem, const struct golden *golden);
void mem_settings_free(struct mem_settings *settings);

/* Whether its clones get whole blocks, where the host can give them. */
bool mem_takes_blocks(const struct mem_settings *settings, const struct golden *golden);

/* In options from a command line: creates the file of --trace, and makes its path absolute. */
int mem_anchor_trace(cJSON *mem);
