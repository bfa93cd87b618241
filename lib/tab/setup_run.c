#include "tab/setup_run.h"

#include "tab/databases.h"
#include "tab/setup.h"

static int check(struct tab *tab, const cJSON *command, int id)
{
    AUTO_JSON cJSON *result = tab_await(tab, id);
    const char *purpose = json_string(command, "purpose", "");

    if (result ? !cJSON_IsFalse(json_get(result, "success")) : error_code() != ERROR_BROWSER)
        return result ? 0 : -1;
    if (!strcmp(purpose, SETUP_SAVED) && json_get(command, "params.name")) {
        tab_warn(tab, "Chromium refused the cookie \"%.100s\" of " SETUP_SAVED,
                 json_string(command, "params.name", ""));
        return 0;
    }
    return fail(strcmp(purpose, SETUP_OURS) ? ERROR_USAGE : ERROR_BROWSER,
                "the browser refused %s%s%s", purpose, result ? "" : ": ",
                result ? "" : error_message());
}

static int restore_databases(struct tab *tab, const cJSON *origins)
{
    AUTO_HELPER struct helper helper = {0};
    const cJSON *each;

    if (helper_open(&helper, tab) < 0)
        return -1;
    cJSON_ArrayForEach (each, origins) {
        const char *origin = json_string(each, "origin", "");
        if (helper_visit(&helper, origin) < 0 ||
            databases_restore(&helper, json_get(each, "indexedDB")) < 0)
            return fail_context(SETUP_SAVED ": %.200s", origin);
    }
    return 0;
}

int setup_run(struct tab *tab, const cJSON *commands)
{
    AUTO_FREE int *ids = xalloc(((size_t)cJSON_GetArraySize(commands) + 1) * sizeof *ids);
    const cJSON *each, *databases = NULL;
    size_t sent = 0, checked = 0;

    cJSON_ArrayForEach (each, commands) {
        const char *method = json_string(each, "method", "");
        if (!strcmp(method, SETUP_DATABASES))
            databases = json_get(each, "params");
        else if (json_string(each, "purpose", NULL))
            ids[sent++] = tab_send(tab, method, json_copy(json_get(each, "params")));
        else
            tab_post(tab, method, json_copy(json_get(each, "params")));
    }
    cJSON_ArrayForEach (each, commands)
        if (json_string(each, "purpose", NULL) && check(tab, each, ids[checked++]) < 0)
            return -1;
    return databases ? restore_databases(tab, databases) : 0;
}
