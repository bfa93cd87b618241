/* A request's URL, as the browser is given it. */
#pragma once

#include "secret/secrets.h"
#include "tab/local.h"

/* Zeroed, it is empty. */
struct address {
    char *url;
    struct secret auth; /* the user and password that were in it, or zeroed */
    struct local local;
};

int address_read(struct address *address, const char *url, const struct secrets *secrets);
void address_free(struct address *address);
