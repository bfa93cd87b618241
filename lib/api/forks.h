/*
 * The routes that make, list and delete forks. Besides "owner", their orders have "lease" and
 * "most_forks", and "golden": the server's own, which no request may replace or delete.
 *
 * An owner's forks are the goldens that golden/owner.h gives it. The operator's are all forks.
 */
#pragma once

#include "api/client.h"

void forks_serve(struct client *client, enum route route);
