/* A record's figures and verdict, as `fc-reqbench analyze` prints them. */
#pragma once

#include "base/file.h"
#include "bench/stats.h"

enum { ANALYSIS_VERSION = 1 };

/* The caller owns what these return. */
cJSON *analysis_make(const cJSON *record);

/*
 * Of the record in one folder; or, of kind "set", of those in several or in one's subfolders.
 * Each record is added to the array `records`, unless that is NULL.
 */
cJSON *analysis_of_folders(const struct strings *folders, cJSON *records);

/* The number at `path` in each of `lines` that is no warm-up, succeeded, and agrees with `like`. */
struct sample analysis_sample(const cJSON *lines, const cJSON *like, const char *path);
