/* Which URLs a rule is about. */
#pragma once

#include <stdbool.h>

/* Whether `pattern`, in which * stands for any text, occurs in `url`, in any case of letters. */
bool pattern_matches(const char *pattern, const char *url);

/*
 * Whether it is the whole of `url`, of that without its scheme, or of its path. The query and the
 * fragment count only if the pattern has one: a login page often names the wanted page in its
 * query.
 */
bool pattern_fits(const char *pattern, const char *url);
