/* A clone's clients, with the test in the place of the browser. In the JSON here, ' stands for ".
 */
#include "tap.h"

#include "base/message.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/clients.h"
#include "clone/view.h"

#include <signal.h>
#include <sys/socket.h>

static struct channel channel;
static struct clients clients;

struct peer {
    struct clone_client *client;
    struct websocket socket;
};

static char *quoted(const char *text)
{
    char *copy = xstrdup(text);

    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static void browser_says(const char *said)
{
    AUTO_FREE char *text = quoted(said);
    clients_hear(&clients, text, strlen(text));
}

static void says(struct peer *peer, const char *said)
{
    AUTO_FREE char *text = quoted(said);
    clients_send(&clients, peer->client, text);
}

/* Whether the messages in `queue`, which it empties, are these, with a space between them. */
static bool drains_as(struct buf *queue, const char *wanted)
{
    AUTO_FREE char *text = quoted(wanted);

    for (size_t i = 0; i + 1 < queue->length; i++)
        queue->data[i] = (char)(queue->data[i] ?: ' ');
    AUTO_FREE char *got = buf_take(queue);
    if (strcmp(got, text) != 0)
        printf("# got: %.1000s\n", got);
    return !strcmp(got, text);
}

static struct buf *sent(void)
{
    struct frame frame;

    clients_flush(&clients);
    while (frame_take(&channel.out, &frame) > 0)
        buf_add(&channel.cdp, frame.payload, frame.length);
    return &channel.cdp;
}

static bool browser_hears(const char *wanted)
{
    return drains_as(sent(), wanted);
}

static size_t count_sent(void)
{
    size_t count = 0;

    for (struct buf *queue = sent(); queue->length; buf_drop(queue, strlen(queue->data) + 1))
        count++;
    return count;
}

static bool hears(struct peer *peer, const char *wanted)
{
    clients_flush(&clients);
    websocket_pump(&peer->socket);
    return drains_as(&peer->socket.inbox, wanted);
}

static void arrive(struct peer *peer, struct visitor visitor)
{
    *peer = (struct peer){0};
    websocket_begin(&peer->socket, socket_pair(SOCK_STREAM, &visitor.fd), true);
    visitor.acceptance = "";
    peer->client = clients_add(&clients, &visitor);
}

static void hub_answers(const char *result)
{
    AUTO_FREE char *reply =
        xformat("{'id':%d,'result':{%s},'sessionId':'H'}", clients.hub.last_id, result);
    browser_says(reply);
}

static void start(const struct standby_tab *standby, bool own_sessions)
{
    channel = (struct channel){.fd = -1};
    clients = (struct clients){0};
    clients_open(&clients, &channel, standby, own_sessions);
}

/* Their sessions are A and B, and A has attached A1, and A2 inside that. */
static void start_with(struct peer *a, struct peer *b, bool b_is_view)
{
    start(NULL, true);
    browser_says("{'id':-3,'result':{'sessionId':'H'}}");
    arrive(a, (struct visitor){0});
    hub_answers("'sessionId':'A'");
    arrive(b, (struct visitor){.is_view = b_is_view});
    hub_answers("'sessionId':'B'");
    browser_says(
        "{'method':'Target.attachedToTarget','params':{'sessionId':'A1'},'sessionId':'A'}");
    browser_says(
        "{'method':'Target.attachedToTarget','params':{'sessionId':'A2'},'sessionId':'A1'}");
    count_sent();
    websocket_pump(&a->socket);
    buf_free(&a->socket.inbox);
}

static void finish(struct peer *a, struct peer *b)
{
    clients_close(&clients);
    channel_close(&channel);
    websocket_close(&a->socket);
    if (b)
        websocket_close(&b->socket);
}

static void test_only_client(void)
{
    const struct standby_tab tab = {.target = "T", .session = "S", .warm = true};
    struct peer only;

    start(&tab, false);
    arrive(&only, (struct visitor){0});
    says(&only, "{ 'id':1,'sessionId':'S'}");
    says(&only, "anything");
    browser_says("anything");
    browser_says("{'fcvm':'ended'}");
    ok(browser_hears("{ 'id':1,'sessionId':'S'} anything") && hears(&only, "anything"),
       "an only client that begins with the standby session is left to it, unread");
    finish(&only, NULL);

    start(&tab, false);
    arrive(&only, (struct visitor){0});
    says(&only, "{'id':2}");
    browser_says("{'method':'M','sessionId':'S'}");
    ok(count_sent() == 3 && hears(&only, ""),
       "any other waits, and hears nothing, while the tab is made blank");
    browser_says("{'id':-2,'result':{}}");
    browser_says("{'id':2}");
    ok(browser_hears("{'id':2}") && hears(&only, "{'id':2}"), "and then goes on");
    finish(&only, NULL);
}

static void test_early_client(void)
{
    const struct standby_tab tab = {"T", "S", .warm = true, .on_demand = {"U", "V"}};
    struct peer early;

    start(&tab, true);
    arrive(&early, (struct visitor){0});
    says(&early, "{'id':1,'method':'M'}");
    count_sent();
    browser_says("{'id':-1,'result':{}}");
    ok(browser_hears(""), "no session begins while the standby tab's twin is there");
    browser_says("{'method':'Target.detachedFromTarget','params':{'sessionId':'V'}}");
    browser_says("{'id':-2,'result':{}}");
    browser_says("{'id':-3,'result':{'sessionId':'H'}}");
    hub_answers("'sessionId':'A'");
    ok(browser_hears("{'id':-2,'method':'Browser.getVersion'} "
                     "{'id':-3,'method':'Target.attachToBrowserTarget'} "
                     "{'id':-4,'method':'Target.attachToBrowserTarget','sessionId':'H'} "
                     "{'id':1,'method':'M','sessionId':'A'}") &&
           hears(&early, ""),
       "then what was held goes to the client's own session, inside the hub's");
    finish(&early, NULL);
}

static void test_apart(void)
{
    struct peer a, b;

    start_with(&a, &b, false);
    browser_says("{'id':1,'result':{},'sessionId':'B'}");
    browser_says("{'id':1,'result':{'a':1},'sessionId':'A'}");
    browser_says("{'method':'M','sessionId':'A2'}");
    browser_says("{'method':'M','params':{'a':1,'sessionId':'A'}}");
    browser_says("{'id':1,'sessionId':'OLD'}");
    ok(hears(&a, "{'id':1,'result':{'a':1}} {'method':'M','sessionId':'A2'}") &&
           hears(&b, "{'id':1,'result':{}}"),
       "each client hears only its own sessions, the first of them as the outermost");
    says(&b, "{'id':2,'method':'M','sessionId':'A1'}");
    says(&b, "{'id':3,'method':'M','sessionId':'H'}");
    ok(browser_hears("") &&
           hears(&b,
                 "{'id':2,'error':{'code':-32001,'message':'Session with given id not found.'}} "
                 "{'id':3,'error':{'code':-32001,'message':'Session with given id not found.'}}"),
       "and can use no other");

    says(&b, "{'id':4,'method':'M'}");
    says(&a, "{'id':4,'method':'M','sessionId':'A2'}");
    browser_says(
        "{'method':'Target.detachedFromTarget','params':{'sessionId':'A1'},'sessionId':'A'}");
    browser_says("{'id':4,'error':{}}");
    ok(hears(&a, "{'method':'Target.detachedFromTarget','params':{'sessionId':'A1'}} "
                 "{'id':4,'error':{}}") &&
           hears(&b, ""),
       "the refusal of a command whose session has just ended reaches its sender alone");
    finish(&a, &b);
}

static void test_leaving(void)
{
    struct peer a, b;

    start_with(&a, &b, false);
    says(&a, "{'id':1,'method':'Emulation.setEmulatedMedia','params':{'media':'print'},"
             "'sessionId':'A1'}");
    says(&a, "{'id':2,'method':'Browser.setDownloadBehavior','params':{'behavior':'deny'}}");
    count_sent();
    clients_remove(&clients, 1);
    websocket_close(&b.socket);
    ok(browser_hears(
           "{'id':-6,'method':'Target.detachFromTarget','params':{'sessionId':'B'},'sessionId':'H'}"
           " "
           "{'id':-2000000000,'method':'Browser.setDownloadBehavior','params':{'behavior':'deny'},"
           "'sessionId':'A'} {'id':-2000000000,'method':'Emulation.setEmulatedMedia',"
           "'params':{'media':'print'},'sessionId':'A1'}"),
       "a session ends with its client, and what that undoes of another's is made again");

    arrive(&b, (struct visitor){0});
    clients_remove(&clients, 1);
    websocket_close(&b.socket);
    count_sent();
    hub_answers("'sessionId':'LATE'");
    ok(strstr(buf_text(sent()), "detachFromTarget\",\"params\":{\"sessionId\":\"LATE\"}"),
       "so does one that is made only after its client has left");

    arrive(&b, (struct visitor){.page = xstrdup("ABSENT")});
    says(&b, "{'id':1,'method':'M'}");
    count_sent();
    browser_says("{'id':-9,'error':{},'sessionId':'H'}");
    ok(b.client->session.fault && browser_hears(""),
       "a client for a tab that is not there gets no other session");
    finish(&a, &b);
}

static void test_last_folder(void)
{
    struct peer a, b;

    start_with(&a, &b, false);
    says(&b, "{'id':1,'method':'Browser.setDownloadBehavior','params':{'behavior':'deny'}}");
    says(&a, "{'id':1,'method':'Browser.setDownloadBehavior','params':{'behavior':'allow'}}");
    count_sent();
    says(&b, "{'id':2,'method':'Target.detachFromTarget'}");
    ok(browser_hears("{'id':2,'method':'Target.detachFromTarget','sessionId':'B'} "
                     "{'id':-2000000000,'method':'Browser.setDownloadBehavior',"
                     "'params':{'behavior':'allow'},'sessionId':'A'}"),
       "the last word on downloads stands when a session ends, whichever client came last");
    finish(&a, &b);
}

static void test_flood(void)
{
    struct pollfd fds[CLIENTS_MAX];
    struct peer a, b;

    start_with(&a, &b, false);
    for (int i = 0; i < 60000; i++)
        says(&a, "{'id':1,'method':'Flood'}");
    ok(count_sent() == CDP_UNANSWERED_MAX + 1,
       "a flood is held until the browser has read its start");
    says(&b, "{'id':1,'method':'M'}");
    clients_watch(&clients, fds, true);
    ok(browser_hears("{'id':1,'method':'M','sessionId':'B'}") && !(fds[0].events & POLLIN) &&
           fds[1].events & POLLIN,
       "another client goes past it");
    hub_answers("");
    ok(count_sent() == CDP_UNANSWERED_MAX + 1, "and it goes on though none of it is answered");
    for (int i = 0; i < 1000; i++) {
        says(&b, "{'id':2,'method':'M'}");
        browser_says("{'id':2,'sessionId':'B'}");
    }
    ok(count_sent() == 1000, "a client whose commands are answered is never held");
    finish(&a, &b);
}

static void test_stall(void)
{
    AUTO_FREE char *large =
        xformat("{\"data\":\"%*s\",\"sessionId\":\"A1\"}", VIEW_MESSAGE_MAX, "");
    size_t length = strlen(large), unread = 0;
    bool others_hear = true;
    struct peer a, b;

    start_with(&a, &b, true);
    for (; !a.client->session.fault && unread < 2 * CDP_MESSAGE_MAX; unread += length) {
        clients_hear(&clients, large, length);
        browser_says("{'id':1,'sessionId':'B'}");
        others_hear &= hears(&b, "{'id':1}") && !clients_backlog(&clients);
    }
    ok(others_hear, "a client that does not read holds up no other");
    ok(unread > CDP_MESSAGE_MAX && unread < CDP_MESSAGE_MAX + 2 * length &&
           !b.client->session.fault,
       "and is given up once 128 MiB wait for it");
    memcpy(large + length - strlen("A1\"}"), "B\"}", sizeof "B\"}");
    clients_hear(&clients, large, length - 1);
    ok(b.client->session.fault && hears(&b, ""), "a view is given no message of over 8 MiB");
    clients_remove(&clients, 1);
    ok(clients_backlog(&clients) > MIB, "a client with no company holds up the browser instead");
    finish(&a, &b);
}

static size_t well_formed;

/* Whatever is accepted means, to a whole parser, what its envelope says. */
static bool envelope_is_true(void)
{
    static const char *const pieces[] = {"\"",
                                         "\\",
                                         "{",
                                         "}",
                                         "[",
                                         "]",
                                         ",",
                                         " ",
                                         "/*",
                                         "\\\"",
                                         ",\"sessionId\":\"X\"",
                                         ",\"method\":\"X\"",
                                         ",\"id\":7",
                                         "\"a\":{}"};
    AUTO_BUF struct buf text = {0};
    struct cdp_command command;

    buf_add_text(&text, "{\"id\":1,\"method\":\"M\",\"params\":{");
    add_noise(&text, pieces, 4);
    buf_add_text(&text, "}");
    add_noise(&text, pieces, 3);
    buf_add_text(&text, "}");
    AUTO_JSON cJSON *given = json_parse(text.data, text.length);
    if (cdp_command_read(text.data, &command) < 0)
        return !given || strstr(text.data, "\"a\"") || strchr(text.data, '\\');
    AUTO_FREE char *printed = cdp_command_print(&command);
    AUTO_JSON cJSON *passed = json_parse(printed, strlen(printed));
    well_formed += passed != NULL;
    return !passed ||
           (json_int(passed, "id", 0) == command.id && json_is(passed, "method", command.method) &&
            !strcmp(json_string(passed, "sessionId", ""), command.session) &&
            cJSON_GetArraySize(passed) == 3 + !!*command.session);
}

static void test_envelopes(void)
{
    struct peer a, b;

    start_with(&a, &b, false);
    says(&a, " {\n 'params' : {'a': ['}\\'', 1e400, '\\ud800']}, 'sessionId': '', 'method': 'M', "
             "'id': 5.0 }\n");
    ok(browser_hears(
           "{'id':5,'method':'M','params':{'a': ['}\\'', 1e400, '\\ud800']},'sessionId':'A'}"),
       "a command may be written in any way, and its params arrive untouched");
    says(&a, "{'id':6,'params':{}}");
    clients_flush(&clients);
    websocket_pump(&a.socket);
    ok(browser_hears("") &&
           starts_with(buf_text(&a.socket.inbox), "{\"id\":6,\"error\":{\"code\":-32600,"),
       "a malformed one is answered");
    finish(&a, &b);
    for_all(20000, envelope_is_true, "no params can change a command's method or session");
    ok(well_formed > 1000, "many of those were passed on");
}

int main(void)
{
    AUTO_JSON cJSON *overlong = json_make("{'target':'T','setup':'x'}");
    AUTO_FREE char *long_id = xformat("%0*d", CDP_ID_MAX + 1, 0);

    signal(SIGPIPE, SIG_IGN);
    json_set_string(overlong, "session", long_id);
    struct standby_tab tab = standby_tab_read(overlong, NULL);
    ok(!standby_tab_or_null(&tab), "a standby tab with an overlong id is not used");
    test_only_client();
    test_early_client();
    test_apart();
    test_leaving();
    test_last_folder();
    test_flood();
    test_stall();
    test_envelopes();
    return tap_done();
}
