/* What a line of results says about a crawl. */
#include "crawl/map.h"
#include "descriptor/descriptor.h"

#include <time.h>

/* A line that never reached a page has no time, and then it is 0. */
static double time_of(const cJSON *page)
{
    struct tm date = {0};
    return strptime(json_string(page, "time", ""), "%Y-%m-%dT%TZ", &date) ? (double)timegm(&date)
                                                                          : 0;
}

/* Whether the same request might fare better later. A killed round leaves such failures. */
static bool may_pass(const cJSON *result)
{
    static const enum error_code lasting[] = {
        ERROR_INPUT,     ERROR_BLOCKED,   ERROR_DOWNLOAD, ERROR_NO_CONTENT, ERROR_HTTP,  ERROR_TLS,
        ERROR_REDIRECTS, ERROR_TOO_LARGE, ERROR_SCRIPT,   ERROR_SELECTOR,   ERROR_DENIED};

    if (descriptor_is_unfinished(result))
        return true;
    for (size_t i = 0; i < COUNT(lasting); i++)
        if (json_is(result, "error.code", error_name(lasting[i])))
            return false;
    return json_get(result, "error");
}

/* By RFC 9309, a 4xx or endless redirects mean that there are no rules. */
static void add_robots(struct site *site, const cJSON *result, int status, double time)
{
    const char *file = json_string(result, "shot.files.body", NULL);
    bool absent =
        (status / 100 == 4 && status != 429) || json_is(result, "error.code", "redirects");

    if (!absent && (!file || json_get(result, "error") || status >= 400)) {
        site->failures++;
        site->failed_at = time;
        return;
    }
    free(site->file);
    site->file = absent ? NULL : xstrdup(file);
    site->known = true;
    site->time = time;
    site->failures = 0;
}

/* A page may write any URL of its origin into its address bar, without going there. */
static char *landing_of(const cJSON *result)
{
    const char *url = json_string(result, "shot.loaded_url", json_string(result, "shot.url", ""));
    return cJSON_GetArraySize(json_get(result, "shot.redirects")) ? map_spell(url) : NULL;
}

static void add_page(struct map *map, struct place *place, const cJSON *result)
{
    AUTO_FREE char *from = map_spell(json_string(result, "from", ""));
    AUTO_FREE char *landed = landing_of(result);
    bool again = may_pass(result);
    bool failed = json_get(result, "error") || (again && !json_true(result, "shot.partial"));

    map_note_spelling(place, json_string(result, "url", ""));
    map_want(place, from ? map_place(map, from) : NULL, MAX(json_int(result, "depth", 0), 0));
    place->is_start |= !from;
    place->site->is_start |= !from;
    place->is_sitemap |= json_is(result, "crawl.kind", "sitemap");
    if (!json_is(result, "error.code", "robots")) /* it was not tried, and the rules may change */
        place->done |= !again || ++place->attempts >= CRAWL_ATTEMPTS;
    place->blamed |= json_is(result, "error.stage", "input");
    if (again && !place->request && json_get(result, "options"))
        place->request = json_make("{'url':%j,'options':%j}", json_get(result, "url"),
                                   json_get(result, "options"));
    if (failed)
        return;
    if (landed && !again)
        map_place(map, landed)->done = true;
    free(place->led_to);
    place->led_to = xstrdup_or_null(json_string(result, "shot.led_to", NULL));
    if (landed && !from && strcmp(map_site(map, landed)->origin, place->site->origin) != 0)
        place->landed = map_site(map, landed);
    const char *file =
        json_string(result, place->is_sitemap ? "shot.files.body" : "shot.files.links", NULL);
    free(place->file);
    place->file = xstrdup_or_null(file);
    /* A download or a redirect has no page, and so no links. */
    place->lacks_links =
        !file && !place->led_to && !cJSON_GetArraySize(json_get(result, "shot.downloads"));
}

void map_add_result(void *context, const cJSON *result)
{
    struct map *map = context;
    AUTO_FREE char *url = map_spell(json_string(result, "url", ""));
    const cJSON *page = json_get(result, "shot") ?: json_get(result, "error.evidence");
    int status = json_int(page, "status", 0);

    if (!url && json_get(result, "error"))
        strings_add(&map->mistakes, xstrdup(json_string(result, "error.message", "")));
    if (!url || (!page && !json_get(result, "error")))
        return;
    struct site *site = map_site(map, url);
    double time = time_of(page);

    /* The time has lost its fraction of a second. */
    site->last_visit = MAX(site->last_visit, time + 1);
    if (descriptor_retry_after(result) > 0)
        site->rest_until = MAX(site->rest_until, time + 1 + descriptor_retry_after(result));
    if (json_is(result, "crawl.kind", "robots"))
        add_robots(site, result, status, time);
    else
        add_page(map, map_place(map, url), result);
}
