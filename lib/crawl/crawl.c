#include "crawl/crawl.h"

#include "base/file.h"
#include "base/text.h"
#include "crawl/bounds.h"
#include "crawl/links.h"
#include "descriptor/descriptor.h"
#include "descriptor/results.h"
#include "urllist/urllist.h"

#include <limits.h>
#include <time.h>

enum { ROBOTS_SECONDS = 24 * 3600 };

struct crawl {
    struct map map;
    struct bounds bounds;
    bool obeys, planned;
    void (*warn)(const char *format, ...);
    cJSON *failures; /* lines to give before any request */
    int depth;       /* of this round */
    size_t next, given;
};

static void ignore_cut(long line)
{
    (void)line; /* its request is simply not in the file */
}

static int read_scopes(struct bounds *bounds, const cJSON *given)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, given) {
        AUTO_FREE char *url = urllist_web_url(each->valuestring);
        AUTO_FREE char *spelled = url ? map_spell(url) : NULL;
        if (!spelled)
            return fail(ERROR_USAGE,
                        "--scope takes the start of a URL, such as https://example.com/docs/");
        strings_add(&bounds->scopes, TAKE(spelled));
    }
    return 0;
}

/* A crawl that cannot see its links must not look finished. */
static int check_files(const struct crawl *crawl)
{
    for (size_t i = 0; i < crawl->map.count; i++) {
        const struct place *place = crawl->map.places[i];
        if (place->depth >= crawl->bounds.depth && !place->is_sitemap)
            continue;
        if (place->lacks_links)
            return fail(ERROR_USAGE,
                        "--follow: the result of %.200s has no links; add links to "
                        "fc-cdp-shot's --format, and start a new file",
                        place->url);
        if (place->file && access(place->file, R_OK) < 0)
            return fail(ERROR_USAGE,
                        "--follow: cannot read %s: %s; run it in the folder where fc-cdp-shot ran",
                        place->file, strerror(errno));
    }
    return 0;
}

int crawl_open(struct crawl **crawl, const cJSON *options, void (*warn)(const char *format, ...))
{
    const char *path = json_string(options, "follow", NULL);

    if (!path && (json_get(options, "depth") || json_get(options, "scope") ||
                  json_get(options, "ignore_robots")))
        return fail(ERROR_USAGE, "--depth, --scope and --ignore-robots need --follow");
    if (!path)
        return 0;
    if (json_get(options, "retry") || json_get(options, "skip_done"))
        return fail(ERROR_USAGE, "--follow itself skips what is done and retries what failed");
    *crawl = xalloc(sizeof **crawl);
    **crawl = (struct crawl){.bounds.depth = json_int(options, "depth", INT_MAX),
                             .obeys = !json_true(options, "ignore_robots"),
                             .warn = warn,
                             .failures = cJSON_CreateArray()};
    if (read_scopes(&(*crawl)->bounds, json_get(options, "scope")) < 0 ||
        results_read(path, map_add_result, &(*crawl)->map, ignore_cut) < 0)
        return -1;
    return check_files(*crawl);
}

void crawl_close(struct crawl *crawl)
{
    if (!crawl)
        return;
    map_free(&crawl->map);
    strings_free(&crawl->bounds.scopes);
    cJSON_Delete(crawl->failures);
    free(crawl);
}

bool crawl_has_begun(const struct crawl *crawl)
{
    return crawl && (crawl->map.count || crawl->map.mistakes.count);
}

static bool names_sitemap(const char *url)
{
    AUTO_FREE char *path = xstrndup(url, strcspn(url, "?"));
    return ends_with(path, ".xml") || ends_with(path, ".xml.gz");
}

/* A bad start is told once, or the results would grow in every round. */
void crawl_add_start(struct crawl *crawl, cJSON *request)
{
    AUTO_JSON cJSON *start = request;
    AUTO_FREE char *url = map_spell(json_string(start, "url", ""));

    if (!url && !json_get(start, "error")) {
        error_set(ERROR_INPUT, "a crawl starts from an http(s) URL, and not %.200s",
                  json_string(start, "url", ""));
        descriptor_fail(start, "input");
    }
    if (!url) {
        if (!strings_have(&crawl->map.mistakes, json_string(start, "error.message", "")))
            cJSON_AddItemToArray(crawl->failures, TAKE(start));
        return;
    }
    struct place *place = map_place(&crawl->map, url);
    map_want(place, NULL, 0);
    place->from = NULL;
    place->is_start = place->site->is_start = true;
    place->is_sitemap |=
        !place->done && (names_sitemap(url) || json_is(start, "crawl.kind", "sitemap"));
    cJSON_Delete(place->request);
    place->request = TAKE(start);
}

static void add_pace(cJSON *request, const struct site *site)
{
    double delay = site->robots.delay;
    double not_before = MAX(site->rest_until, delay > 0 ? site->last_visit + delay : 0);

    if (delay > 0)
        json_set_number(json_object(request, "crawl"), "delay", delay);
    if (not_before > (double)time(NULL))
        json_set_number(json_object(request, "crawl"), "not_before", not_before);
}

