/* The file of --tokens: lines of NAME TOKEN [KEY=VALUE...]. See fc-clone(1). */
#pragma once

#include "base/strings.h"

enum { TOKENS_MAX = 1000, TOKEN_LENGTH_MIN = 16, NO_LIMIT = -1 };

/* What one line allows. */
struct grant {
    char *name, *token;
    int most_leases, most_forks; /* or NO_LIMIT */
    struct strings goldens;      /* empty if it has no list */
};

/* Zeroed, it is empty. */
struct grants {
    struct grant *item;
    size_t count;
};

#define AUTO_GRANTS __attribute__((cleanup(grants_free)))

/* An error gives the line's number and quotes nothing, since any word might be a token. */
int tokens_load(const char *path, struct grants *into);

void grant_free(struct grant *grant);
void grants_free(struct grants *grants);
