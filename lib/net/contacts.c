#include "net/contacts.h"

#include "base/text.h"
#include "net/dns.h"
#include "net/guest.h"
#include "net/refusal.h"

#include <netinet/icmp6.h>

enum { DNS_PORT = 53, MLD_REPORT = 143 };

struct contact {
    char address[INET6_ADDRSTRLEN];
    int protocol, port;
    bool passed, refused;
};

struct lookup {
    char *name;
    struct strings addresses;
    bool heard; /* the resolver answered, if only to say no */
};

static struct contact *find(const struct contacts *contacts, const char *address, int protocol,
                            int port)
{
    for (size_t i = contacts->count; i--;) {
        struct contact *each = &contacts->each[i];
        if (each->port == port && each->protocol == protocol && !strcmp(each->address, address))
            return each;
    }
    return NULL;
}

static struct contact *find_target(const struct contacts *contacts, const struct packet *packet)
{
    return find(contacts, packet->to, packet->protocol, packet->to_port);
}

static void add(struct contacts *contacts, const struct packet *packet)
{
    if (find_target(contacts, packet))
        return;
    if (contacts->count == CONTACTS_MAX) {
        contacts->cut = true;
        return;
    }
    contacts->each = xrealloc(contacts->each, (contacts->count + 1) * sizeof *contacts->each);
    struct contact *contact = &contacts->each[contacts->count++];
    *contact = (struct contact){.protocol = packet->protocol, .port = packet->to_port};
    memcpy(contact->address, packet->to, sizeof contact->address);
}

static struct lookup *lookup_of(struct contacts *contacts, const char *name)
{
    for (size_t i = contacts->lookup_count; i--;)
        if (!strcasecmp(contacts->lookups[i].name, name))
            return &contacts->lookups[i];
    if (contacts->lookup_count == CONTACTS_NAMES_MAX) {
        contacts->cut = true;
        return NULL;
    }
    contacts->lookups =
        xrealloc(contacts->lookups, (contacts->lookup_count + 1) * sizeof *contacts->lookups);
    contacts->lookups[contacts->lookup_count] = (struct lookup){xstrdup(name)};
    return &contacts->lookups[contacts->lookup_count++];
}

/* Returns whether the packet holds one whole message with one question. */
static bool note_dns(struct contacts *contacts, const struct packet *packet, bool from_resolver)
{
    size_t prefix = packet->protocol == IPPROTO_TCP ? 2 : 0;
    AUTO_STRINGS struct strings addresses = {0};

    if (prefix && (packet->length < 2 || (size_t)packet_u16(packet->payload) != packet->length - 2))
        return false;
    AUTO_FREE char *name = dns_read(packet->payload + prefix, packet->length - prefix, &addresses);
    struct lookup *lookup = name ? lookup_of(contacts, name) : NULL;
    if (!lookup || !from_resolver)
        return name;
    lookup->heard = true;
    STRINGS_EACH (address, addresses) {
        if (strings_have(&lookup->addresses, address))
            continue;
        contacts->cut |= lookup->addresses.count == CONTACTS_ADDRESSES_MAX;
        if (lookup->addresses.count < CONTACTS_ADDRESSES_MAX)
            strings_add(&lookup->addresses, xstrdup(address));
    }
    return true;
}

static bool is_resolver(const char *address, int port)
{
    return port == DNS_PORT && (!strcmp(address, GUEST_DNS_FIRST) ||
                                !strcmp(address, GUEST_DNS_SECOND) || !strcmp(address, GUEST_DNS6));
}

/* What any IPv6 host says to its own link, and no further. */
static bool is_link_chatter(const struct packet *packet)
{
    int type = packet->protocol == IPPROTO_ICMPV6 && packet->length ? packet->payload[0] : 0;

    return starts_with(packet->to, "ff02::") &&
           (type == MLD_REPORT || (type >= MLD_LISTENER_QUERY && type <= ND_NEIGHBOR_ADVERT));
}

/* A DNS query is listed by the name asked for. One that cannot be parsed counts as a contact. */
static void see_sent(struct contacts *contacts, const struct packet *packet)
{
    if (is_resolver(packet->to, packet->to_port) &&
        (!packet->length || note_dns(contacts, packet, false)))
        return;
    if (!is_link_chatter(packet))
        add(contacts, packet);
}

/* A proxy's relay and a replay server are not behind the uplink, so only their answers show. */
static void see_received(struct contacts *contacts, const struct packet *packet)
{
    struct packet tried;
    bool refusal = refusal_parse(packet, &tried);
    struct contact *contact =
        refusal ? find_target(contacts, &tried)
                : find(contacts, packet->from, packet->protocol, packet->from_port);

    if (is_resolver(packet->from, packet->from_port))
        note_dns(contacts, packet, true);
    if (contact) {
        contact->refused |= refusal;
        contact->passed |= !refusal && packet->from_port >= 0;
    }
}

void contacts_see(struct contacts *contacts, enum packet_way way, const struct packet *packet)
{
    struct contact *contact = way == PACKET_TO_UPLINK ? find_target(contacts, packet) : NULL;

    if (way == PACKET_FROM_GUEST)
        see_sent(contacts, packet);
    else if (way == PACKET_TO_GUEST)
        see_received(contacts, packet);
    else if (contact)
        contact->passed = true;
}

static char *protocol_name(int protocol)
{
    if (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP)
        return xstrdup(protocol == IPPROTO_TCP ? "tcp" : "udp");
    return protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6 ? xstrdup("icmp")
                                                                  : xformat("ip-%d", protocol);
}

/* Marks, in `used`, the lookups that led to it. */
static cJSON *describe(const struct contacts *contacts, const struct contact *contact, bool *used)
{
    AUTO_FREE char *protocol = protocol_name(contact->protocol);
    cJSON *entry = json_make("{'address':%s,'port':null,'protocol':%s,'names':[],'allowed':%b}",
                             contact->address, protocol, contact->passed && !contact->refused);

    if (contact->port >= 0)
        json_set_number(entry, "port", contact->port);
    for (size_t i = 0; i < contacts->lookup_count; i++) {
        if (!strings_have(&contacts->lookups[i].addresses, contact->address))
            continue;
        json_append(entry, "names", cJSON_CreateString(contacts->lookups[i].name));
        used[i] = true;
        if (contacts->proxied)
            json_set(entry, "address", cJSON_CreateNull());
    }
    return entry;
}

cJSON *contacts_describe(const struct contacts *contacts)
{
    bool used[CONTACTS_NAMES_MAX] = {0};
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; i < contacts->count; i++)
        cJSON_AddItemToArray(list, describe(contacts, &contacts->each[i], used));
    for (size_t i = 0; i < contacts->lookup_count; i++) {
        const struct lookup *lookup = &contacts->lookups[i];
        if (!used[i])
            cJSON_AddItemToArray(
                list, json_make("{'address':null,'port':null,'protocol':'dns','names':[%s],"
                                "'allowed':%b,'resolved':%b}",
                                lookup->name, lookup->heard,
                                lookup->addresses.count && !contacts->proxied));
    }
    return list;
}

void contacts_free(struct contacts *contacts)
{
    while (contacts->lookup_count) {
        free(contacts->lookups[--contacts->lookup_count].name);
        strings_free(&contacts->lookups[contacts->lookup_count].addresses);
    }
    free(contacts->lookups);
    free(contacts->each);
    *contacts = (struct contacts){0};
}
