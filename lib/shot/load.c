/* From a URL to a document that is ready for its capture. */
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "shot/page.h"
#include "shot/url_pattern.h"

enum { DOCUMENTS_MAX = 20, IDLE_MS = 500 };

static const struct {
    const char *prefix;
    enum error_code code;
    const char *message;
} failures[] = {
    {"NAME_", ERROR_DNS, "the host's name was not found"},
    {"DNS_", ERROR_DNS, "the host's name was not found"},
    {"CERT", ERROR_TLS, "the certificate is not valid; --insecure accepts it"},
    {"SSL_CLIENT_AUTH_", ERROR_TLS, "the server demands a client certificate"},
    {"BAD_SSL_CLIENT_AUTH_", ERROR_TLS, "the server demands a client certificate"},
    {"SSL_PROTOCOL_ERROR", ERROR_TLS,
     "the TLS handshake failed; if the server speaks plain HTTP, write http://"},
    {"SSL_", ERROR_TLS, "the TLS handshake failed"},
    {"BAD_SSL_", ERROR_TLS, "the TLS handshake failed"},
    {"CONNECTION_", ERROR_CONNECT, "the connection failed"},
    {"ADDRESS_", ERROR_CONNECT, "the address cannot be reached"},
    {"NETWORK_ACCESS_DENIED", ERROR_CONNECT, "the address cannot be reached"},
    {"EMPTY_RESPONSE", ERROR_CONNECT, "the server closed the connection without an answer"},
    {"SOCKET_NOT_CONNECTED", ERROR_CONNECT, "the connection failed"},
    {"TIMED_OUT", ERROR_TIMEOUT, "the server did not answer in time"},
    {"PROXY_", ERROR_PROXY, "the proxy failed"},
    {"TUNNEL_", ERROR_PROXY, "the proxy failed"},
    {"SOCKS_", ERROR_PROXY, "the proxy failed"},
    {"TOO_MANY_REDIRECTS", ERROR_REDIRECTS, "it redirects without end"},
    {"BLOCKED_BY_CLIENT", ERROR_BLOCKED,
     "--block refuses it, or it is outside a local page's folder"},
    {"UNSAFE_PORT", ERROR_BLOCKED, "Chromium refuses this port"},
    {"UNSAFE_REDIRECT", ERROR_BLOCKED, "it redirects to a scheme that Chromium refuses"},
    {"INVALID_URL", ERROR_INPUT, "the browser cannot read the URL"},
    {"", ERROR_NETWORK, "it could not be loaded"},
};

/* A browser with no route at all says so in place of the true cause. */
static const char *cause_of(const char *url, const char *failure)
{
    const char *name = starts_with(failure, "net::ERR_") ? failure + strlen("net::ERR_") : failure;
    AUTO_URL struct url parts = {0};

    if (strcmp(name, "INTERNET_DISCONNECTED") != 0 || url_parse(url, &parts) < 0)
        return name;
    bool address = strchr(parts.host, ':') || !parts.host[strspn(parts.host, "0123456789.")];
    return address ? "ADDRESS_UNREACHABLE" : "NAME_NOT_RESOLVED";
}

static int explain(struct page *page, const char *url, const char *failure)
{
    const char *name = cause_of(url, failure);
    size_t i = 0;

    while (!starts_with(name, failures[i].prefix))
        i++;
    free(page->shot->unreached);
    page->shot->unreached = xstrdup(url);
    return fail(failures[i].code, "%.200s: %s (%.100s)", url,
                shot_say(page->settings, failures[i].message), failure);
}

int load_send(struct page *page)
{
    page->navigation.blank = !strcmp(page->url, "about:blank");
    return page_send(page, "Page.navigate", json_make("{'url':%s}", page->url));
}

int load_await_start(struct page *page, int id)
{
    const struct document *tried = &page->navigation.coming;
    AUTO_JSON cJSON *reply = page_await(page, id);

    if (!reply && error_code() == ERROR_BROWSER && strstr(error_message(), "invalid URL"))
        return explain(page, page->url, "net::ERR_INVALID_URL");
    if (!reply)
        return -1;
    if (!json_is(reply, "errorText", "net::ERR_ABORTED"))
        return 0; /* any other failure shows an error page, and load_check() reads that */

    /* The events that say why may follow the reply. */
    while (page->navigation.fetching)
        if (page_step(page, NO_DEADLINE) < 0)
            return -1;
    int status = tried->status ? tried->status : tried->wire_status;
    if (status == 204 || status == 205)
        return fail(ERROR_NO_CONTENT, "the server answered %d, which has no page to show", status);
    if (json_true(reply, "isDownload") || status / 100 == 2)
        return fail(ERROR_DOWNLOAD, "%.200s is a download, not a page%s", tried->url ?: page->url,
                    shot_say(page->settings, "; --downloads keeps it"));
    return explain(page, page->url, "net::ERR_ABORTED");
}

