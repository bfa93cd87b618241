#include "bench/load_session.h"

#include "base/http.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/wait.h"
#include "bench/load_proxy.h"
#include "bench/record.h"
#include "bench/stats.h"

#include <signal.h>

enum { BODY_MAX = MIB, DRAIN_SECONDS = 30, LOOK_AGAIN_MS = 200 };

int load_server_start(struct load_server *server, const struct environment *env,
                      const cJSON *limits)
{
    static const char *const counts[] = {"leases", "restores", "queue", "prepared"};
    AUTO_STRINGS struct strings argv = {0};

    *server = (struct load_server){env, .token = random_hex(16)};
    strings_add(&argv, xstrdup("fc-clone"));
    strings_add(&argv, xstrdup("serve"));
    strings_add(&argv, xstrdup("--listen=127.0.0.1:0"));
    strings_add(&argv, xformat("--golden=%s", env->golden.name));
    strings_add(&argv, xformat("--proxy=%s", json_string(limits, "proxy", "")));
    for (size_t i = 0; i < COUNT(counts); i++)
        strings_add(&argv, xformat("--%s=%d", counts[i], json_int(limits, counts[i], 0)));
    setenv("FCVM_TOKEN", server->token, true);
    if (pipeline_start(&server->process,
                       (const char *const *[]){(const char *const *)argv.item, NULL}, NULL) < 0)
        return -1;
    AUTO_JSON cJSON *line = pipeline_line(&server->process, environment_deadline(env));
    const char *colon = strrchr(json_string(line, "listen", ""), ':');
    if (!colon)
        return fail_context("fc-clone serve did not start");
    server->port = xstrdup(colon + 1);
    return 0;
}

void load_server_stop(struct load_server *server)
{
    if (server->process.stage[0].pid > 0) {
        kill(server->process.stage[0].pid, SIGTERM);
        pipeline_wait(&server->process, deadline_in(DRAIN_SECONDS));
    }
    pipeline_close(&server->process);
    free(server->port);
    free(server->token);
    *server = (struct load_server){0};
}

/* It polls, since the server does not say when it is full. Nothing is being timed meanwhile. */
int load_server_fill(const struct load_server *server, const cJSON *limits)
{
    int wanted = json_int(limits, "prepared", 0);
    double deadline = deadline_in(environment_timeout(server->env) * wanted);

    while (wanted && !pipeline_stopped()) {
        AUTO_BUF struct buf listed = {0};
        int waiting = 0;
        if (sibling_run((const char *[]){"fc-clone", "ls", NULL}, &listed, deadline) < 0)
            return fail_context("waiting for the prepared clones");
        for (char *rest = listed.data, *text; (text = strsep(&rest, "\n"));) {
            AUTO_JSON cJSON *clone = json_parse(text, strlen(text));
            waiting += json_is(clone, "clone.state", "prepared");
        }
        if (waiting >= wanted)
            break;
        wait_any(NULL, 0, now_ms() + LOOK_AGAIN_MS);
    }
    return 0;
}

/* The response's status, with its body left in `in`. */
static int call(const struct load_server *server, const char *method, const char *path,
                const cJSON *body, struct buf *in, double deadline)
{
    AUTO_FREE char *text = body ? json_print(body) : xstrdup("");
    AUTO_FREE char *request = xformat(
        "%s %s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\nAuthorization: Bearer %s\r\n"
        "Content-Type: application/json\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
        method, path, server->port, server->token, strlen(text), text);
    AUTO_CLOSE int fd = tcp_connect("127.0.0.1", server->port, deadline);

    if (fd < 0 || write_all(fd, request, strlen(request), deadline) < 0)
        return -1;
    AUTO_FREE char *head = http_read_head(fd, in, deadline);
    return !head || http_read_body(fd, head, BODY_MAX, in, deadline) < 0 ? -1 : http_status(head);
}

static cJSON *check_out(const struct load_server *server, const char *url)
{
    AUTO_JSON cJSON *order = json_make("{'url':%s}", url);
    AUTO_BUF struct buf in = {0};

    /* The wait in the queue is the thing measured. The deadlines of the sessions ahead bound it. */
    int status = call(server, "POST", "/leases", order, &in, NO_DEADLINE);
    if (status < 0)
        return NULL;
    AUTO_JSON cJSON *lease = json_parse(buf_text(&in), in.length);
    if (status == 201 && json_get(lease, "clone.id"))
        return TAKE(lease);
    error_set(status == 429 ? ERROR_REFUSED
                            : error_named(json_string(lease, "error.code", "lease")),
              "the server answered %d: %s", status, json_string(lease, "error.message", ""));
    return NULL;
}

static int render(const struct load_server *server, const cJSON *lease, const char *word)
{
    AUTO_FREE char *picture = environment_path(server->env, word);
    AUTO_FREE char *timeout = xformat("--timeout=%.3f", environment_timeout(server->env));
    AUTO_FREE char *wanted = xformat(LOAD_TEXT "%s", word);
    const char *argv[] = {"fc-cdp-shot",
                          "--fail",
                          timeout,
                          "--format=jpeg",
                          "-o",
                          picture,
                          "--eval=document.querySelector('h1').innerText",
                          NULL};
    AUTO_JSON cJSON *result = pipeline_filter(argv, lease, environment_deadline(server->env));

    unlink(picture);
    if (!result)
        return -1;
    return json_is(result, "shot.eval", wanted)
               ? 0
               : fail(ERROR_CHECK, "the page does not show this session's text");
}

static int release(const struct load_server *server, const cJSON *lease)
{
    AUTO_FREE char *path = xformat("/leases/%s", json_string(lease, "clone.id", ""));
    AUTO_BUF struct buf in = {0};
    int status = call(server, "DELETE", path, NULL, &in, environment_deadline(server->env));

    return status < 0      ? -1
           : status == 204 ? 0
                           : fail(ERROR_LEASE, "the server answered %d", status);
}

cJSON *load_session(const struct load_server *server, double arrival)
{
    AUTO_FREE char *word = random_hex(8);
    AUTO_FREE char *url = xformat(LOAD_SITE "%s", word);
    double asked = now_ms();
    cJSON *line = json_make("{'lag_ms':%f}", stats_round(asked - arrival));
    AUTO_JSON cJSON *lease = check_out(server, url);

    if (!lease) {
        json_set(line, "error", record_error("checkout"));
        return line;
    }
    double queued = json_number(lease, "timing.queue_ms", 0), admitted = asked + queued;
    json_set_string(line, "start", json_string(lease, "clone.start", "cold"));
    json_set_number(line, "queue_ms", queued);
    json_set_number(line, "checkout_ms", stats_round(now_ms() - admitted));
    if (render(server, lease, word) < 0)
        json_set(line, "error", record_error("render"));
    json_set_number(line, "client_ms", stats_round(now_ms() - arrival));
    if (release(server, lease) < 0 && !json_get(line, "error"))
        json_set(line, "error", record_error("release"));
    json_set_number(line, "service_ms", stats_round(now_ms() - admitted));
    return line;
}
