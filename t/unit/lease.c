/* The lease server's reading of requests, and a client's session at the browser. */
#include "tap.h"

#include "base/http.h"
#include "base/message.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/cdp_session.h"
#include "clone/close_standby_tab.h"
#include "lease/access.h"

#include <sys/socket.h>

static struct connection *parsed(const char *text, size_t length, size_t step, int *result)
{
    struct connection *connection = xalloc(sizeof *connection);

    connection->fd = -1;
    *result = 0;
    for (size_t at = 0; at < length && !*result; at += step) {
        buf_add(&connection->in, text + at, MIN(step, length - at));
        *result = connection_parse(connection);
    }
    return connection;
}

/* However it is cut it reads the same, and only the token itself gets in. */
static bool mutations_hold(void)
{
    static const char seed[] = "POST /leases/?ttl=1&token=a%2Fb HTTP/1.1\r\nHost: [::1]:80\r\n"
                               "Origin: http://[::1]:80\r\nContent-Length: 2\r\n\r\n{}";
    static const char odd[] = "\0\r\n %&=?:/9";
    struct access access = {.accounts.first.grant.token = "a/b"};
    size_t admitted = 0;
    unsigned state = 1;
    bool same = true;

    for (int i = 0; i < 5000; i++) {
        char text[sizeof seed];
        int whole, pieces;
        memcpy(text, seed, sizeof seed);
        for (int edits = i % 4; edits--;)
            text[rand_r(&state) % sizeof seed] = odd[rand_r(&state) % (sizeof odd - 1)];
        struct connection *a = parsed(text, sizeof seed - 1, sizeof seed, &whole);
        struct connection *b = parsed(text, sizeof seed - 1, 3, &pieces);
        same &= whole == pieces && (whole != 1 || (*a->path == '/' && !strcmp(a->path, b->path)));
        if (whole == 1 && access_check_origin(a, &access) == 0 &&
            access_check_token(a, &access) == 0) {
            admitted++;
            same &= strstr(a->request.target, "token=a%2Fb") != NULL;
        }
        connection_free(a);
        connection_free(b);
    }
    return same && admitted > 1250 && admitted < 5000;
}

static bool hears(struct cdp_session *session, const char *said, const char *wanted)
{
    AUTO_FREE char *text = xstrdup(said);
    size_t length = cdp_session_from_browser(session, text, strlen(text));

    return length == strlen(wanted) && !memcmp(text, wanted, length);
}

static bool sent(struct channel *channel, const char *text)
{
    return memmem(channel->out.data, channel->out.length, text, strlen(text) + 1);
}

static void test_session(void)
{
    struct channel channel = {.fd = -1};
    struct cdp_session session = {0};

    cdp_session_begin(&session, &channel, CDP_SESSION_BROWSER);
    cdp_session_from_client(&session, "{\"id\":1}");
    ok(hears(&session, "{\"id\":1,\"sessionId\":\"OLD\"}", ""),
       "a late reply to the last client is dropped");
    ok(hears(&session, "{\"id\":-2,\"result\":{\"sessionId\":\"AAA\"}}", "") &&
           sent(&channel, "{\"id\":1,\"sessionId\":\"AAA\"}"),
       "what was held goes to the client's own session");
    ok(hears(&session, "{\"id\":1,\"sessionId\":\"AAA\"}", "{\"id\":1}"),
       "which it sees as the outermost");
    ok(hears(&session, "{\"id\":2,\"sessionId\":\"BBB\"}", "{\"id\":2,\"sessionId\":\"BBB\"}"),
       "inner sessions pass as they are");
    ok(hears(&session, "{\"method\":\"M\",\"params\":{\"a\":1,\"sessionId\":\"AAA\"}}", ""),
       "the pipe's own events do not");
    ok(hears(&session, "{\"id\":3,\"error\":{}}", "{\"id\":3,\"error\":{}}"),
       "a refusal with no session does");
    cdp_session_end(&session);
    ok(sent(&channel, "detachFromTarget\",\"params\":{\"sessionId\":\"AAA\"}}"),
       "the session ends with its client");
    channel_close(&channel);
}

