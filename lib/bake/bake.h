/* Baking a golden: image, boot, warm-up, snapshot, and trial clones. */
#pragma once

#include "base/options.h"
#include "golden/golden.h"

/* As build_options_read(), but it checks that they fit together, and makes their paths absolute. */
int bake_choose_options(struct build_options *options, const cJSON *recorded, const cJSON *given);

/* 1, with the reason in the last error's message, if `golden` should be rebuilt; else 0 or -1. */
int bake_is_stale(const struct golden *golden, const struct build_options *options);

/* Builds and publishes it, and leaves it open. */
int bake(struct golden *golden, const char *name, const struct build_options *options,
         void (*progress)(const char *));

/* Why bake() had to make a slower golden than was asked for; or NULL. */
const char *bake_shortfall(const struct manifest *manifest);

/* As bake(), from the live clone `id`. */
int bake_fork(struct golden *golden, const char *id, const char *name, bool keep_tabs,
              void (*progress)(const char *));

/* Whether a VMM, with "kvm" or "tcg", can boot this golden's kernel here. */
int bake_probe(const struct golden *golden, const char *vmm, const char *accel);

/* Whether a trial clone of this golden has any of its memory in mappings of 2 MiB. */
int bake_probe_mappings(struct golden *golden);
