/*
 * A lease's downloads and uploads. CDP names files by paths, and clients take those to be their own
 * host's. So the keeper edits the few messages that have one, and copies the files.
 *
 * A download is saved in the guest, under its id. The event that says it is complete is held until
 * the file is in the folder that the client named, and says "canceled" if it cannot be put there.
 * An upload's command is held until its files are in the guest, and is refused if one cannot be.
 */
#pragma once

#include "clone/settings.h"

extern const struct clone_filter lease_files_filter;
