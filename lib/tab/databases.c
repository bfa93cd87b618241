#include "tab/databases.h"

#include "base/wait.h"
#include "secret/records.h"
#include "tab/script.h"

static cJSON *call(struct helper *helper, const char *function, cJSON *argument)
{
    struct page_frame frame = {helper->target, helper->session, .until = NO_DEADLINE};

    return script_call_in(helper->owner, &frame, function, argument);
}

static void warn_of_losses(struct tab *tab, const char *origin, const cJSON *answer)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(answer, "large"))
        tab_warn(tab,
                 "the state lacks the IndexedDB database \"%.100s\" of %.200s: it has room for %zu "
                 "MiB of them",
                 cJSON_GetStringValue(each) ?: "", origin, DATABASES_BYTES_MAX / MIB);
    cJSON_ArrayForEach (each, json_get(answer, "lacks"))
        tab_warn(tab,
                 "the state lacks the records with %.100s in the IndexedDB database \"%.100s\" of "
                 "%.200s",
                 json_string(each, "what", ""), json_string(each, "name", ""), origin);
}

cJSON *databases_read(struct helper *helper, const char *origin, int *room)
{
    AUTO_JSON cJSON *answer = call(helper, "databases.read", cJSON_CreateNumber(*room));
    const char *text = json_string(answer, "text", "");
    AUTO_JSON cJSON *databases = answer ? json_parse(text, strlen(text)) : NULL;

    if (!databases)
        return NULL;
    if (records_accept(databases) < 0) {
        error_recode(ERROR_PROTOCOL);
        return NULL;
    }
    *room = json_int(answer, "room", 0);
    warn_of_losses(helper->owner, origin, answer);
    return TAKE(databases);
}

int databases_restore(struct helper *helper, const cJSON *databases)
{
    AUTO_FREE char *text = json_print(databases);
    AUTO_JSON cJSON *fault = call(helper, "databases.restore", cJSON_CreateString(text));

    if (cJSON_IsString(fault))
        return fail(ERROR_USAGE, "the browser refused the IndexedDB database %.300s",
                    fault->valuestring);
    return fault ? 0 : -1;
}
