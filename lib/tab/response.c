#include "tab/response.h"

#include "base/text.h"
#include "tab/request_log.h"

#include <time.h>

cJSON *response_time(double seconds, bool with_ms)
{
    long long ms = seconds > 0 && seconds < 1e12 ? (long long)(seconds * 1e3) : 0;
    char date[32];

    strftime(date, sizeof date, "%FT%T", gmtime_r(&(time_t){ms / 1000}, &(struct tm){0}));
    AUTO_FREE char *text = with_ms ? xformat("%s.%03lldZ", date, ms % 1000) : xformat("%sZ", date);
    return cJSON_CreateString(text);
}

static cJSON *text_at(const cJSON *json, const char *path)
{
    AUTO_FREE char *text = xstrndup(json_string(json, path, ""), REQUEST_LOG_TEXT_MAX);
    return cJSON_CreateString(text);
}

/* Behind a proxy, a name has an address from PROXY_NAMES, which is not the server's. */
static char *address_of(const cJSON *response)
{
    const char *given = json_string(response, "remoteIPAddress", "");

    given += *given == '[';
    return *given && !starts_with(given, "240.0.") ? xstrndup(given, MIN(strcspn(given, "]"), 45))
                                                   : NULL;
}

static bool is_valid(const cJSON *response)
{
    return json_is(response, "securityState", "secure");
}

cJSON *response_server(const cJSON *response)
{
    const cJSON *tls = json_get(response, "securityDetails");
    AUTO_FREE char *address = address_of(response);
    int port = json_int(response, "remotePort", 0);

    if (!port && !tls)
        return NULL;
    cJSON *server = json_make("{'address':%s,'port':%d,'certificate':null}", address, port);
    if (!tls)
        return server;
    cJSON *certificate = cJSON_CreateObject();
    json_set(certificate, "subject", text_at(tls, "subjectName"));
    json_set(certificate, "issuer", text_at(tls, "issuer"));
    json_set(certificate, "valid_from", response_time(json_number(tls, "validFrom", 0), false));
    json_set(certificate, "valid_to", response_time(json_number(tls, "validTo", 0), false));
    json_set(certificate, "fingerprint", cJSON_CreateNull());
    json_set(certificate, "valid", cJSON_CreateBool(is_valid(response)));
    json_set(certificate, "checked", json_make("['chain','name','dates']"));
    json_set_string(certificate, "revocation", "unchecked");
    json_set(server, "certificate", certificate);
    return server;
}

void response_add_to_entry(const cJSON *response, cJSON *entry)
{
    const cJSON *tls = json_get(response, "securityDetails");
    AUTO_FREE char *address = address_of(response);

    if (address)
        json_set_string(entry, "serverIPAddress", address);
    if (json_int(response, "remotePort", 0))
        json_set_number(entry, "_serverPort", json_int(response, "remotePort", 0));
    if (tls)
        json_set(entry, "_securityDetails",
                 json_make("{'protocol':%s,'cipher':%s,'subjectName':%s,'issuer':%s,'validFrom':%f,"
                           "'validTo':%f,'valid':%b,'revocation':'unchecked'}",
                           json_string(tls, "protocol", ""), json_string(tls, "cipher", ""),
                           json_string(tls, "subjectName", ""), json_string(tls, "issuer", ""),
                           json_number(tls, "validFrom", 0), json_number(tls, "validTo", 0),
                           is_valid(response)));
}

double response_retry_after(int status, const cJSON *headers)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(headers, "Retry-After"));
    struct tm date = {0};

    if (!text || (status != 429 && status != 503))
        return 0;
    double seconds = strptime(text, "%a, %d %b %Y %T GMT", &date)
                         ? difftime(timegm(&date), time(NULL))
                         : (double)strtol(text, NULL, 10);
    return MIN(MAX(seconds, 0), 3600);
}
