/* The uploads of files.h. */
#pragma once

#include "clone/clone.h"

bool lease_uploads_from_client(struct clone *clone, struct clone_client *client, const char *text);
