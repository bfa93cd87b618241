#include "shot/retouch.h"

#include "tab/frames.h"
#include "tab/script.h"

/* A frame that does not answer keeps its notice, and the capture lacks nothing for that. */
int retouch_hide_notices(struct tab *tab, const struct shot_settings *settings, bool keeps_watch)
{
    if (!settings->hides_notices)
        return 0;
    return script_outcome(
        frames_visit(tab, "notices.hide", cJSON_CreateBool(keeps_watch), &(bool){false}),
        "--hide-notices");
}

int retouch_mask(struct tab *tab, const struct shot_settings *settings)
{
    if (!settings->masks.count)
        return 0;
    return script_outcome(frames_visit(tab, "mask.paint", json_of_strings(&settings->masks), NULL),
                          "--mask");
}

int retouch_unmask(struct tab *tab, const struct shot_settings *settings)
{
    if (!settings->masks.count || !(settings->capture.formats & ~FORMATS_PICTURES))
        return 0;
    return script_outcome(frames_visit(tab, "mask.paint", cJSON_CreateArray(), &(bool){false}),
                          "--mask");
}
