/* How Chromium is run in the guest. */
#pragma once

#include "base/file.h"
#include "base/json.h"

/* Adds "package" and, unless that is "none", "argv" to a manifest's "browser". */
void browser_describe(cJSON *browser, const cJSON *settings);

/* Whether an open tab can be left with no renderer at all. */
bool browser_can_stand_by(const char *package);

/* The files that the guest should have in its cache at the snapshot, most needed first. */
struct strings browser_files(const char *package);
