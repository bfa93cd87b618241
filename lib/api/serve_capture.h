/* One HTTP capture: it reads the body, takes a clone and answers. */
#pragma once

#include "api/client.h"

void serve_capture(struct client *client, enum route route);

/* The same for a picture of the tab that a lease shows, which is left as it is. */
void serve_lease_screenshot(struct client *client);