/* Only scopes on its own origin are given. A redirect to another is left to the next round. */
static void add_bounds(cJSON *request, const struct crawl *crawl, const struct place *place)
{
    AUTO_FREE char *root = xformat("%s/", place->site->origin);
    AUTO_STRINGS struct strings scopes = {0};

    STRINGS_EACH (prefix, crawl->bounds.scopes)
        if (starts_with(prefix, root))
            strings_add(&scopes, xstrdup(prefix));
    if (place->is_start || !scopes.count)
        strings_add(&scopes, TAKE(root));
    crawl_bounds_write(request, place->is_start && !crawl->obeys ? NULL : &scopes, crawl->obeys,
                       crawl->obeys ? place->site->file : NULL);
}

static cJSON *request_for(const struct crawl *crawl, const struct place *place)
{
    cJSON *request =
        json_make("{'v':%d,'seq':0,'url':%s}", DESCRIPTOR_VERSION, place->written ?: place->url);

    if (place->request)
        json_merge(request, place->request);
    json_set_number(request, "depth", place->depth);
    if (place->from)
        json_set_string(request, "from", place->from->url);
    if (place->is_sitemap) {
        json_set_string(json_object(request, "crawl"), "kind", "sitemap");
        json_set(request, "options", json_make("{'format':'body','fail':true}"));
    } else {
        add_bounds(request, crawl, place);
    }
    add_pace(request, place->site);
    return request;
}

static void add_failure(struct crawl *crawl, const struct place *place)
{
    cJSON *line = request_for(crawl, place);

    descriptor_fail(line, "input");
    cJSON_AddItemToArray(crawl->failures, line);
}

static bool is_old(double time_of_it)
{
    return time_of_it > 0 && (double)time(NULL) - time_of_it > ROBOTS_SECONDS;
}

static bool needs_robots(const struct crawl *crawl, struct site *site)
{
    AUTO_BUF struct buf text = {0};

    if (!crawl->obeys)
        return false;
    if (site->file && !site->loaded) {
        site->known = file_read(AT_FDCWD, site->file, ROBOTS_FILE_MAX, &text) == 0;
        site->robots = robots_parse(buf_text(&text), text.length);
        site->loaded = true;
    }
    return (!site->known || is_old(site->time)) &&
           (site->failures < CRAWL_ATTEMPTS || is_old(site->failed_at));
}

/* A start that is refused gets a line. A link does not, since nobody asked for it by name. */
static bool is_refused(struct crawl *crawl, const struct place *place)
{
    struct site *site = place->site;

    if (!crawl->obeys || needs_robots(crawl, site) ||
        (site->known && robots_allow(&site->robots, place->url + strlen(site->origin))))
        return false;
    error_set(
        ERROR_ROBOTS, "%.200s/robots.txt %s; --ignore-robots goes on without it", site->origin,
        site->known ? "disallows this page" : "cannot be fetched, which forbids the whole site");
    if (place->is_start && !place->blamed)
        add_failure(crawl, place);
    else if (!site->known && !site->warned)
        crawl->warn("%s", error_message());
    site->warned |= !site->known;
    return true;
}

static void follow(struct crawl *crawl, struct place *place)
{
    if (place->led_to)
        links_follow_redirect(&crawl->map, &crawl->bounds, place);
    AUTO_FREE char *landed = place->landed ? xformat("%s/", place->landed->origin) : NULL;

    if (landed && crawl->bounds.depth && !crawl->bounds.scopes.count &&
        !bounds_hold(&crawl->bounds, &crawl->map, landed))
        crawl->warn("%.200s led to another origin; to follow its links, add --scope %.200s",
                    place->url, landed);
    if (place->file && (place->is_sitemap || place->depth < crawl->bounds.depth) &&
        links_follow(&crawl->map, &crawl->bounds, place) < 0 && !place->blamed) {
        error_prefix("%s", place->file);
        error_recode(ERROR_INPUT);
        add_failure(crawl, place);
    }
}

static void plan(struct crawl *crawl)
{
    struct map *map = &crawl->map;

    for (size_t i = 0, known = map->count; i < known; i++)
        follow(crawl, map->places[i]);
    crawl->depth = crawl->bounds.depth;
    for (size_t i = 0; i < map->count; i++) {
        struct place *place = map->places[i];
        place->wanted = place->wanted && !place->done && !is_refused(crawl, place);
        if (place->wanted)
            crawl->depth = MIN(crawl->depth, place->depth);
    }
    crawl->planned = true;
}

static cJSON *robots_request(struct site *site)
{
    AUTO_FREE char *url = xformat("%s/robots.txt", site->origin);
    cJSON *request = json_make("{'v':%d,'seq':0,'url':%s,'crawl':{'kind':'robots'},"
                               "'options':{'format':'body','fail':false}}",
                               DESCRIPTOR_VERSION, url);

    site->asked = true;
    add_pace(request, site);
    return request;
}

cJSON *crawl_next(struct crawl *crawl)
{
    if (!crawl->planned)
        plan(crawl);
    cJSON *request = cJSON_DetachItemFromArray(crawl->failures, 0);
    while (!request && crawl->next < crawl->map.count) {
        const struct place *place = crawl->map.places[crawl->next++];
        if (!place->wanted || place->depth != crawl->depth || place->site->asked)
            continue;
        request = needs_robots(crawl, place->site) ? robots_request(place->site)
                                                   : request_for(crawl, place);
    }
    if (request)
        json_set_number(request, "seq", (double)++crawl->given);
    return request;
}

const char *crawl_first_url(const struct crawl *crawl)
{
    for (size_t i = 0; i < crawl->map.count; i++)
        if (crawl->map.places[i]->is_start)
            return crawl->map.places[i]->url;
    return NULL;
}
