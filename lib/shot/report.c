/* What a result says of its page. */
#include "base/digest.h"
#include "base/text.h"
#include "base/url_compare.h"
#include "shot/page.h"

int report_ask_certificate(struct page *page)
{
    const struct document *shown = &page->navigation.shown;
    AUTO_FREE char *origin =
        cJSON_IsObject(json_get(shown->server, "certificate")) ? url_origin(shown->url) : NULL;

    return origin ? page_send(page, "Network.getCertificate", json_make("{'origin':%s}", origin))
                  : 0;
}

int report_take_certificate(struct page *page, int id)
{
    AUTO_JSON cJSON *reply = id ? page_await(page, id) : NULL;
    const char *first = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(reply, "tableNames"), 0));
    cJSON *certificate = json_get(page->navigation.shown.server, "certificate");
    AUTO_BUF struct buf bytes = {0};

    if (id && !reply && error_code() != ERROR_BROWSER)
        return -1;
    if (first && cJSON_IsObject(certificate) && base64_decode(first, &bytes) == 0) {
        AUTO_FREE char *sum = digest_small(bytes.data, bytes.length);
        json_set_string(certificate, "fingerprint", sum);
    }
    return 0;
}

static void add_flag(cJSON *result, const char *name, bool set)
{
    if (set)
        json_set(result, name, cJSON_CreateTrue());
}

cJSON *report_result(const struct page *page)
{
    const struct navigation *navigation = &page->navigation;
    const struct document *document =
        navigation->commits ? &navigation->shown : &navigation->coming;
    AUTO_FREE char *now = text_utc_now();
    cJSON *result =
        json_make("{'url':%s,'status':null,'title':%s,'files':{},'eval':null,'redirects':[]}",
                  document->url ?: page->url, page->title);

    if (document->status && starts_with(document->url, "http"))
        json_set_number(result, "status", document->status);
    if (document->loaded_url && strcmp(document->loaded_url, document->url) != 0)
        json_set_string(result, "loaded_url", document->loaded_url);
    if (page->led_to)
        json_set_string(result, "led_to", page->led_to);
    if (page->led_to && !navigation->commits)
        json_set_string(result, "url", page->url);
    if (navigation->redirects)
        json_set(result, "redirects", json_copy(navigation->redirects));
    json_set(result, "navigation", navigation_timing(navigation));
    json_set(result, "console_errors", json_copy(page->log.errors));
    json_set(result, "failed_requests", json_copy(page->log.failed));
    json_set(result, "downloads", downloads_describe(&page->downloads));
    json_set(result, "server", document->server ? json_copy(document->server) : cJSON_CreateNull());
    json_set_string(result, "time", now);
    if (document->retry_after > 0)
        json_set_number(result, "retry_after", document->retry_after);
    add_flag(result, "partial", page->partial);
    add_flag(result, "cut", page->cut || page->downloads.overflowed);
    add_flag(result, "unsettled", page->unsettled);
    if (page->warnings.count)
        json_set(result, "warnings", json_of_strings(&page->warnings));
    local_restore_json(&page->local, result);
    json_set(result, "eval", page->value ? json_copy(page->value) : cJSON_CreateNull());
    return result;
}
