#include "cdp/standby_tab.h"

static bool copy_id(char id[CDP_ID_MAX + 1], const char *text)
{
    return text && *text && memccpy(id, text, '\0', CDP_ID_MAX + 1);
}

struct standby_tab standby_tab_read(const cJSON *json, const char *target)
{
    struct standby_tab tab = {.warm = json_true(json, "warm")};

    return copy_id(tab.target, json_string(json, "target", target)) &&
                   copy_id(tab.session, json_string(json, "session", NULL)) &&
                   copy_id(tab.setup, json_string(json, "setup", NULL))
               ? tab
               : (struct standby_tab){0};
}

cJSON *standby_tab_describe(const struct standby_tab *tab)
{
    return tab ? json_make("{'target':%s,'session':%s,'setup':%s,'warm':%b}", tab->target,
                           tab->session, tab->setup, tab->warm)
               : cJSON_CreateNull();
}
