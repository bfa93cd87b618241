#include "crawl/map.h"

#include "base/text.h"
#include "base/url.h"
#include "base/url_compare.h"

#include <search.h>

/* Keeps only a fragment that is an application's route. An empty route, as in "#/", goes too. */
static void cut_fragment(char *url)
{
    char *fragment = strchr(url, '#');

    if (fragment && (!strchr("/!", fragment[1]) || !fragment[strspn(fragment, "#/!")]))
        *fragment = '\0';
}

char *map_spell(const char *url)
{
    AUTO_FREE char *spelled = url_canonical(url);

    if (!spelled || !starts_with(spelled, "http"))
        return NULL;
    cut_fragment(spelled);
    return TAKE(spelled);
}

void map_note_spelling(struct place *place, const char *written)
{
    AUTO_URL struct url parts = {0};

    if (place->wanted || url_parse(written, &parts) < 0)
        return;
    AUTO_FREE char *url =
        xformat("%s%s%s", place->site->origin, *parts.rest == '/' ? "" : "/", parts.rest);
    cut_fragment(url);
    free(place->written);
    place->written = strcmp(url, place->url) != 0 ? TAKE(url) : NULL;
}

/* A place and a site each begin with their name. */
static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Finds or adds the entry for `name`. A new one is zeroed, and the caller must set its name. */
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
    free(place->written);
    free(place->led_to);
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
