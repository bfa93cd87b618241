#include "tab/cache_bounds.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "cache/rules.h"

bool cache_is_home(const struct tab *tab, const char *url)
{
    AUTO_FREE char *home = tab_home(tab), *origin = url_origin(url ?: "");
    return home && origin && !strcmp(home, origin);
}

bool cache_stayed_home(struct tab *tab)
{
    const struct navigation *navigation = tab_navigation(tab);
    const cJSON *each;

    cJSON_ArrayForEach (each, navigation->redirects)
        if (!cache_is_home(tab, json_string(each, "url", NULL)))
            return false;
    return cache_is_home(tab, navigation->shown.url ?: navigation->coming.url) &&
           (!navigation->fetching || cache_is_home(tab, navigation->coming.url));
}

/*
 * Chromium does not hold our answers to Cross-Origin-Resource-Policy, whose verdict depends on the
 * origin that asks. So only the main frame has the cache.
 */
const char *cache_url_for(const struct tab *tab, const cJSON *params)
{
    const char *url = json_string(params, "request.url", "");
    size_t length = 0;

    while (url[length] > ' ')
        length++;
    return starts_with(url, "http") && !url[length] && length <= REQUEST_LOG_TEXT_MAX &&
                   json_is(params, "frameId", tab_id(tab)) &&
                   json_is(params, "request.method", "GET") &&
                   cache_may_serve(json_get(params, "request.headers"))
               ? url
               : NULL;
}
