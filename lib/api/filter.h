/* What a capture's body says of the page's requests: which to refuse, and which to answer. */
#pragma once

#include "tab/settings.h"

enum { FILTER_ALLOWED, FILTER_REJECTED, FILTER_ANSWERED, FILTER_LISTS };

/* Zeroed, it is empty. */
struct filter {
    const cJSON *body;
    struct patterns {
        void **each;
        size_t count;
    } patterns[FILTER_LISTS];
};

/* Whether an array of strings, which may be NULL, has this one in any case of letters. */
bool list_has(const cJSON *list, const char *word);

/* `body` has passed the schema, and must last. A bad pattern is ERROR_INPUT. */
int filter_open(struct filter *filter, const cJSON *body);
void filter_close(struct filter *filter);

/* Whether it must see every request. */
bool filter_is_choosy(const struct filter *filter);

/* Whether it treats the kinds of request that scripts make differently. */
bool filter_needs_types(const struct filter *filter);

/* For a request_filter whose context is the filter. */
enum request_verdict filter_decide(void *context, const char *url, const char *type, bool first,
                                   struct request_answer *answer);
