/* One HTTP capture: it reads the body, takes a clone and answers. */
#pragma once

#include "api/client.h"

void serve_capture(struct client *client, enum route route);
