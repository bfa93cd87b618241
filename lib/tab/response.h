/* What the browser says of the server behind a response, which is CDP's Network.Response. */
#pragma once

#include "base/json.h"

/* A result's "server", which the caller owns, but for the fingerprint; NULL if there was none. */
cJSON *response_server(const cJSON *response);

/* Adds the same to a HAR's entry, under the names that Playwright and Chrome use. */
void response_add_to_entry(const cJSON *response, cJSON *entry);

/* The seconds, up to an hour, that a 429 or a 503 with these headers asks us to wait; or 0. */
double response_retry_after(int status, const cJSON *headers);

/* Seconds since 1970 as ISO 8601 text, which the caller owns. */
cJSON *response_time(double seconds, bool with_ms);
