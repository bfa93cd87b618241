/*
 * Headers, passwords and cookies among the options, and the origins that each may go to. No message
 * here quotes one.
 *
 * Those of the command line are shared by all its requests, so they belong to the origins that it
 * names, or else to that of its first request. A request's own belong to that request.
 */
#pragma once

#include "base/json.h"

enum secret_kind { SECRET_HEADER, SECRET_COOKIE, SECRET_AUTH, SECRET_TYPED };

struct secret {
    enum secret_kind kind;
    char *name, *value; /* for SECRET_AUTH, the user and the password */
    bool is_own;
};

/* As they were typed. */
struct secret_options {
    struct strings headers, header_files, cookies, cookie_files, origins, typed;
    char *auth, *auth_file;
};

/* Zeroed, it is empty. */
struct secrets {
    struct secret *each;
    size_t count;
    struct strings origins, own_origins; /* of --secret-origin */
    bool for_every_request;              /* that was "*" */
    bool for_whole_site;                 /* the page's origin stands for all of its site */
    cJSON *saved;                        /* from the files of --cookies; see cookies.h; or NULL */
};

void secrets_free(struct secrets *secrets);

/* Checks and empties `given`, and reads the files that it names. Fails with ERROR_USAGE. */
int secrets_load(struct secrets *secrets, struct secret_options *given, bool are_own);

/* `header` is NAME: VALUE. */
int secrets_add_header(struct secrets *secrets, const char *header, bool is_own);
void secrets_add(struct secrets *secrets, enum secret_kind kind, const char *name,
                 const char *value, bool is_own);

/* The last of that kind, and of that name unless it is NULL; or NULL. */
const struct secret *secrets_find(const struct secrets *secrets, enum secret_kind kind,
                                  const char *name);

/* Whether the command line has secrets, and leaves their origin to the first request. */
bool secrets_follow_first_request(const struct secrets *secrets);

/* The origins that a secret is for, given that of its request, which may be NULL. */
struct strings secret_origins(const struct secrets *secrets, const struct secret *secret,
                              const char *home);
bool secret_may_go(const struct secrets *secrets, const struct secret *secret, const char *home,
                   const char *url);
