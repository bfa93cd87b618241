/*
 * What --full-page, --selector and --clip stand for, and getting the browser to draw all of it.
 *
 * Chromium can draw beyond the viewport without changing the page's layout, but only what belongs
 * to the page's own scrolling. So js/region.js first takes the page to its top, makes room for what
 * scroll boxes hide, and turns content-visibility off. That leaves frames of other origins, which
 * are drawn only while they are in sight: a strip that has one is scrolled to before its capture.
 */
#include "base/wait.h"
#include "shot/page.h"

enum { FOREIGN_MAX = 1000 };

static struct region region_of(const cJSON *box)
{
    return (struct region){json_int(box, "x", 0), json_int(box, "y", 0), json_int(box, "width", 0),
                           json_int(box, "height", 0)};
}

static cJSON *options_of(const struct shot_settings *settings)
{
    return json_make("{'full':%b,'selector':%s,'limit':%d}", settings->full_page,
                     settings->selector, settings->max_height);
}

static int arrange(struct page *page)
{
    double began = now_ms();

    page->layout.arranged = true;
    AUTO_JSON cJSON *changed =
        frames_visit(page, "region.arrange", options_of(page->settings), &page->cut);
    if (!changed)
        return page->settings->selector ? fail_context("%s", shot_say(page->settings, "--selector"))
                                        : -1;
    return cJSON_IsTrue(changed) ? settle_requests(page, began) : 0;
}

static int choose(struct page *page, const cJSON *element)
{
    const char *selector = page->settings->selector;
    struct region *whole = &page->layout.whole;

    *whole = selector ? region_of(element) : page->settings->clip;
    if (selector && (whole->width < 1 || whole->height < 1))
        return fail(ERROR_SELECTOR, "%s %.200s %s", shot_say(page->settings, "--selector"),
                    selector,
                    element ? "matches an element that is not shown"
                            : shot_say(page->settings,
                                       "matches nothing; --wait-selector waits for a match"));
    if (!page->settings->full_page)
        return 0;
    AUTO_JSON cJSON *metrics = page_call(page, "Page.getLayoutMetrics", NULL);
    *whole = region_of(json_get(metrics, "cssContentSize"));
    return metrics ? 0 : -1;
}

static int measure(struct page *page)
{
    AUTO_JSON cJSON *found = script_call(page, "region.measure", options_of(page->settings));
    struct layout *layout = &page->layout;
    const cJSON *each;

    if (!found)
        return -1;
    page->cut |= json_true(found, "cut");
    layout->home = layout->viewport = region_of(json_get(found, "viewport"));
    layout->foreign = xalloc(FOREIGN_MAX * sizeof *layout->foreign);
    cJSON_ArrayForEach (each, json_get(found, "foreign")) {
        page->cut |= layout->foreign_count == FOREIGN_MAX;
        if (layout->foreign_count < FOREIGN_MAX)
            layout->foreign[layout->foreign_count++] = region_of(each);
    }
    return choose(page, json_get(found, "element"));
}

int region_begin(struct page *page)
{
    if (!shot_has_region(page->settings) || !(page->formats & FORMATS_PICTURES))
        return settle_page(page);
    return arrange(page) < 0 || settle_page(page) < 0 ? -1 : measure(page);
}

int region_end(struct page *page)
{
    return page->layout.arranged
               ? script_outcome(script_call(page, "region.restore", NULL), "the region")
               : 0;
}

/* The first part of a foreign frame in the strip that `viewport` does not hold; or an empty one. */
static struct region unseen(const struct layout *layout, struct region strip,
                            struct region viewport)
{
    for (size_t i = 0; i < layout->foreign_count; i++) {
        struct region part = region_overlap(layout->foreign[i], strip);
        if (part.width > 0 && !region_holds(viewport, part))
            return part;
    }
    return (struct region){0};
}

bool region_needs_scroll(const struct page *page, struct region strip)
{
    return unseen(&page->layout, strip, page->layout.home).width > 0;
}

/* The frames may only now start to draw, and to ask for what they need. */
static int await_frames(struct page *page, double since)
{
    AUTO_JSON cJSON *drawn = frames_visit(
        page, "region.drawn", cJSON_CreateNumber(page_patience(page) * 1e3 / 2), &page->cut);

    if (!drawn)
        return -1;
    page->cut |= !cJSON_IsTrue(drawn);
    return settle_requests(page, since) < 0 ? -1 : settle_page(page);
}

int region_show(struct page *page, struct region strip)
{
    struct layout *layout = &page->layout;
    struct region home = layout->home, part = unseen(layout, strip, home);
    bool needed = part.width > 0;
    bool beside = needed && (part.x < home.x || part.x + part.width > home.x + home.width);
    double x = beside ? part.x : home.x, y = needed ? strip.y : home.y, began = now_ms();

    if (x == layout->viewport.x && y == layout->viewport.y && !needed)
        return 0;
    AUTO_JSON cJSON *reached =
        script_call(page, "region.scroll", json_make("{'x':%f,'y':%f}", x - home.x, y - home.y));
    if (!reached)
        return -1;
    layout->viewport.x = home.x + json_int(reached, "x", 0);
    layout->viewport.y = home.y + json_int(reached, "y", 0);
    page->cut |= unseen(layout, strip, layout->viewport).width > 0;
    return needed ? await_frames(page, began) : 0;
}
