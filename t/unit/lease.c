/* The lease server's reading of requests. */
#include "tap.h"

#include "base/http.h"
#include "base/message.h"
#include "base/text.h"
#include "base/wait.h"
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
    ok(body_is("HTTP/1.0 200 OK\r\n\r\n", "all", "all"), "a body with no length runs to the end");
    ok(body_is("HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n", "cut", NULL),
       "one that is cut short fails");
    return tap_done();
}
