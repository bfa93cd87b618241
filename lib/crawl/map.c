#include "crawl/map.h"

#include "base/url.h"

#include <ctype.h>
#include <search.h>

char *map_spell(const char *url)
{
    AUTO_URL struct url parts = {0};

    if (url_parse(url, &parts) < 0 ||
        (strcasecmp(parts.scheme, "http") != 0 && strcasecmp(parts.scheme, "https") != 0))
        return NULL;
    bool v6 = strchr(parts.host, ':'), secure = parts.scheme[4];
    bool usual = !*parts.port || strtol(parts.port, NULL, 10) == (secure ? 443 : 80);
    for (char *at = parts.host; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return xformat("http%s://%s%s%s%s%s%s%.*s", secure ? "s" : "", v6 ? "[" : "", parts.host,
                   v6 ? "]" : "", usual ? "" : ":", usual ? "" : parts.port,
                   *parts.rest == '/' ? "" : "/", (int)strcspn(parts.rest, "#"), parts.rest);
}

/* A place and a site each begin with their name. */
static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Its name is NULL if it is new. */
static void *enter(void **tree, const char *name, size_t size)
{
    void **held = tsearch(&name, tree, by_name);

    if (!held)
        abort();
    if (*held == &name)
        *held = xalloc(size);
    return *held;
}

struct site *map_site(struct map *map, const char *url)
{
    AUTO_FREE char *origin = xstrndup(url, (size_t)(strchr(strstr(url, "//") + 2, '/') - url));
    struct site *site = enter(&map->by_origin, origin, sizeof *site);

    if (!site->origin)
        site->origin = TAKE(origin);
    return site;
}

struct place *map_place(struct map *map, const char *url)
{
    struct place *place = enter(&map->by_url, url, sizeof *place);

    if (place->url)
        return place;
    place->url = xstrdup(url);
    place->site = map_site(map, url);
    if (!(map->count & (map->count - 1)))
        map->places = xrealloc(map->places, MAX(2 * map->count, 1) * sizeof(struct place *));
    return map->places[map->count++] = place;
}

void map_want(struct place *place, const struct place *from, int depth)
{
    if (!place->wanted || depth < place->depth) {
        place->from = from;
        place->depth = depth;
    }
    place->wanted = true;
}

static void free_place(void *pointer)
{
    struct place *place = pointer;

    free(place->url);
    free(place->file);
    cJSON_Delete(place->request);
    free(place);
}

static void free_site(void *pointer)
{
    struct site *site = pointer;

    free(site->origin);
    free(site->file);
    robots_free(&site->robots);
    free(site);
}

void map_free(struct map *map)
{
    tdestroy(map->by_url, free_place);
    tdestroy(map->by_origin, free_site);
    free(map->places);
    strings_free(&map->mistakes);
    *map = (struct map){0};
}
