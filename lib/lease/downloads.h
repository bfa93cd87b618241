/* The downloads of files.h. */
#pragma once

#include "clone/clone.h"

/* As the members of a clone_filter. They keep their state in the clone's filter_state. */
bool lease_downloads_from_client(struct clone *clone, struct clone_client *client,
                                 const char *text);
bool lease_downloads_from_browser(struct clone *clone, const char *text);
cJSON *lease_downloads_describe(const struct clone *clone);
void lease_downloads_free(struct clone *clone);
