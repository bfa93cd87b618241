#include "net/dns.h"

#include "net/packet.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <resolv.h>

enum { HEAD_BYTES = 12, LABEL_MAX = 63, TYPE_A = 1, NO_SUCH_NAME = 3 };

/* Reads the question's name. Returns the offset after it, or 0. */
static size_t read_name(const unsigned char *query, size_t length, char name[DNS_NAME_MAX + 2])
{
    size_t at = HEAD_BYTES, used = 0;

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
    static const unsigned char record[] = {0xc0, HEAD_BYTES, 0, TYPE_A, 0, 1, 0, 0, 14, 16, 0, 4};
    char name[DNS_NAME_MAX + 2];

    if (length < HEAD_BYTES || query[2] & 0xf8 || query[4] || query[5] != 1)
        return;
    size_t end = read_name(query, length, name);
    if (!end || end + 4 > length)
        return;
    uint32_t address = htonl(lookup(name, context));
    bool answered = address && !query[end] && query[end + 1] == TYPE_A;
    unsigned char header[HEAD_BYTES] = {
        query[0], query[1], 0x80 | (query[2] & 1), 0x80 | (address ? 0 : NO_SUCH_NAME), 0, 1,
        0,        answered};

    buf_add(reply, header, sizeof header);
    buf_add(reply, query + HEAD_BYTES, end + 4 - HEAD_BYTES);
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

static void read_answers(const unsigned char *at, const unsigned char *end, int count,
                         struct strings *addresses)
{
    for (int name;
         count-- && (name = dn_skipname(at, end)) > 0 && end - at >= name + NS_RRFIXEDSZ;) {
        int type = packet_u16(at + name), size = packet_u16(at + name + NS_RRFIXEDSZ - 2);
        char text[INET6_ADDRSTRLEN];

        at += name + NS_RRFIXEDSZ;
        if (end - at < size)
            return;
        if ((type == ns_t_a && size == NS_INADDRSZ) || (type == ns_t_aaaa && size == NS_IN6ADDRSZ))
            strings_add(addresses, xstrdup(inet_ntop(type == ns_t_a ? AF_INET : AF_INET6, at, text,
                                                     sizeof text)));
        at += size;
    }
}

char *dns_read(const unsigned char *message, size_t length, struct strings *addresses)
{
    const unsigned char *end = message + length;
    char name[NS_MAXDNAME];

    if (length <= HEAD_BYTES || packet_u16(message + 4) != 1)
        return NULL;
    const unsigned char *question = message + HEAD_BYTES;
    int size = dn_expand(message, end, question, name, sizeof name);
    if (size < 0 || end - question < size + NS_QFIXEDSZ)
        return NULL;
    read_answers(question + size + NS_QFIXEDSZ, end, packet_u16(message + 6), addresses);
    return xstrdup(name);
}
