#include "cdp/standby_tab.h"

static bool copy_id(char id[CDP_ID_MAX + 1], const char *text)
{
    return text && *text && memccpy(id, text, '\0', CDP_ID_MAX + 1);
}

struct standby_tab standby_tab_read(const cJSON *json, const char *target)
{
    struct standby_tab tab = {.warm = json_true(json, "warm")};
    const cJSON *twin = json_get(json, "on_demand");

    if (twin && (!copy_id(tab.on_demand.target, json_string(twin, "target", NULL)) ||
                 !copy_id(tab.on_demand.session, json_string(twin, "session", NULL))))
        return (struct standby_tab){0};
    return copy_id(tab.target, json_string(json, "target", target)) &&
                   copy_id(tab.session, json_string(json, "session", NULL)) &&
                   copy_id(tab.setup, json_string(json, "setup", NULL))
               ? tab
               : (struct standby_tab){0};
}

cJSON *standby_tab_describe(const struct standby_tab *tab)
{
    if (!tab)
        return cJSON_CreateNull();
    cJSON *json = json_make("{'target':%s,'session':%s,'setup':%s,'warm':%b}", tab->target,
                            tab->session, tab->setup, tab->warm);
    if (standby_tab_has_twin(tab))
        json_set(
            json, "on_demand",
            json_make("{'target':%s,'session':%s}", tab->on_demand.target, tab->on_demand.session));
    return json;
}
