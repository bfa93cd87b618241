#include "net/dns.h"

#include <arpa/inet.h>
#include <ctype.h>

enum { HEADER = 12, LABEL_MAX = 63, TYPE_A = 1, NO_SUCH_NAME = 3 };

/* Reads the question's name. Returns the offset after it, or 0. */
static size_t read_name(const unsigned char *query, size_t length, char name[DNS_NAME_MAX + 2])
{
    size_t at = HEADER, used = 0;

    for (; at < length && query[at]; at += query[at] + 1U) {
        size_t label = query[at];
        if (label > LABEL_MAX || at + label >= length || used + label > DNS_NAME_MAX)
            return 0;
        for (size_t i = 1; i <= label; i++) {
            if (!isalnum(query[at + i]) && query[at + i] != '-' && query[at + i] != '_')
                return 0;
            name[used++] = (char)tolower(query[at + i]);
        }
        name[used++] = '.';
    }
    name[used ? used - 1 : 0] = '\0';
    return at < length ? at + 1 : 0;
}

void dns_reply(const unsigned char *query, size_t length, dns_lookup *lookup, void *context,
               struct buf *reply)
{
    /* A pointer to the question's name, type A, class IN, an hour to live, four bytes. */
    static const unsigned char record[] = {0xc0, HEADER, 0, TYPE_A, 0, 1, 0, 0, 14, 16, 0, 4};
    char name[DNS_NAME_MAX + 2];

    if (length < HEADER || query[2] & 0xf8 || query[4] || query[5] != 1)
        return;
    size_t end = read_name(query, length, name);
    if (!end || end + 4 > length)
        return;
    uint32_t address = htonl(lookup(name, context));
    bool answered = address && !query[end] && query[end + 1] == TYPE_A;
    unsigned char header[HEADER] = {
        query[0], query[1], 0x80 | (query[2] & 1), 0x80 | (address ? 0 : NO_SUCH_NAME), 0, 1,
        0,        answered};

    buf_add(reply, header, sizeof header);
    buf_add(reply, query + HEADER, end + 4 - HEADER);
    if (answered) {
        buf_add(reply, record, sizeof record);
        buf_add(reply, &address, sizeof address);
    }
}

void dns_serve(int fd, dns_lookup *lookup, void *context)
{
    unsigned char query[DNS_PACKET_MAX];
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    ssize_t got = recvfrom(fd, query, sizeof query, 0, (struct sockaddr *)&peer, &size);
    AUTO_BUF struct buf reply = {0};

    if (got > 0)
        dns_reply(query, (size_t)got, lookup, context, &reply);
    if (reply.length)
        sendto(fd, reply.data, reply.length, 0, (struct sockaddr *)&peer, size);
}
