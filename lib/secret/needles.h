/*
 * What to look for in a page's text, for each secret. A password such as "admin", or a cookie such
 * as "dark", is also an ordinary word, and taking it out everywhere would mangle the page.
 */
#pragma once

#include "secret/secrets.h"

enum needle_place {
    NEEDLE_ANYWHERE,
    NEEDLE_OUTSIDE_PATHS, /* it may only be an id, and links may need it */
    NEEDLE_AS_VALUE,      /* only as the whole value of a key that may name a password */
};

/* Zeroed, it is empty. */
struct needles {
    struct needle {
        char *text;
        enum needle_place place;
        bool is_password; /* it stays out of results and HARs, even if the page shows it */
    } * each;
    size_t count;
    struct strings fields; /* the names of the fields that passwords were typed into */
};

#define AUTO_NEEDLES __attribute__((cleanup(needles_free)))

/* `state` is the part of a saved one that the browser was given. What `url` holds is no secret. */
struct needles needles_choose(const struct secrets *secrets, const cJSON *state, const char *url);
void needles_add_password(struct needles *needles, const char *password);

/* A copy without those that occur in `text`. With `keep_passwords`, passwords always stay. */
struct needles needles_not_in(const struct needles *needles, const char *text, bool keep_passwords);

/* Whether a value under this key may be a password or a token. */
bool needles_suspect_key(const struct needles *needles, const char *key);

void needles_free(struct needles *needles);
