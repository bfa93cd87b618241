/*
 * A golden as static files: a pack for each of its files, and index.json, which is
 * {"v":1, "manifest":{...}, "packs":{FILE: ENTRY...}} and with a checksum.
 */
#pragma once

#include "golden/golden.h"

int golden_export(const struct golden *golden, const char *folder, void (*progress)(const char *));

/* With a NULL `name` it keeps its own. Opens the result as `golden`. */
int golden_import(struct golden *golden, const char *url, const char *name, bool lazy,
                  void (*progress)(const char *));
