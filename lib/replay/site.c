#include "replay/site.h"

#include "base/gzip.h"
#include "base/privilege.h"
#include "base/url.h"
#include "base/wait.h"
#include "replay/archive.h"
#include "replay/har.h"
#include "replay/warc.h"
#include "replay/web_server.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <malloc.h>

/* 192.0.2.1, for every name. It is never routed, and a browser does not think it local. */
#define SITE_ADDRESS 0xc0000201U

enum { LOGGED_MAX = 2000 };

static struct {
    struct archive archive;
    struct warcs warcs;
    int log;
    double hits, misses, lookups, unlogged;
} site = {.log = -1};

/* Called before the answer is sent, so whoever has an answer finds its line. */
static void record(const char *kind, const char *host, const char *method, const char *url,
                   int status, bool hit)
{
    if (site.log < 0)
        return;
    AUTO_FREE char *short_host = xstrndup(host, DNS_NAME_MAX);
    AUTO_FREE char *short_url = url ? xstrndup(url, LOGGED_MAX) : NULL;
    AUTO_JSON cJSON *entry = json_make(
        "{'v':1,'at':%f,'kind':%s,'host':%s,'method':%s,'url':%s,'status':%d,'hit':%b}",
        floor(clock_ms(CLOCK_REALTIME)), kind, short_host, method, short_url, status, hit);
    site.unlogged += json_write_line(site.log, entry, NO_DEADLINE) < 0;
}

/* Unknown names resolve too: a request for them is then a counted miss, not a failure unseen. */
static uint32_t resolve(const char *name, void *unused)
{
    (void)unused;
    site.lookups++;
    record("dns", name, NULL, NULL, 0, archive_has_host(&site.archive, name));
    return SITE_ADDRESS;
}

static const char *method_of(const struct evhttp_request *request)
{
    static const char *const by_bit[] = {"GET",     "POST",  "HEAD",    "PUT",  "DELETE",
                                         "OPTIONS", "TRACE", "CONNECT", "PATCH"};
    size_t bit = (size_t)ffs(evhttp_request_get_command(request)) - 1;

    return bit < COUNT(by_bit) ? by_bit[bit] : "UNKNOWN";
}

/* Browsers escape these bytes themselves. Anything else that asks gets the same, so that no
 * control character is ever logged. */
static char *url_of(struct evhttp_request *request, const char *scheme)
{
    const char *host = evhttp_find_header(evhttp_request_get_input_headers(request), "Host");
    AUTO_FREE char *raw =
        xformat("%s://%s%s", scheme, host ? host : "", evhttp_request_get_uri(request));
    struct buf url = {0};

    for (const unsigned char *at = (unsigned char *)raw; *at; at++)
        buf_printf(&url, *at > ' ' && *at < 0x7f ? "%c" : "%%%02X", *at);
    return buf_take(&url);
}

static void fill(struct evhttp_request *request, const struct answer *answer, bool with_body)
{
    const cJSON *pair;

    cJSON_ArrayForEach (pair, answer->headers)
        evhttp_add_header(evhttp_request_get_output_headers(request), pair->child->valuestring,
                          pair->child->next->valuestring);
    if (with_body && answer->body.length && answer->status != HTTP_NOCONTENT)
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), answer->body.data,
                               answer->body.length, NULL, NULL);
}

static void respond(struct evhttp_request *request, bool secure, void *unused)
{
    const char *scheme = secure ? "https" : "http", *method = method_of(request);
    AUTO_FREE char *url = url_of(request, scheme);
    struct evbuffer *sent = evhttp_request_get_input_buffer(request);
    struct buf body = {(char *)evbuffer_pullup(sent, -1), evbuffer_get_length(sent)};
    const struct answer *answer = archive_find(&site.archive, method, url, &body);
    int status = answer ? answer->status : HTTP_NOTFOUND;
    AUTO_URL struct url parts;

    (void)unused;
    if (answer)
        fill(request, answer, strcmp(method, "HEAD") != 0);
    site.hits += answer != NULL;
    site.misses += answer == NULL;
    record(scheme, url_parse(url, &parts) < 0 ? "" : parts.host, method, url, status, answer);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void report(evutil_socket_t channel, short events, void *base)
{
    AUTO_JSON cJSON *question = message_receive(channel, NULL, deadline_in(1));

    (void)events;
    if (!question ||
        message_send(channel,
                     json_make("{'hosts':%d,'answers':%d,'hits':%f,'misses':%f,'lookups':%f,"
                               "'unlogged':%f}",
                               site.archive.host_count, site.archive.answer_count, site.hits,
                               site.misses, site.lookups, site.unlogged),
                     NULL) < 0)
        event_base_loopbreak(base);
}

static int load_file(const char *path)
{
    AUTO_BUF struct buf text = {0};

    if (gzip_read(path, CAPTURE_MAX, &text) < 0)
        return fail_context("%s", path);
    if (warc_starts(&text))
        return warcs_add(&site.warcs, path, &text);
    site.archive.path = path;
    AUTO_JSON cJSON *rest = har_parse(buf_text(&text), text.length, archive_add, &site.archive);
    if (!rest && !memchr(buf_text(&text), '{', MIN(text.length, KIB)))
        error_set(ERROR_INPUT, "it is neither a HAR nor a WARC, plain or gzipped");
    return rest ? 0 : fail_context("%s", path);
}

static int load(const cJSON *order)
{
    const char *log = json_string(order, "log", NULL);
    const cJSON *file;

    cJSON_ArrayForEach (file, json_get(order, "files"))
        if (load_file(file->valuestring) < 0)
            return -1;
    if (warcs_replay(&site.warcs, &site.archive) < 0)
        return -1;
    malloc_trim(0);
    if (!site.archive.answer_count)
        return fail(ERROR_INPUT, "the captures hold no response; save them with their content");
    if (log && (site.log = open(log, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
        return fail_errno("cannot write %s", log);
    return 0;
}

int site_run(void *order)
{
    static struct web web = {respond, resolve};
    AUTO_FDS struct fds sockets = {0};
    AUTO_JSON cJSON *tls = load(order) < 0 ? NULL : archive_tls_ports(&site.archive);
    AUTO_JSON cJSON *ports = tls ? web_listen(&sockets) : NULL;
    struct event_base *base = ports ? web_start(&web, sockets.fd) : NULL;

    if (!base || become_nobody(is_real_root(), private_uid()) < 0)
        return message_send_error(SITE_CHANNEL_FD);
    json_set_number(ports, "pid", getpid());
    json_set(ports, "tls", TAKE(tls));
    event_add(event_new(base, SITE_CHANNEL_FD, EV_READ | EV_PERSIST, report, base), NULL);
    return message_send(SITE_CHANNEL_FD, TAKE(ports), NULL) < 0 ? -1 : event_base_dispatch(base);
}
