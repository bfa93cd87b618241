/* A destination as users write it: ADDR[/LEN][:PORT], with an IPv6 ADDR in brackets if it needs
 * them. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

struct destination {
    bool v6;
    char address[INET6_ADDRSTRLEN]; /* canonical, with the bits past `length` cleared */
    int length;
    int port; /* 0 for any */
};

/* Fails with ERROR_USAGE. */
int destination_parse(const char *text, struct destination *destination);

bool destination_is_single(const struct destination *destination);