static bool is_loaded(const struct page *page)
{
    const struct navigation *navigation = &page->navigation;

    if (!navigation->commits || navigation_pending(navigation))
        return false;
    return page->partial ||
           (page->settings->wait == WAIT_DOM ? navigation->shown.parsed : navigation->shown.loaded);
}

/*
 * Chromium never calls the network idle while a stream or a long poll is open. This is the time at
 * which it is idle but for those, if nothing more happens. A long poll looks like any slow request,
 * so one that has taken `patience` ms counts as one.
 */
static double nearly_idle_at(const struct request_log *log, double patience)
{
    double at = log->last_ended + IDLE_MS;

    for (size_t i = 0; i < log->open_count; i++)
        at = MAX(at,
                 log->open[i].began + (log->open[i].kind == REQUEST_STREAM ? IDLE_MS : patience));
    return log->open_count ? at : NO_DEADLINE;
}

/* When the wait is over, if nothing more happens: 0 if it is, and NO_DEADLINE if it never is. */
static double ready_at(const struct page *page, double loaded, double patience)
{
    const struct document *shown = &page->navigation.shown;

    if (!is_loaded(page))
        return NO_DEADLINE;
    if (page->settings->wait != WAIT_IDLE || page->partial || shown->idle || shown->failure)
        return 0;
    return MAX(nearly_idle_at(&page->log, patience), loaded + IDLE_MS);
}

static void warn_of_slow_requests(struct page *page)
{
    for (size_t i = 0; i < page->log.open_count; i++)
        if (page->log.open[i].kind != REQUEST_STREAM)
            page_warn(page, "%s took %.200s for a long poll, and did not wait for its end",
                      shot_say(page->settings, "--wait idle"), page->log.open[i].url);
}

int load_wait(struct page *page)
{
    double patience = page_patience(page) * 1e3, loaded = now_ms(), until = NO_DEADLINE;
    int most = DOCUMENTS_MAX + 2 * (int)page->steps_done;

    while (page->navigation.commits <= most &&
           (until = ready_at(page, loaded, patience)) > now_ms()) {
        bool loading = !is_loaded(page);
        if (page_step(page, until) < 0 && !page_time_is_up(page, until))
            return -1;
        loaded = loading ? now_ms() : loaded;
    }
    if (until > 0)
        warn_of_slow_requests(page);
    if (page->navigation.commits > most)
        return fail(ERROR_REDIRECTS, "the page went on to another %d times", most);
    return 0;
}

int load_check(struct page *page)
{
    struct document *shown = &page->navigation.shown;

    /* For an HTTP error with no body, or a challenge, Chromium shows an error page of its own. */
    if (shown->failure && !shown->status && strstr(shown->failure, "_AUTH_") &&
        !strstr(shown->failure, "SSL_"))
        shown->status = shown->wire_status >= 400 ? shown->wire_status : 401;
    if (shown->failure && !shown->status && strstr(shown->failure, "HTTP_RESPONSE_CODE"))
        shown->status = shown->wire_status;
    if (shown->failure && shown->status < 400)
        return explain(page, shown->url, shown->failure);
    if (page->local.base && shown->status == 413)
        return fail(ERROR_TOO_LARGE, "a local file may be at most %zu MiB", LOCAL_FILE_MAX / MIB);
    if (page->local.base && shown->status >= 400)
        return fail(ERROR_INPUT, "%.200s cannot be read", shown->url);
    if (shown->status >= 400 && page->settings->fail_on_status)
        return fail(ERROR_HTTP, "the server answered with status %d", shown->status);
    return 0;
}

int load_check_url(const struct page *page)
{
    const char *pattern = page->settings->expect_url;
    AUTO_FREE char *url = pattern ? local_restore(&page->local, page->navigation.shown.url) : NULL;

    return !pattern || pattern_fits(pattern, url)
               ? 0
               : fail(ERROR_ELSEWHERE, "it landed on %.200s, and not on --expect-url %.200s", url,
                      pattern);
}
