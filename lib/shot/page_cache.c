#include "shot/page_cache.h"

#include "base/text.h"
#include "tab/cache_intake.h"

struct page_cache {
    struct cache_folder *folder;
    struct cache_answers *answers;
    struct cache_intake *intake;
};

/* Replay must see every request, and a page that has credentials or our own answers may get files
 * of its own. */
static bool applies(const struct tab *tab, const cJSON *descriptor)
{
    const struct tab_settings *settings = tab_settings(tab);

    return starts_with(tab_url(tab), "http") && !starts_with(tab_url(tab), LOCAL_ORIGIN "/") &&
           !json_get(descriptor, "net.replay") && !settings->holds_response &&
           !settings->opens_local_network && !settings->secrets.count && !settings->secrets.saved &&
           !tab_url_auth(tab) && !cJSON_GetArraySize(settings->cookies) &&
           !settings->public_headers;
}

static char *scope_of(const struct tab *tab, const cJSON *descriptor)
{
    const struct tab_settings *settings = tab_settings(tab);
    const cJSON *net = json_get(descriptor, "net");
    AUTO_FREE char *home = tab_home(tab);
    AUTO_JSON cJSON *scope =
        json_make("[%s,%j,%j,%j,%j,%j,%j,%s,%s,%b,%b]", home, json_get(descriptor, "golden.name"),
                  json_get(net, "allow"), json_get(net, "deny"), json_get(net, "dns"),
                  json_get(net, "proxy"), json_get(descriptor, "options.proxy"),
                  settings->user_agent, settings->locale, settings->phone, settings->insecure);

    if (json_string(descriptor, "lease.owner", NULL))
        cJSON_AddItemToArray(scope, json_copy(json_get(descriptor, "lease.owner")));
    return json_print(scope);
}

int page_cache_open(struct page_cache **cache, struct tab *tab,
                    const struct shot_settings *settings, const cJSON *descriptor)
{
    /* Steps and scripts may log in. */
    if (!settings->cache || settings->steps.count || settings->script_after ||
        settings->tab.script_before || !applies(tab, descriptor))
        return 0;
    AUTO_FREE char *scope = scope_of(tab, descriptor);
    struct cache_folder *folder =
        cache_folder_open(settings->cache, scope, (size_t)settings->cache_mib * MIB);
    if (!folder)
        return -1;
    *cache = xalloc(sizeof **cache);
    **cache = (struct page_cache){folder, cache_answers_new(tab, folder)};
    return 0;
}

void page_cache_listen(struct page_cache *cache, struct tab *tab)
{
    if (cache)
        cache->intake = cache_intake_begin(tab);
}

struct cache_answers *page_cache_answers(const struct page_cache *cache)
{
    return cache ? cache->answers : NULL;
}

void page_cache_store(struct page_cache *cache)
{
    if (cache)
        cache_intake_store(cache->intake, cache->folder);
}

void page_cache_close(struct page_cache *cache)
{
    if (!cache)
        return;
    if (cache->intake)
        cache_intake_end(cache->intake);
    cache_answers_free(cache->answers);
    cache_folder_close(cache->folder);
    free(cache);
}
