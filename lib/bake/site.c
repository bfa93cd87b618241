/* The servers behind the warm-up's pages, which are built into the program. */
#include "bake/warm.h"

#include "base/tcp.h"
#include "base/text.h"
#include "net/dns.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/ssl.h>

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"lib/bake/site/" file                     \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(light_html, "light.html");
EMBED(rich_html, "rich.html");
EMBED(style_css, "style.css");
EMBED(script_js, "script.js");

enum { HTTP_FD = 3, HTTPS_FD, DNS_FD };

static void answer(struct evhttp_request *request, void *unused)
{
    static const char *const files[][3] = {{"/light.html", "text/html; charset=utf-8", light_html},
                                           {"/rich.html", "text/html; charset=utf-8", rich_html},
                                           {"/style.css", "text/css", style_css},
                                           {"/script.js", "text/javascript", script_js}};
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    int status = HTTP_NOTFOUND;

    (void)unused;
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

static SSL_CTX *self_signed(void)
{
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();

    if (!tls || !key || !certificate)
        return NULL;
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"fcvm warm-up", -1,
                               -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 86400);
    X509_set_pubkey(certificate, key);
    return X509_sign(certificate, key, EVP_sha256()) && SSL_CTX_use_certificate(tls, certificate) &&
                   SSL_CTX_use_PrivateKey(tls, key)
               ? tls
               : NULL;
}

static struct bufferevent *accept_tls(struct event_base *base, void *tls)
{
    return bufferevent_openssl_socket_new(base, -1, SSL_new(tls), BUFFEREVENT_SSL_ACCEPTING,
                                          BEV_OPT_CLOSE_ON_FREE);
}

static uint32_t loopback(const char *name, void *unused)
{
    (void)unused;
    return ends_with(name, ".test") ? INADDR_LOOPBACK : 0;
}

static void answer_dns(evutil_socket_t fd, short events, void *unused)
{
    (void)events;
    dns_serve(fd, loopback, unused);
}

static int be_servers(void *unused)
{
    struct event_base *base = event_base_new();
    SSL_CTX *tls = self_signed();

    for (int fd = HTTP_FD; fd <= HTTPS_FD && tls; fd++) {
        struct evhttp *http = evhttp_new(base);
        if (fd == HTTPS_FD)
            evhttp_set_bevcb(http, accept_tls, tls);
        evhttp_set_gencb(http, answer, NULL);
        evhttp_accept_socket(http, fd);
    }
    event_add(event_new(base, DNS_FD, EV_READ | EV_PERSIST, answer_dns, unused), NULL);
    return tls ? event_base_dispatch(base) : -1;
}

cJSON *warm_start_site(struct child *servers)
{
    int http_port = 0, https_port = 0, dns_port = 0;
    AUTO_CLOSE int http = inet_listen("127.0.0.1", SOCK_STREAM, &http_port);
    AUTO_CLOSE int https = inet_listen("127.0.0.1", SOCK_STREAM, &https_port);
    AUTO_CLOSE int dns = inet_listen("127.0.0.1", SOCK_DGRAM, &dns_port);

    if (http < 0 || https < 0 || dns < 0 ||
        child_start(servers, &(struct child_plan){.fds = (int[]){-1, -1, -1, http, https, dns},
                                                  .fd_count = DNS_FD + 1,
                                                  .background = true,
                                                  .prepare = be_servers}) < 0)
        return NULL;
    AUTO_FREE char *plain = xformat("127.0.0.1:%d", http_port);
    AUTO_FREE char *secure = xformat("127.0.0.1:%d", https_port);
    AUTO_FREE char *resolver = xformat("127.0.0.1:%d", dns_port);
    return json_make(
        "{'http':%d,'https':%d,'net':{'allow':[%s,%s],'dns':[%s],'pool':0,'linger':0}}", http_port,
        https_port, plain, secure, resolver);
}
