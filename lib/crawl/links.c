#include "crawl/links.h"

#include "base/gzip.h"
#include "base/text.h"
#include "base/text_file.h"
#include "urllist/sitemap.h"
#include "urllist/urllist.h"

enum { FILE_MAX = 256 * MIB };

bool bounds_hold(const struct bounds *bounds, struct map *map, const char *url)
{
    STRINGS_EACH (prefix, bounds->scopes)
        if (starts_with(url, prefix))
            return true;
    return !bounds->scopes.count && map_site(map, url)->is_start;
}

static struct place *want(struct map *map, const char *url, const char *written,
                          const struct place *from, int depth)
{
    struct place *place = map_place(map, url);

    map_note_spelling(place, written);
    map_want(place, from, depth);
    return place;
}

/* An index may name sitemaps on its own origin, even outside the crawl's scope. */
static bool add(struct map *map, const struct bounds *bounds, const struct place *from,
                const char *text, bool is_sitemap)
{
    AUTO_FREE char *url = strlen(text) <= URLLIST_URL_MAX ? map_spell(text) : NULL;

    if (!url ||
        !(bounds_hold(bounds, map, url) || (is_sitemap && map_site(map, url) == from->site)))
        return false;
    struct place *place = want(map, url, text, from, from->depth + !from->is_sitemap);
    place->is_sitemap |= is_sitemap && !place->done;
    return true;
}

void links_follow_redirect(struct map *map, const struct bounds *bounds, struct place *from)
{
    AUTO_FREE char *url = map_spell(from->led_to);

    if (!url || !(from->is_start || bounds_hold(bounds, map, url)))
        return;
    struct place *place = want(map, url, from->led_to, from, from->depth);
    place->is_start |= from->is_start && !from->from;
    if (from->is_start && !place->done && place->site != from->site)
        from->landed = place->site;
}

static int follow_sitemap(struct map *map, const struct bounds *bounds, const struct place *place,
                          const struct buf *bytes)
{
    const char *text = text_file_skip_blanks(buf_text(bytes));
    struct sitemap *sitemap = sitemap_open(1);
    char *location;
    size_t listed = 0, held = 0;
    long line;
    int found;

    sitemap_feed(sitemap, text, bytes->length - (size_t)(text - buf_text(bytes)), true);
    while ((found = sitemap_next(sitemap, &location, &line)) > 0) {
        listed++;
        held += add(map, bounds, place, location, sitemap_is_index(sitemap));
        free(location);
    }
    sitemap_close(sitemap);
    if (found < 0)
        return fail_context("line %ld", line);
    /* A sitemap that an index named may rightly list only pages outside the scope. */
    return held || place->from
               ? 0
               : fail(ERROR_INPUT,
                      "none of the sitemap's %zu URLs is in the crawl's scope; see --scope",
                      listed);
}

int links_follow(struct map *map, const struct bounds *bounds, const struct place *place)
{
    AUTO_BUF struct buf bytes = {0};

    if (place->is_sitemap)
        return gzip_read(place->file, FILE_MAX, &bytes) < 0
                   ? -1
                   : follow_sitemap(map, bounds, place, &bytes);
    if (file_read(AT_FDCWD, place->file, FILE_MAX, &bytes) < 0)
        return -1;
    for (char *rest = bytes.data, *line; (line = strsep(&rest, "\r\n"));)
        add(map, bounds, place, line, false);
    return 0;
}
