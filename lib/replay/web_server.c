#include "replay/web_server.h"

#include "base/tcp.h"

#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

enum { HEAD_MAX = 256 * KIB, BODY_MAX = 16 * MIB, IDLE_SECONDS = 300, YEAR = 365 * 86400 };

cJSON *web_listen(struct fds *sockets)
{
    static const char *const names[WEB_SOCKETS] = {"http", "https", "dns"};
    AUTO_JSON cJSON *ports = cJSON_CreateObject();

    for (int i = 0; i < WEB_SOCKETS; i++) {
        int port = 0;
        int fd = inet_listen("127.0.0.1", i == WEB_DNS ? SOCK_DGRAM : SOCK_STREAM, &port);
        if (fd < 0)
            return NULL;
        if (i != WEB_DNS) /* connections inherit it */
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        sockets->fd[sockets->count++] = fd;
        json_set_number(ports, names[i], port);
    }
    return TAKE(ports);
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
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"fcvm stand-in", -1,
                               -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), YEAR);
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

static void answer_http(struct evhttp_request *request, void *context)
{
    const struct web *web = context;
    struct evhttp_connection *connection = evhttp_request_get_connection(request);

    web->answer(request, bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(connection)),
                web->context);
}

static void answer_dns(evutil_socket_t fd, short events, void *context)
{
    const struct web *web = context;

    (void)events;
    dns_serve(fd, web->lookup, web->context);
}

struct event_base *web_start(struct web *web, const int sockets[WEB_SOCKETS])
{
    struct event_base *base = event_base_new();
    SSL_CTX *tls = self_signed();

    if (!base || !tls) {
        error_set(ERROR_SYSTEM, "cannot set up libevent and a certificate");
        return NULL;
    }
    for (int i = WEB_HTTP; i <= WEB_HTTPS; i++) {
        struct evhttp *http = evhttp_new(base);
        if (i == WEB_HTTPS)
            evhttp_set_bevcb(http, accept_tls, tls);
        evhttp_set_allowed_methods(http, UINT16_MAX & ~EVHTTP_REQ_CONNECT);
        evhttp_set_default_content_type(http, NULL);
        evhttp_set_max_headers_size(http, HEAD_MAX);
        evhttp_set_max_body_size(http, BODY_MAX);
        evhttp_set_timeout(http, IDLE_SECONDS);
        evhttp_set_gencb(http, answer_http, web);
        evhttp_accept_socket(http, sockets[i]);
    }
    event_add(event_new(base, sockets[WEB_DNS], EV_READ | EV_PERSIST, answer_dns, web), NULL);
    return base;
}
