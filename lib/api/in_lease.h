/* The routes of a live lease that must wait for its guest: commands, files, downloads and tabs. */
#pragma once

#include "api/client.h"

void in_lease_serve(struct client *client, enum route route);
