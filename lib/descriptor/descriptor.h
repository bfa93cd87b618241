/* A descriptor: the JSON object that stands for one request. See fcvm-descriptor(5). */
#pragma once

#include "base/json.h"

enum { DESCRIPTOR_VERSION = 1 };

/*
 * The URL, which the caller frees, that the user typed; or NULL, with ERROR_INPUT. Besides what a
 * list may hold, it takes about:blank, data: and paths, which become file: URLs.
 */
char *descriptor_any_url(const char *text);

bool descriptor_is_local(const cJSON *request);

/* Records this thread's last error in it. */
void descriptor_fail(cJSON *request, const char *stage);

/* If its error lacks "evidence", adds that from "shot", or else as empty lists. */
void descriptor_ensure_evidence(cJSON *request);

/* The seconds for which a result's server asked to be left alone, or 0. */
double descriptor_retry_after(const cJSON *result);

/* Whether a result's page was cut short by its deadline, or its server said to come back later. */
bool descriptor_is_unfinished(const cJSON *result);

/* Removes what the last stage added to it, other than an error and times. */
void descriptor_forget_result(cJSON *request);

/* Adds the time since *since to timing.NAME and to timing.total_ms, and moves *since to now. */
void descriptor_time(cJSON *request, const char *name, double *since);

/* A copy of text that failed to be a URL, without anything that may be a password. */
char *descriptor_quote(const char *text);

/* Removes the passwords, cookies and header values that were given as input. */
void descriptor_redact(cJSON *request);

/* Call it before descriptor_redact(): adds a tag for the request's secrets. See secret_tag.h. */
void descriptor_tag_secrets(cJSON *request);

/* Whether it has such a tag, and none of the secrets: it is a result that has come back. */
bool descriptor_lost_secrets(const cJSON *request);

/*
 * What makes two requests the same one, as text that the caller frees: the URL and the request's
 * own options, with their tag for secrets. A request and its result have the same identity.
 */
char *descriptor_identity(const cJSON *request);
