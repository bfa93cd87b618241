#include "net/nat64.h"

#include "base/text.h"
#include "net/host_view.h"

#include <arpa/inet.h>
#include <netdb.h>

/* An IPv4 address that reaches this byte of the IPv6 one skips it. */
enum { RESERVED_BYTE = 8 };

static int place_of(int prefix_length, int byte)
{
    int start = prefix_length / 8;
    return start + byte + (start <= RESERVED_BYTE && start + byte >= RESERVED_BYTE);
}

struct destination nat64_embed(const struct destination *prefix, const struct destination *v4)
{
    struct destination embedded = {.v6 = true, .length = prefix->length, .port = v4->port};
    unsigned char outer[16], inner[4];

    inet_pton(AF_INET6, prefix->address, outer);
    inet_pton(AF_INET, v4->address, inner);
    for (int byte = 0; byte * 8 < v4->length; byte++) {
        outer[place_of(prefix->length, byte)] = inner[byte];
        embedded.length = place_of(prefix->length, byte) * 8 + MIN(v4->length - byte * 8, 8);
    }
    inet_ntop(AF_INET6, outer, embedded.address, sizeof embedded.address);
    return embedded;
}

char *nat64_prefix_in(const struct in6_addr *address)
{
    static const int lengths[] = {96, 64, 56, 48, 40, 32};
    char text[INET6_ADDRSTRLEN];

    for (size_t i = 0; i < COUNT(lengths); i++) {
        struct in6_addr prefix = {0};
        unsigned char inner[4];
        for (int byte = 0; byte < 4; byte++)
            inner[byte] = address->s6_addr[place_of(lengths[i], byte)];
        if (memcmp(inner, (unsigned char[]){192, 0, 0, 170}, sizeof inner) != 0)
            continue;
        memcpy(&prefix, address, (size_t)lengths[i] / 8);
        return xformat("%s/%d", inet_ntop(AF_INET6, &prefix, text, sizeof text), lengths[i]);
    }
    return NULL;
}

/* The lookup delays the first request, so it is made only on a host that has nothing but IPv6. */
struct strings nat64_find_prefixes(void)
{
    struct addrinfo wanted = {.ai_family = AF_INET6, .ai_socktype = SOCK_STREAM}, *found;
    struct strings prefixes = {0};

    strings_add(&prefixes, xstrdup("64:ff9b::/96"));
    if (host_reaches_internet(AF_INET) || !host_reaches_internet(AF_INET6) ||
        getaddrinfo("ipv4only.arpa.", NULL, &wanted, &found) != 0)
        return prefixes;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        AUTO_FREE char *prefix =
            nat64_prefix_in(&((struct sockaddr_in6 *)each->ai_addr)->sin6_addr);
        if (prefix && !strings_have(&prefixes, prefix))
            strings_add(&prefixes, TAKE(prefix));
    }
    freeaddrinfo(found);
    return prefixes;
}
