/* The servers behind the warm-up's pages, which are built into the program. */
#include "bake/warm.h"

#include "base/embed.h"
#include "base/text.h"
#include "replay/web_server.h"

#include <event2/buffer.h>
#include <netinet/in.h>

EMBED(light_html, "lib/bake/site/light.html");
EMBED(rich_html, "lib/bake/site/rich.html");
EMBED(style_css, "lib/bake/site/style.css");
EMBED(script_js, "lib/bake/site/script.js");

static void answer(struct evhttp_request *request, bool secure, void *unused)
{
    static const char *const files[][3] = {{"/light.html", "text/html; charset=utf-8", light_html},
                                           {"/rich.html", "text/html; charset=utf-8", rich_html},
                                           {"/style.css", "text/css", style_css},
                                           {"/script.js", "text/javascript", script_js}};
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    int status = HTTP_NOTFOUND;

    (void)secure, (void)unused;
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Connection", "close");
    for (size_t i = 0; i < COUNT(files); i++) {
        if (strcmp(evhttp_request_get_uri(request), files[i][0]) != 0)
            continue;
        evhttp_add_header(headers, "Content-Type", files[i][1]);
        evbuffer_add(evhttp_request_get_output_buffer(request), files[i][2], strlen(files[i][2]));
        status = HTTP_OK;
    }
    evhttp_send_reply(request, status, NULL, NULL);
}

static uint32_t loopback(const char *name, void *unused)
{
    (void)unused;
    return ends_with(name, ".test") ? INADDR_LOOPBACK : 0;
}

static int be_servers(void *unused)
{
    struct web web = {answer, loopback, unused};
    struct event_base *base = web_start(&web, (int[]){3, 4, 5});

    return base ? event_base_dispatch(base) : -1;
}

int warm_site_start(struct warm_site *site)
{
    AUTO_FDS struct fds sockets = {0};
    AUTO_JSON cJSON *ports = web_listen(&sockets);
    int fds[] = {-1, -1, -1, sockets.fd[WEB_HTTP], sockets.fd[WEB_HTTPS], sockets.fd[WEB_DNS]};
    struct child_plan plan = {
        .fds = fds, .fd_count = COUNT(fds), .background = true, .prepare = be_servers};

    site->ports = replay_ports_read(ports);
    return ports ? child_start(&site->servers, &plan) : -1;
}

void warm_site_stop(struct warm_site *site)
{
    child_kill(&site->servers);
}

struct net_settings warm_site_network(const struct warm_site *site)
{
    struct net_settings net = net_settings_default();

    net.pool = 0;
    net.linger = 0;
    if (site) {
        strings_add(&net.allow, xformat("127.0.0.1:%d", site->ports.http));
        strings_add(&net.allow, xformat("127.0.0.1:%d", site->ports.https));
        strings_add(&net.dns, xformat("127.0.0.1:%d", site->ports.dns));
    }
    return net;
}
