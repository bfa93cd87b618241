/*
 * The parsers of bytes from a guest, each with the properties that must hold of any input. A broken
 * property aborts. libFuzzer runs these under `make fuzz`, and t/unit/parsers.c on seeded
 * mutations.
 */
#pragma once

#include "agent/channel.h"
#include "base/http.h"
#include "base/http_request.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/cdp_session.h"
#include "net/contacts.h"
#include "net/dns.h"
#include "net/proxy.h"
#include "net/refusal.h"
#include "shot/shot.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define SEED(bytes) bytes, sizeof(bytes) - 1

/* Cut anywhere, a stream gives the same frames. */
static void read_frames(const char *bytes, size_t length, size_t step, struct buf *record)
{
    struct channel channel = {.fd = -1};
    struct frame frame;
    int taken = 0;

    for (size_t at = 0; at < length && taken == 0; at += step) {
        buf_add(&channel.in, bytes + at, MIN(step, length - at));
        while ((taken = channel_take(&channel, &frame)) > 0) {
            AUTO_STRINGS struct strings strings = frame_unpack(frame.payload, frame.length);
            REQUIRE(frame.length <= FRAME_PAYLOAD_MAX && strings.count <= frame.length);
            frame_add(record, frame.type, frame.stream, frame.payload, frame.length);
        }
    }
    buf_add(record, channel.cdp.data, channel.cdp.length);
    channel_close(&channel);
}

static void fuzz_agent(const char *bytes, size_t length)
{
    AUTO_BUF struct buf whole = {0}, pieces = {0};

    read_frames(bytes, length, length, &whole);
    read_frames(bytes, length, 3, &pieces);
    REQUIRE(whole.length == pieces.length && !memcmp(whole.data, pieces.data, whole.length));
}

/* A guest's request to the proxy relay, and a VMM's or a client's head. */
static void fuzz_http(const char *bytes, size_t length)
{
    struct url proxy = {"http", "me", "secret", "proxy", "", ""};
    AUTO_BUF struct buf in = {0};
    AUTO_FREE char *head = NULL;
    size_t body;

    buf_add(&in, bytes, length);
    if (http_take_head(&in, &head) <= 0)
        return;
    AUTO_FREE char *value = http_header(head, "Host");
    AUTO_HTTP_REQUEST struct http_request request = {0};
    const char *key = http_request_parse(&request, head) < 0
                          ? NULL
                          : http_request_header(&request, "Sec-WebSocket-Key");
    AUTO_FREE char *acceptance = websocket_acceptance(key, "proof");
    AUTO_FREE char *rewritten = proxy_rewrite(&proxy, head, "a.test", 80, &body);
    REQUIRE(strlen(head) + in.length == length && http_status(head) < 1000);
    REQUIRE(!value || !strpbrk(value, "\r\n"));
    STRINGS_EACH (each, request.values)
        REQUIRE(!strpbrk(each, "\r\n"));
    REQUIRE(!acceptance || strlen(strstr(acceptance, "\r\n\r\n")) == 4);
    REQUIRE(!rewritten || (starts_with(strchr(rewritten, ' '), " http://a.test/") &&
                           strlen(strstr(rewritten, "\r\n\r\n")) == 4));
}

static void fuzz_websocket(const char *bytes, size_t length)
{
    for (int client = 0; client < 2; client++) {
        struct websocket socket = {0};
        websocket_begin(&socket, -1, client);
        buf_add(&socket.in, bytes, length);
        websocket_decode(&socket);
        REQUIRE(socket.inbox.length <= length);
        REQUIRE(!socket.inbox.length || !socket.inbox.data[socket.inbox.length - 1]);
        websocket_close(&socket);
    }
}

static void discard(void *context, const char *text, size_t length)
{
    (void)context;
    REQUIRE(utf8_valid(text, length));
}

static int run_dry(void *context, double deadline)
{
    (void)context, (void)deadline;
    return fail(ERROR_LOST, "the input is over");
}

/* The input is all that a browser says while a page is loaded and captured. */
static void fuzz_cdp(const char *bytes, size_t length)
{
    AUTO_JSON cJSON *json = json_parse(bytes, strnlen(bytes, length));
    AUTO_FREE char *printed = json_print(json);
    AUTO_BUF struct buf inbox = {0};
    AUTO_CDP struct cdp cdp;

    REQUIRE(utf8_valid(printed, strlen(printed)));
    buf_add(&inbox, bytes, length);
    cdp_open(&cdp, (struct cdp_wire){discard, run_dry, &inbox, NULL});
    cdp.last_id = 0;
    AUTO_JSON cJSON *request = json_make("{'url':'http://a.test/'}");
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    AUTO_SHOT struct shot shot = {&cdp, request, &settings, .target = "T",
                                  .deadline = deadline_in(60)};
    shot_take(&shot);
}

