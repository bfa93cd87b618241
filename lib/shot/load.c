#include "shot/load.h"

#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "tab/url_pattern.h"

enum { DOCUMENTS_MAX = 20, IDLE_MS = 500 };

static const struct {
    const char *prefix;
    enum error_code code;
    const char *message;
} failures[] = {
    {"NAME_", ERROR_DNS, "the host's name was not found"},
    {"DNS_", ERROR_DNS, "the host's name was not found"},
    {"CERT", ERROR_TLS, "the certificate is not valid"},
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
    {"BLOCKED_BY_CLIENT", ERROR_BLOCKED, "a filter refuses it"},
    {"UNSAFE_PORT", ERROR_BLOCKED, "Chromium refuses this port"},
    {"UNSAFE_REDIRECT", ERROR_BLOCKED, "it redirects to a scheme that Chromium refuses"},
    {"INVALID_URL", ERROR_INPUT, "the browser cannot read the URL"},
    {"", ERROR_NETWORK, "it could not be loaded"},
};

/* With no route at all, Chromium reports every failure as INTERNET_DISCONNECTED. */
static const char *cause_of(const char *url, const char *failure)
{
    const char *name = starts_with(failure, "net::ERR_") ? failure + strlen("net::ERR_") : failure;
    AUTO_URL struct url parts = {0};

    if (strcmp(name, "INTERNET_DISCONNECTED") != 0 || url_parse(url, &parts) < 0)
        return name;
    bool address = strchr(parts.host, ':') || !parts.host[strspn(parts.host, "0123456789.")];
    return address ? "ADDRESS_UNREACHABLE" : "NAME_NOT_RESOLVED";
}

static char *describe(const struct tab *tab, const char *name, const char *message)
{
    const struct setting_names *names = tab_settings(tab)->names;

    if (starts_with(name, "CERT") && names->insecure)
        return xformat("%s; %s accepts it", message, names->insecure);
    if (!strcmp(name, "BLOCKED_BY_CLIENT"))
        return xformat("%s refuses it%s", names->block,
                       tab_local(tab)->base ? ", or it is outside a local page's folder" : "");
    return xstrdup(message);
}

static int explain(const struct tab *tab, const char *url, const char *failure)
{
    const char *name = cause_of(url, failure);
    size_t i = 0;

    while (!starts_with(name, failures[i].prefix))
        i++;
    AUTO_FREE char *message = describe(tab, name, failures[i].message);
    return fail(failures[i].code, "%.200s: %s (%.100s)", url, message, failure);
}

int load_await_start(struct tab *tab, int id)
{
    const struct document *tried = &tab_navigation(tab)->coming;
    AUTO_JSON cJSON *reply = tab_await(tab, id);

    if (!reply && error_code() == ERROR_BROWSER && strstr(error_message(), "invalid URL"))
        return explain(tab, tab_url(tab), "net::ERR_INVALID_URL");
    if (!reply)
        return -1;
    if (!json_is(reply, "errorText", "net::ERR_ABORTED"))
        return 0; /* any other failure shows an error page, and load_check() reads that */

    /* The events that say why may follow the reply. */
    while (tab_navigation(tab)->fetching)
        if (tab_step(tab, NO_DEADLINE) < 0)
            return -1;
    int status = tried->status ? tried->status : tried->wire_status;
    if (status == 204 || status == 205)
        return fail(ERROR_NO_CONTENT, "the server answered %d, which has no page to show", status);
    const char *flag = tab_settings(tab)->names->downloads;
    AUTO_FREE char *advice = flag ? xformat("; %s keeps it", flag) : NULL;
    if (json_true(reply, "isDownload") || status / 100 == 2)
        return fail(ERROR_DOWNLOAD, "%.200s is a download, not a page%s",
                    tried->url ?: tab_url(tab), advice ?: "");
    return explain(tab, tab_url(tab), "net::ERR_ABORTED");
}

static bool is_loaded(struct tab *tab, enum wait_event event)
{
    const struct navigation *navigation = tab_navigation(tab);

    if (!navigation->commits || navigation_pending(navigation))
        return false;
    return tab_has_flag(tab, TAB_PARTIAL) ||
           (event == WAIT_DOM ? navigation->shown.parsed : navigation->shown.loaded);
}

/*
 * Chromium never calls the network idle while a stream or a long poll is open. This is the time at
 * which it is idle but for those, if nothing more happens. A long poll looks like any slow request,
 * so one that has taken `poll_ms` ms counts as one.
 */
