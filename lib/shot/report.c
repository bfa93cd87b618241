#include "shot/report.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/url_compare.h"

int report_ask_certificate(struct tab *tab)
{
    const struct document *shown = &tab_navigation(tab)->shown;
    AUTO_FREE char *origin =
        cJSON_IsObject(json_get(shown->server, "certificate")) ? url_origin(shown->url) : NULL;

    return origin ? tab_send(tab, "Network.getCertificate", json_make("{'origin':%s}", origin)) : 0;
}

int report_take_certificate(struct tab *tab, int id)
{
    AUTO_JSON cJSON *reply = id ? tab_await(tab, id) : NULL;
    const char *first = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(reply, "tableNames"), 0));
    cJSON *certificate = json_get(tab_navigation(tab)->shown.server, "certificate");
    AUTO_BUF struct buf bytes = {0};

    if (id && !reply && error_code() != ERROR_BROWSER)
        return -1;
    if (first && cJSON_IsObject(certificate) && base64_decode(first, &bytes) == 0) {
        AUTO_FREE char *sum = digest_bytes(bytes.data, bytes.length);
        json_set_string(certificate, "fingerprint", sum);
    }
    return 0;
}

static void add_flag(cJSON *result, const char *name, bool set)
{
    if (set)
        json_set(result, name, cJSON_CreateTrue());
}

cJSON *report_result(struct tab *tab, const char *title, const cJSON *value, const char *led_to)
{
    const struct navigation *navigation = tab_navigation(tab);
    const struct document *document =
        navigation->commits ? &navigation->shown : &navigation->coming;
    const char *url = document->url ?: tab_url(tab);
    AUTO_FREE char *now = text_utc_now();
    cJSON *result = json_make(
        "{'url':%s,'status':null,'title':%s,'files':{},'eval':null,'redirects':[]}", url, title);

    if (document->status && starts_with(url, "http"))
        json_set_number(result, "status", document->status);
    if (document->loaded_url && strcmp(document->loaded_url, url) != 0)
        json_set_string(result, "loaded_url", document->loaded_url);
    if (led_to)
        json_set_string(result, "led_to", led_to);
    if (led_to && !navigation->commits)
        json_set_string(result, "url", tab_url(tab));
    if (navigation->redirects)
        json_set(result, "redirects", json_copy(navigation->redirects));
    json_set(result, "navigation", navigation_timing(navigation));
    json_set(result, "console_errors", json_copy(tab_log(tab)->errors));
    json_set(result, "failed_requests", json_copy(tab_log(tab)->failed));
    json_set(result, "downloads", downloads_describe(tab_downloads(tab)));
    json_set(result, "server", document->server ? json_copy(document->server) : cJSON_CreateNull());
    json_set_string(result, "time", now);
    if (document->retry_after > 0)
        json_set_number(result, "retry_after", document->retry_after);
    add_flag(result, "partial", tab_has_flag(tab, TAB_PARTIAL));
    add_flag(result, "cut", tab_has_flag(tab, TAB_CUT) || tab_downloads(tab)->overflowed);
    add_flag(result, "unsettled", tab_has_flag(tab, TAB_UNSETTLED));
    if (tab_warnings(tab)->count)
        json_set(result, "warnings", json_of_strings(tab_warnings(tab)));
    local_restore_json(tab_local(tab), result);
    json_set(result, "eval", value ? json_copy(value) : cJSON_CreateNull());
    return result;
}
