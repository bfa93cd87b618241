/*
 * Those who share the lease server: the operator, who has $FCVM_TOKEN and may see everything, and
 * each name of --tokens, which sees only what it owns. An account outlasts its line in the file, so
 * a pointer to one is always good.
 */
#pragma once

#include "lease/figures.h"
#include "lease/tokens.h"

struct account {
    struct grant grant; /* the operator's has no name; one that cannot be used has no token */
    struct figures figures;
    size_t kept;             /* of its leases, queued or not, those that outlast connections */
    unsigned long last_turn; /* see queue.c */
    struct account *next;
};

struct accounts {
    struct account first; /* the operator's */
    const char *file;     /* of --tokens, or NULL */
    size_t names;         /* in that file */
};

/* Takes over the operator's `token`, which may be NULL, and reads `file`, which must last. */
int accounts_open(struct accounts *accounts, char *token, const char *file);

/* Reads the file again. If that fails, nothing has changed. */
int accounts_reload(struct accounts *accounts);

/* NULL if it is nobody's. */
struct account *accounts_with_token(struct accounts *accounts, const char *token);

/* The operator's for NULL. A name that is not in the file gets a withdrawn one. */
struct account *accounts_named(struct accounts *accounts, const char *name);

bool account_is_withdrawn(const struct account *account);

/* The one rule of who may see what. */
bool account_sees(const struct account *caller, const struct account *owner);

/* Its leases that are starting or live; and whether `count` of them is as many as it may have. */
size_t account_held(const struct account *account);
bool account_is_filled_by(const struct account *account, size_t count);

/*
 * The stored name, which the caller frees, of the golden that it means by `asked`, or by NULL for
 * the server's `usual` one. The error is the same for one that is missing and one that is
 * another's.
 */
char *account_choose_golden(const struct account *account, const char *asked, const char *usual);
