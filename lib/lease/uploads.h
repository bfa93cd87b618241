/* The uploads of files.h. */
#pragma once

#include "clone/clone.h"

bool lease_uploads_from_client(struct clone *clone, const char *text);
