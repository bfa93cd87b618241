/* Baking a golden: image, boot, warm-up, snapshot, and trial clones. */
#pragma once

#include "base/options.h"
#include "golden/golden.h"

/* The options that a manifest records: those that shape the image, and the rest. */
extern const struct option_spec image_options[], bake_options[];

/* Recorded options, or NULL, with those given over them and defaults under; the caller owns it. */
cJSON *bake_settings(const cJSON *recorded, const cJSON *given);

/* 1, with the reason in the last error's message, if `golden` should be rebuilt; else 0 or -1. */
int bake_is_stale(const struct golden *golden, const cJSON *settings);

/* Builds and publishes it, and leaves it open. */
int bake(struct golden *golden, const char *name, const cJSON *settings,
         void (*progress)(const char *));

/* Likewise, from the live clone `id`. */
int bake_fork(struct golden *golden, const char *id, const char *name, bool keep_tabs,
              void (*progress)(const char *));

/* Whether a VMM, with "kvm" or "tcg", can boot this golden's kernel here. */
int bake_probe(const struct golden *golden, const char *vmm, const char *accel);