static double nearly_idle_at(const struct request_log *log, double poll_ms)
{
    double at = log->last_ended + IDLE_MS;

    for (size_t i = 0; i < log->open_count; i++)
        at =
            MAX(at, log->open[i].began + (log->open[i].kind == REQUEST_STREAM ? IDLE_MS : poll_ms));
    return log->open_count ? at : NO_DEADLINE;
}

/* When the wait is over, if nothing more happens: 0 if it is, and NO_DEADLINE if it never is. */
static double ready_at(struct tab *tab, enum wait_event event, double loaded, double poll_ms)
{
    const struct document *shown = &tab_navigation(tab)->shown;

    if (!is_loaded(tab, event))
        return NO_DEADLINE;
    if (event != WAIT_IDLE || tab_has_flag(tab, TAB_PARTIAL) || shown->idle || shown->failure)
        return 0;
    return MAX(nearly_idle_at(tab_log(tab), poll_ms), loaded + IDLE_MS);
}

static void warn_of_slow_requests(struct tab *tab)
{
    for (size_t i = 0; i < tab_log(tab)->open_count; i++)
        if (tab_log(tab)->open[i].kind != REQUEST_STREAM)
            tab_warn(tab, "%s took %.200s for a long poll, and did not wait for its end",
                     tab_settings(tab)->names->wait_idle, tab_log(tab)->open[i].url);
}

int load_wait(struct tab *tab, enum wait_event event, size_t steps_done)
{
    double poll_ms = tab_spare_seconds(tab) * 1e3, loaded = now_ms(), until = NO_DEADLINE;
    int most = DOCUMENTS_MAX + 2 * (int)steps_done;

    while (tab_navigation(tab)->commits <= most &&
           (until = ready_at(tab, event, loaded, poll_ms)) > now_ms()) {
        bool loading = !is_loaded(tab, event);
        if (tab_step(tab, until) < 0 && !tab_time_is_up(tab, until))
            return -1;
        loaded = loading ? now_ms() : loaded;
    }
    if (until > 0)
        warn_of_slow_requests(tab);
    if (tab_navigation(tab)->commits > most)
        return fail(ERROR_REDIRECTS, "the page went on to another %d times", most);
    return 0;
}

int load_check(struct tab *tab, bool fail_on_status)
{
    const struct document *shown = &tab_navigation(tab)->shown;

    if (shown->failure && shown->status < 400)
        return explain(tab, shown->url, shown->failure);
    if (tab_local(tab)->base && shown->status == 413)
        return fail(ERROR_TOO_LARGE, "a local file may be at most %zu MiB", LOCAL_FILE_MAX / MIB);
    if (tab_local(tab)->base && shown->status >= 400)
        return fail(ERROR_INPUT, "%.200s cannot be read", shown->url);
    if (shown->status >= 400 && fail_on_status)
        return fail(ERROR_HTTP, "the server answered with status %d", shown->status);
    return 0;
}

int load_check_url(struct tab *tab, const char *pattern)
{
    AUTO_FREE char *url =
        pattern ? local_restore(tab_local(tab), tab_navigation(tab)->shown.url) : NULL;

    return !pattern || pattern_fits(pattern, url)
               ? 0
               : fail(ERROR_ELSEWHERE, "it landed on %.200s, and not on --expect-url %.200s", url,
                      pattern);
}

int load_explain_timeout(struct tab *tab, const char *phase)
{
    const struct setting_names *names = tab_settings(tab)->names;
    const struct navigation *navigation = tab_navigation(tab);
    const char *late = tab_log(tab)->open_count ? tab_log(tab)->open[0].url : NULL;
    bool loading = !strcmp(phase, "navigate");
    bool hopeless = tab_has_flag(tab, TAB_PARTIAL) || !navigation->commits;
    AUTO_FREE char *advice =
        xformat("raise %s%s%s", loading ? names->load_timeout : names->timeout,
                hopeless ? "" : ", or use ", hopeless ? "" : names->best_effort);

    if (!navigation->commits)
        return fail(ERROR_TIMEOUT, "the page did not answer in time; %s", advice);
    if (navigation->fetching)
        late = navigation->coming.url;
    else if (!strcmp(phase, "capture"))
        return fail(ERROR_TIMEOUT, "the page could not be captured in time; %s", advice);
    else if (!loading)
        return fail(ERROR_TIMEOUT, "%s; %s", error_message(), advice);
    return fail(ERROR_TIMEOUT, "the page did not finish loading in time%s%.200s; %s",
                late ? ", and was waiting for " : "", late ?: "", advice);
}
