/* A capture's answer, in its dialect. */
#pragma once

#include "api/capture_request.h"
#include "api/client.h"
#include "shot/shot.h"

/* `found` is from in_page.h, and `error` is a descriptor's. */
void reply_with_capture(const struct capture_request *asked, const struct shot *shot,
                        const cJSON *found, struct client *client);
void reply_with_error(const struct capture_request *asked, const cJSON *error,
                      struct client *client);