static void test_standby(void)
{
    AUTO_JSON cJSON *manifest =
        json_make("{'browser':{'standby':{'target':'T','session':'S','setup':'x'}}}");
    AUTO_FREE char *long_id = xformat("%0*d", CDP_ID_MAX + 1, 0);
    struct channel channel = {.fd = -1};
    struct standby_tab tab = standby_tab_read(json_get(manifest, "browser.standby"), NULL);
    struct cdp_session knowing = {.standby = standby_tab_or_null(&tab)}, stranger = knowing;

    cdp_session_begin(&knowing, &channel, CDP_SESSION_ONLY);
    cdp_session_from_client(&knowing, "{\"id\":1,\"sessionId\":\"S\"}");
    ok(channel.out.length == sizeof(struct frame_header) + sizeof "{\"id\":1,\"sessionId\":\"S\"}",
       "a client that begins with the standby session is left to it");
    cdp_session_begin(&stranger, &channel, CDP_SESSION_ONLY);
    cdp_session_from_client(&stranger, "{\"id\":2}");
    ok(sent(&channel, "\"Page.reload\",\"sessionId\":\"S\"}") && !sent(&channel, "{\"id\":2}") &&
           hears(&stranger, "{\"method\":\"M\",\"sessionId\":\"S\"}", ""),
       "any other waits, and hears nothing, while the tab is made blank");
    ok(hears(&stranger, "{\"id\":-2,\"result\":{}}", "") && sent(&channel, "{\"id\":2}") &&
           hears(&stranger, "{\"id\":2}", "{\"id\":2}"),
       "and then goes on");
    json_set_string(json_get(manifest, "browser.standby"), "session", long_id);
    tab = standby_tab_read(json_get(manifest, "browser.standby"), NULL);
    ok(!standby_tab_or_null(&tab), "a standby tab with an overlong id is not used");
    channel_close(&channel);
}

/* A lease is granted before the browser has answered, and its client may come at any moment. */
static void test_standby_passed_over(void)
{
    const struct standby_tab tab = {.target = "T", .session = "S", .warm = true};
    struct channel channel = {.fd = -1};
    struct cdp_session early = {&channel, &tab}, late = early;

    cdp_session_pass_over_standby(&early);
    cdp_session_begin(&early, &channel, CDP_SESSION_ONLY);
    cdp_session_from_client(&early, "{\"id\":3}");
    ok(hears(&early, "{\"id\":-1,\"result\":{}}", "") &&
           hears(&early, "{\"id\":-2,\"result\":{}}", "") && sent(&channel, "{\"id\":3}") &&
           hears(&early, "{\"id\":3}", "{\"id\":3}"),
       "a client that comes before the tab is blank hears only its own answers");
    cdp_session_pass_over_standby(&late);
    hears(&late, "{\"id\":-2,\"result\":{}}", "");
    cdp_session_begin(&late, &channel, CDP_SESSION_ONLY);
    cdp_session_from_client(&late, "{\"id\":4}");
    ok(sent(&channel, "{\"id\":4}"), "one that comes later is not held up");
    channel_close(&channel);
}

static bool body_is(const char *head, const char *bytes, const char *wanted)
{
    AUTO_BUF struct buf body = {0};
    AUTO_CLOSE int ours = -1;
    int theirs = socket_pair(SOCK_STREAM, &ours);

    write_all(theirs, bytes, strlen(bytes), NO_DEADLINE);
    close(theirs);
    return http_read_body(ours, head, KIB, &body, deadline_in(10)) < 0
               ? !wanted
               : wanted && !strcmp(buf_text(&body), wanted);
}

int main(void)
{
    ok(mutations_hold(), "mutated requests");
    test_session();
    test_standby();
    test_standby_passed_over();
    ok(body_is("HTTP/1.0 200 OK\r\n\r\n", "all", "all"), "a body with no length runs to the end");
    ok(body_is("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n", "cut", NULL),
       "one that is cut short fails");
    return tap_done();
}