static void hear_whole(void *context, const char *text, size_t length)
{
    (void)context;
    REQUIRE(strlen(text) == length);
}

/* The input is all that a browser says to a keeper that opens a session for a client. */
static void fuzz_handshake(const char *bytes, size_t length)
{
    for (int for_page = 0; for_page < 2; for_page++) {
        struct channel channel = {.fd = -1};
        struct session_hub hub;
        struct cdp_session session = {&hub, hear_whole, NULL, for_page ? xstrdup("") : NULL};

        session_hub_begin(&hub, &(struct root_session){&channel});
        cdp_session_from_client(&session, "{\"id\":1,\"method\":\"M\"}");
        for (size_t at = 0, size; at < length; at += size + 1) {
            AUTO_FREE char *text = xstrndup(bytes + at, length - at);
            struct cdp_message message = cdp_message_read(text, size = strlen(text));
            if (!cdp_session_from_browser(&session, &message))
                session_hub_hear(&hub, &message);
            cdp_session_begin(&session);
            REQUIRE(message.length <= size);
        }
        REQUIRE(hub.last_id >= -6 && channel.out.length < 4 * KIB);
        cdp_session_end(&session);
        REQUIRE(!session.tree.count);
        channel_close(&channel);
    }
}

static uint32_t check_name(const char *name, void *unused)
{
    (void)unused;
    REQUIRE(strlen(name) <= DNS_NAME_MAX &&
            !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")]);
    return 1;
}

/* DNS queries, and the packets that refusals quote. */
static void fuzz_packets(const char *bytes, size_t length)
{
    AUTO_STRINGS struct strings refused = {0};
    struct packet packet;
    AUTO_BUF struct buf reply = {0};

    dns_reply((const unsigned char *)bytes, length, check_name, NULL, &reply);
    REQUIRE(reply.length <= length + 16);
    if (packet_parse((const unsigned char *)bytes, length, &packet))
        refusals_note(&packet, &refused);
    STRINGS_EACH (text, refused)
        REQUIRE(!text[strspn(text, "0123456789abcdef.:[]")]);
}

/* The input is packets, each after a byte for its way and a byte for its length. */
static void fuzz_contacts(const char *bytes, size_t length)
{
    struct contacts contacts = {0};
    bool only_sent = true;
    const cJSON *each;

    for (size_t at = 0, size; at + 2 <= length; at += 2 + size) {
        enum packet_way way = (unsigned char)bytes[at] % 3;
        size = MIN((unsigned char)bytes[at + 1], length - at - 2);
        AUTO_FREE unsigned char *alone = memcpy(xrealloc(NULL, size ?: 1), bytes + at + 2, size);
        struct packet packet;
        only_sent &= way == PACKET_FROM_GUEST;
        if (packet_parse(alone, size, &packet))
            contacts_see(&contacts, way, &packet);
    }
    AUTO_JSON cJSON *list = contacts_describe(&contacts);
    cJSON_ArrayForEach (each, list) {
        const char *name = cJSON_GetStringValue(json_get(each, "names")->child);
        for (const char *at = name; at && *at; at++)
            REQUIRE(*at > ' ' && *at < 127);
        REQUIRE(!only_sent || (!json_true(each, "allowed") && !json_true(each, "resolved")));
    }
    contacts_free(&contacts);
}

#define EVENT(name, params)                                                                        \
    "{\"sessionId\":\"S\",\"method\":\"" name "\",\"params\":{" params "}}\0"
#define REPLY(id, result) "{\"id\":" #id ",\"result\":{" result "}}\0"
#define TO_HUB(id, result) "{\"id\":" #id ",\"result\":{" result "},\"sessionId\":\"H\"}\0"
#define OF_CHILD(deed)                                                                             \
    "{\"method\":\"Target." deed "Target\",\"params\":{\"sessionId\":\"C\"},\"sessionId\":\"S\"}"  \
    "\0"
#define DOCUMENT                                                                                   \
    "\"requestId\":\"L\",\"loaderId\":\"L\",\"frameId\":\"T\",\"type\":\"Document\","              \
    "\"timestamp\":1,"
#define ANY_RESULT                                                                                 \
    "\"frameId\":\"T\",\"executionContextId\":1,\"result\":{\"value\":\"\\ud800\\u0000\"},"        \
    "\"data\":\"/9j/4AAQ\""

#define IP4(protocol, from, to) "\x45\0\0\0\0\0\0\0\0" protocol "\0\0" from to
#define GUEST4 "\300\0\0\2"
#define RESOLVER4 "\300\0\0\4"
#define QUESTION(answers) "\0\0\0\0\0\1\0" answers "\0\0\0\0\1a\4test\0\0\1\0\1"

static const struct target {
    const char *name;
    void (*run)(const char *bytes, size_t length);
    const char *seed;
    size_t seed_length;
} targets[] = {
    {"agent", fuzz_agent, SEED("\6\0\0\0\3\0\0\0{}\0\15\0\1\0\4\0\0\0a\0bc\4\0\0\0\0\0\0\0")},
    {"http", fuzz_http,
     SEED("POST /a HTTP/1.1\r\nHost: a\r\nSec-WebSocket-Key: k\r\nContent-Length: 2\r\n\r\nhi")},
    {"websocket", fuzz_websocket,
     SEED("\x01\x82\1\2\3\4zz\x89\x80\0\0\0\0\x80\xfe\0\2\0\0\0\0{}\x88\x80\0\0\0\0")},
    {"cdp", fuzz_cdp,
     SEED(
         REPLY(1, "\"sessionId\":\"S\"") REPLY(2, "") REPLY(3, "") REPLY(4, "") REPLY(5, ANY_RESULT)
             EVENT("Network.requestWillBeSent", DOCUMENT "\"request\":{\"url\":\"http://a.test/\"}")
                 EVENT("Network.responseReceived",
                       DOCUMENT "\"response\":{\"status\":200}") REPLY(6, ANY_RESULT)
                     EVENT("Page.frameNavigated",
                           "\"frame\":{\"id\":\"T\",\"loaderId\":\"L\",\"url\":\"http://a.test/\"}")
                         EVENT("Network.loadingFailed",
                               "\"requestId\":\"R\",\"errorText\":\"net::ERR_FAILED\"")
                             EVENT("Fetch.requestPaused", "\"requestId\":\"P\"")
                                 EVENT("Page.loadEventFired", "\"timestamp\":2")
                                     REPLY(7, ANY_RESULT) REPLY(8, ANY_RESULT) REPLY(9, ANY_RESULT)
                                         REPLY(10, ANY_RESULT) REPLY(11, ANY_RESULT))},
    {"handshake", fuzz_handshake,
     SEED(REPLY(-3, "\"sessionId\":\"H\"") TO_HUB(-4, "\"sessionId\":\"S\",\"targetInfos\":[]")
              TO_HUB(-5, "\"targetId\":\"T\"") TO_HUB(-6, "\"sessionId\":\"S\"") OF_CHILD(
                  "attachedTo") OF_CHILD("detachedFrom") "{\"id\":1,\"sessionId\":\"S\"}")},
    {"contacts", fuzz_contacts,
     SEED("\0\x34" IP4("\21", GUEST4, RESOLVER4) "\1\1\0\65\0\0\0\0" QUESTION("\0") "\1\x44" IP4(
         "\21", RESOLVER4,
         GUEST4) "\0\65\1\1\0\0\0\0" QUESTION("\1") "\300\14\0\1\0\1\0\0\0\0\0\4\1\2\3\4"
                                                    "\0\x18" IP4(
                                                        "\6", GUEST4,
                                                        "\1\2\3\4") "\1\1\0\120"
                                                                    "\1\x34" IP4(
                                                                        "\1", "\300\0\0\1",
                                                                        GUEST4) "\3\15\0\0\0\0\0"
                                                                                "\0" IP4(
                                                                                    "\6", GUEST4,
                                                                                    "\1\2\3"
                                                                                    "\4") "\1"
                                                                                          "\1"
                                                                                          "\0"
                                                                                          "\120")},
    {"packets", fuzz_packets,
     SEED("\x45\0\1\0\0\1\0\0\0\1\0\0\1a\4test\0\0\1\0\1\0\0\0\0\x45\0\0\0\0\0\0\0\0\6\0\0\0\0\0\0"
          "\1\2\3\4\0\0\0\x50")}};
