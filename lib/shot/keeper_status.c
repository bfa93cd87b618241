#include "shot/keeper_status.h"

#include "base/text.h"
#include "base/url.h"
#include "base/url_compare.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"

enum { KEEPER_SECONDS = 5 };

/* HOST:PORT, as a refusal has it. */
static char *address_of(const char *url)
{
    AUTO_FREE char *host = url_host(url);
    AUTO_URL struct url parts = {0};

    return !host || url_parse(url, &parts) < 0 ? NULL
                                               : xformat("%s:%s", host,
                                                         *parts.port ? parts.port
                                                         : !strcmp(parts.scheme, "https") ? "443"
                                                                                          : "80");
}

/* The browser sees only a failed connection. The keeper knows if the policy or the proxy did it. */
static void blame_network(cJSON *error, const cJSON *status, const struct shot *shot)
{
    const char *url = shot->unreached;
    AUTO_FREE char *origin = url && error_named(json_string(error, "code", "")) == ERROR_CONNECT
                                 ? address_of(url)
                                 : NULL;
    const char *proxy_error = json_string(status, "proxy_error", NULL);
    AUTO_FREE char *message = NULL;
    const char *chosen = NULL;
    const cJSON *each;

    if (!origin)
        return;
    cJSON_ArrayForEach (each, json_get(status, "refused")) {
        const char *address = cJSON_IsString(each) ? each->valuestring : "";
        if (ends_with(address, strrchr(origin, ':')) &&
            (!chosen || *chosen == '[' || ends_with(origin, address)))
            chosen = address;
    }
    if (chosen)
        message = xformat("%.200s: the network policy refused %s; to open it, use: %s %s", url,
                          chosen, shot->settings->tab.names->allow, chosen);
    else if (proxy_error)
        message = xformat("%.200s: %s", url, proxy_error);
    if (message) {
        json_set_string(error, "code", error_name(chosen ? ERROR_BLOCKED : ERROR_PROXY));
        json_set_string(error, "message", message);
    }
}

/* A host that reaches the internet only through a proxy usually says so in the environment. */
static void mention_unused_proxy(cJSON *error, const struct request *request,
                                 const struct shot *shot)
{
    const char *url = shot->unreached;
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy",
                                            "ALL_PROXY"};
    enum error_code code = error_named(json_string(error, "code", ""));

    if (!url || !starts_with(url, "http") || request->has_proxy ||
        json_get(request->net, "proxy") || json_get(request->net, "replay") ||
        (code != ERROR_CONNECT && code != ERROR_DNS && code != ERROR_TIMEOUT))
        return;
    for (size_t i = 0; i < COUNT(variables); i++) {
        if (!*(getenv(variables[i]) ?: ""))
            continue;
        AUTO_FREE char *message = xformat("%s; %s is set, but a clone uses only the proxy of: %s",
                                          json_string(error, "message", ""), variables[i],
                                          shot->settings->tab.names->proxy);
        json_set_string(error, "message", message);
        return;
    }
}

static void explain(struct shot *shot, const struct request *request, const cJSON *status)
{
    cJSON *clone = json_get(shot->descriptor, "clone"),
          *error = json_get(shot->descriptor, "error");

    blame_network(error, status, shot);
    mention_unused_proxy(error, request, shot);
    if (*json_string(status, "console", ""))
        json_set(error, "console", json_copy(json_get(status, "console")));
    if (json_true(status, "kept") && !request->clone.kept) {
        json_set(clone, "kept", cJSON_CreateTrue());
        json_remove(clone, "target");
    }
}

static int fetch_pcap(struct cdp *cdp, size_t length, struct buf *pcap)
{
    while (pcap->length < length) {
        AUTO_JSON cJSON *piece =
            cdp_ask_keeper(cdp, json_make("{'fcvm':'pcap','from':%d}", (int)pcap->length),
                           deadline_in(KEEPER_SECONDS));
        if (!piece || base64_decode(json_string(piece, "data", ""), pcap) < 0) {
            buf_free(pcap);
            return -1;
        }
        if (!*json_string(piece, "data", ""))
            break;
    }
    pcap->length = MIN(pcap->length, length); /* a kept clone's goes on growing */
    return 0;
}

static int take_record(struct shot *shot, const struct request *request, const cJSON *traffic,
                       struct buf *pcap)
{
    static const char *const flags[] = {"contacts_cut", "pcap_cut"};

    if (!traffic)
        return -1;
    if ((request->wants_contacts && !json_get(traffic, "contacts")) ||
        (request->wants_pcap && !json_get(traffic, "pcap_bytes")))
        return fail(ERROR_USAGE, "put fc-netslot before fc-clone in the pipeline");
    if (json_get(traffic, "contacts"))
        json_set(shot->descriptor, "contacts", json_copy(json_get(traffic, "contacts")));
    for (size_t i = 0; i < COUNT(flags); i++)
        if (json_true(traffic, flags[i]))
            json_set(shot->descriptor, flags[i], cJSON_CreateTrue());
    return fetch_pcap(shot->cdp, (size_t)json_int(traffic, "pcap_bytes", 0), pcap);
}

int keeper_consult(struct shot *shot, const struct request *request, struct buf *pcap)
{
    bool failed = json_get(shot->descriptor, "error");
    bool recorded = request->wants_contacts || request->wants_pcap;
    double rest = descriptor_retry_after(shot->descriptor);

    if (!failed && !recorded && rest == 0 && !request->clone.wants_usage)
        return 0;
    AUTO_JSON cJSON *status = cdp_ask_keeper(
        shot->cdp,
        json_make("{'fcvm':%s,'last':true,'retry_after':%f}", failed ? "failed" : "status", rest),
        deadline_in(KEEPER_SECONDS));
    if (request->clone.wants_usage && json_get(status, "usage"))
        json_set(shot->descriptor, "usage", json_copy(json_get(status, "usage")));
    if (failed)
        explain(shot, request, status);
    if (recorded && take_record(shot, request, json_get(status, "traffic"), pcap) < 0)
        return fail_context("the clone's traffic was not recorded");
    return 0;
}

bool keeper_had_other_clients(struct cdp *cdp)
{
    AUTO_JSON cJSON *status =
        cdp_ask_keeper(cdp, json_make("{'fcvm':'status'}"), deadline_in(KEEPER_SECONDS));
    return json_int(status, "clients", 0) != 1;
}
