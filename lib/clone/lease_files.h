/*
 * A lease's downloads and uploads. CDP names files by paths, and clients take those to be their own
 * host's. So the keeper edits the few messages that have one, and copies the files.
 *
 * A download is saved in the guest, under its id. The event that says it is complete is held until
 * the file is in the folder that the client named, and says "canceled" if it cannot be put there.
 * An upload's command is held until its files are in the guest, and is refused if one cannot be.
 */
#pragma once

#include "base/json.h"

struct clone;

/* Zeroed, it has seen none. */
struct lease_files {
    cJSON *folders;        /* those that clients have named; the guest's have the same numbers */
    cJSON *downloads;      /* by id */
    size_t bytes;          /* promised to the host so far */
    bool has_guest_folder; /* a client has named one of CDP_GUEST_DOWNLOADS */
    int uploads;
};

/* Each returns whether it has taken the message, which is then not to be passed on. */
bool lease_downloads_from_client(struct clone *clone, const char *text);
bool lease_downloads_from_browser(struct clone *clone, const char *text);
bool lease_uploads_from_client(struct clone *clone, const char *text);

/* An array, which the caller owns. */
cJSON *lease_downloads_describe(const struct lease_files *files);
