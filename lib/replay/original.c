#include "replay/original.h"

#include "base/text.h"
#include "base/url.h"
#include "descriptor/descriptor.h"
#include "urllist/urllist.h"

enum { ORIGINAL_VERSION = 1 };

/* The options that shape a page, but hold no secret and name no file: a capture may be given away,
 * or come from a stranger. */
static cJSON *harmless(const cJSON *options)
{
    static const char *const keys[] = {"viewport",  "scale",         "mobile",     "dark",
                                       "full_page", "selector",      "clip",       "max_height",
                                       "wait",      "best_effort",   "user_agent", "locale",
                                       "timezone",  "wait_selector", "scroll",     "delay",
                                       "timeout",   "block",         "block_type"};
    cJSON *kept = cJSON_CreateObject();

    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_get(options, keys[i]))
            json_set(kept, keys[i], json_copy(json_get(options, keys[i])));
    return kept;
}

void original_keep(cJSON *har, const cJSON *request, const struct rendering *seen)
{
    AUTO_FREE char *url = url_without_password(json_string(request, "url", ""));
    AUTO_JSON cJSON *options = harmless(json_get(request, "options"));
    AUTO_FREE char *dom = base64_encode(seen->dom.data, seen->dom.length);
    AUTO_FREE char *png = base64_encode(seen->picture.data, seen->picture.length);

    json_set(cJSON_GetArrayItem(json_get(har, "log.pages"), 0), ORIGINAL_KEY,
             json_make("{'v':%d,'url':%s,'options':%j,'dom':%s,'png':%s}", ORIGINAL_VERSION, url,
                       options, dom, png));
}

cJSON *original_recall(const cJSON *page, struct rendering *seen)
{
    const cJSON *kept = json_get(page, ORIGINAL_KEY);

    if (json_int(kept, "v", 0) != ORIGINAL_VERSION) {
        error_set(ERROR_INPUT, "another version of fcvm captured it; capture it again");
        return NULL;
    }
    AUTO_FREE char *url = urllist_web_url(json_string(kept, "url", ""));
    AUTO_JSON cJSON *options = harmless(json_get(kept, "options"));
    if (!url || base64_decode(json_string(kept, "dom", ""), &seen->dom) < 0 ||
        base64_decode(json_string(kept, "png", ""), &seen->picture) < 0) {
        error_prefix("its original is damaged");
        error_recode(ERROR_INPUT);
        return NULL;
    }
    return json_make("{'v':%d,'url':%s,'options':%j}", DESCRIPTOR_VERSION, url, options);
}
