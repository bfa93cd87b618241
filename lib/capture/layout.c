#include "capture/layout.h"

#include "base/wait.h"
#include "capture/settle.h"
#include "tab/cut.h"
#include "tab/frames.h"
#include "tab/script.h"

enum { FOREIGN_MAX = 1000 };

struct layout {
    struct tab *tab;
    const struct capture_settings *settings;
    bool arranged;
    struct rect whole;
    struct rect viewport; /* as it is scrolled now */
    struct rect home;     /* the viewport before any scrolling */
    struct rect *foreign; /* frames that Chromium draws only while they are in sight */
    size_t foreign_count;
};

struct layout *layout_new(struct tab *tab, const struct capture_settings *settings)
{
    struct layout *layout = xalloc(sizeof *layout);

    *layout = (struct layout){tab, settings};
    return layout;
}

void layout_free(struct layout **layout)
{
    free((*layout)->foreign);
    free(*layout);
}

struct rect layout_whole(const struct layout *layout)
{
    return layout->whole;
}

struct rect layout_viewport(const struct layout *layout)
{
    return layout->viewport;
}

static struct rect rect_of(const cJSON *box)
{
    return (struct rect){json_int(box, "x", 0), json_int(box, "y", 0), json_int(box, "width", 0),
                         json_int(box, "height", 0)};
}

static cJSON *options_of(const struct capture_settings *settings)
{
    return json_make("{'full':%b,'selector':%s,'limit':%d}", settings->full_page,
                     settings->selector, settings->max_height);
}

static int arrange(struct layout *layout)
{
    struct tab *tab = layout->tab;
    double began = now_ms();

    layout->arranged = true;
    AUTO_JSON cJSON *changed =
        frames_visit(tab, "region.arrange", options_of(layout->settings), NULL);
    if (!changed)
        return layout->settings->selector ? fail_context("%s", tab_settings(tab)->names->selector)
                                          : -1;
    return cJSON_IsTrue(changed) ? settle_requests(tab, began) : 0;
}

static int choose(struct layout *layout, const cJSON *element)
{
    const struct setting_names *names = tab_settings(layout->tab)->names;
    const char *selector = layout->settings->selector;

    layout->whole = selector ? rect_of(element) : layout->settings->clip;
    if (selector && !element)
        return fail(ERROR_SELECTOR, "%s %.200s matches nothing; %s waits for a match",
                    names->selector, selector, names->wait_selector);
    if (selector && (layout->whole.width < 1 || layout->whole.height < 1))
        return fail(ERROR_SELECTOR, "%s %.200s matches an element that is not shown",
                    names->selector, selector);
    if (!layout->settings->full_page)
        return 0;
    AUTO_JSON cJSON *metrics = tab_call(layout->tab, "Page.getLayoutMetrics", NULL);
    layout->whole = rect_of(json_get(metrics, "cssContentSize"));
    return metrics ? 0 : -1;
}

int layout_check_lists(struct tab *tab, const char *within)
{
    const char *scroll = tab_settings(tab)->names->scroll;
    AUTO_JSON cJSON *lacks =
        frames_visit(tab, "virtual.lacking", json_make("{'within':%s}", within), &(bool){false});
    AUTO_STRINGS struct strings kinds = {0};

    json_to_strings(lacks, &kinds);
    if (strings_have(&kinds, "rows"))
        cut_because(tab, "a list holds only the rows that are in sight; %s gathers them", scroll);
    if (strings_have(&kinds, "columns"))
        cut_because(tab, "a grid holds only the columns that are in sight; %s gathers them",
                    scroll);
    return lacks ? 0 : -1;
}

static int measure(struct layout *layout)
{
    struct tab *tab = layout->tab;
    AUTO_JSON cJSON *found = script_call(tab, "region.measure", options_of(layout->settings));
    const cJSON *each;

    if (!found)
        return -1;
    if (json_true(found, "cut"))
        cut_because(tab, "a box hides part of what was to be in the picture");
    if (layout->settings->full_page && layout_check_lists(tab, NULL) < 0)
        return -1;
    layout->home = layout->viewport = rect_of(json_get(found, "viewport"));
    layout->foreign = xalloc(FOREIGN_MAX * sizeof *layout->foreign);
    cJSON_ArrayForEach (each, json_get(found, "foreign")) {
        if (layout->foreign_count < FOREIGN_MAX)
            layout->foreign[layout->foreign_count++] = rect_of(each);
        else
            cut_because(tab, "there are more than %d frames", FOREIGN_MAX);
    }
    return choose(layout, json_get(found, "element"));
}

int layout_arrange(struct layout *layout)
{
    const struct capture_settings *settings = layout->settings;

    if (!capture_has_region(settings) || !(capture_formats(settings) & FORMATS_PICTURES))
        return settle_page(layout->tab, settings);
    return arrange(layout) < 0 || settle_page(layout->tab, settings) < 0 ? -1 : measure(layout);
}

int layout_restore(struct layout *layout)
{
    return layout->arranged
               ? script_outcome(script_call(layout->tab, "region.restore", NULL), "the region")
               : 0;
}

/* The first part of a foreign frame in the strip that `viewport` does not hold; or an empty one. */
static struct rect unseen(const struct layout *layout, struct rect strip, struct rect viewport)
{
    for (size_t i = 0; i < layout->foreign_count; i++) {
        struct rect part = rect_overlap(layout->foreign[i], strip);
        if (part.width > 0 && !rect_holds(viewport, part))
            return part;
    }
    return (struct rect){0};
}

bool layout_needs_scroll(const struct layout *layout, struct rect strip)
{
    return unseen(layout, strip, layout->home).width > 0;
}

/* The frames may only now start to draw, and to ask for what they need. */
static int await_frames(const struct layout *layout, double since)
{
    struct tab *tab = layout->tab;
    AUTO_JSON cJSON *drawn = frames_visit(
        tab, "region.drawn", cJSON_CreateNumber(tab_spare_seconds(tab) * 1e3 / 2), NULL);

    if (!drawn)
        return -1;
    if (!cJSON_IsTrue(drawn))
        cut_because(tab, "a frame was not drawn in time");
    return settle_requests(tab, since) < 0 ? -1 : settle_page(tab, layout->settings);
}

int layout_show(struct layout *layout, struct rect strip)
{
    struct tab *tab = layout->tab;
    struct rect home = layout->home, part = unseen(layout, strip, home);
    bool needed = part.width > 0;
    bool beside = needed && (part.x < home.x || part.x + part.width > home.x + home.width);
    double x = beside ? part.x : home.x, y = needed ? strip.y : home.y, began = now_ms();

    if (x == layout->viewport.x && y == layout->viewport.y && !needed)
        return 0;
    AUTO_JSON cJSON *reached =
        script_call(tab, "region.scroll", json_make("{'x':%f,'y':%f}", x - home.x, y - home.y));
    if (!reached)
        return -1;
    layout->viewport.x = home.x + json_int(reached, "x", 0);
    layout->viewport.y = home.y + json_int(reached, "y", 0);
    if (unseen(layout, strip, layout->viewport).width > 0)
        cut_because(tab, "part of a frame of another site could not be brought into sight");
    return needed ? await_frames(layout, began) : 0;
}
