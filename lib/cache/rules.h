/* What RFC 9111 lets a shared cache keep, and for how long. Headers are an object of strings. */
#pragma once

#include "base/json.h"

/* By its name in any case of letters; or NULL. */
const char *cache_header(const cJSON *headers, const char *name);

/* Of a response with the status 200. Times are seconds since 1970. */
bool cache_may_keep(const cJSON *headers, double asked_at);
double cache_fresh_until(const cJSON *headers, double asked_at);

/* Whether a request with these headers is an ordinary one, which a cache may answer and learn from.
 */
bool cache_may_serve(const cJSON *request);

/* Whether a request with this method may change what its URL gives. */
bool cache_is_changed_by(const char *method);

/*
 * The request's values for the response's Vary, which the caller owns. Its Origin always counts,
 * since a file that may be fetched with CORS may be refused without. Accept and Accept-Language
 * are left out: the browser does not always report them, and the type of file and the scope decide
 * them.
 */
cJSON *cache_variant(const cJSON *headers, const cJSON *request);

/* Lays a response's headers over an entry's, but for those that describe one transfer of its body.
 */
void cache_merge_headers(cJSON *stored, const cJSON *received);
