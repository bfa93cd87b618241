#include "shot/page.h"

int script_send(struct page *page, const char *expression)
{
    return page_send(
        page, "Runtime.evaluate",
        json_make("{'expression':%s,'returnByValue':true,'awaitPromise':true}", expression));
}

cJSON *script_await(struct page *page, int id)
{
    AUTO_JSON cJSON *reply = page_await(page, id);

    if (!reply)
        return NULL;
    if (json_get(reply, "exceptionDetails")) {
        AUTO_FREE char *text = request_log_exception(json_get(reply, "exceptionDetails"));
        error_set(ERROR_SCRIPT, "%s", text);
        return NULL;
    }
    cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(json_get(reply, "result"), "value");

    /* NaN, Infinity and BigInts have no JSON form. */
    return value ? value : json_make("%s", json_string(reply, "result.unserializableValue", NULL));
}

cJSON *script_call(struct page *page, const char *function, const cJSON *argument)
{
    if (!page->world) {
        AUTO_JSON cJSON *world =
            page_call(page, "Page.createIsolatedWorld",
                      json_make("{'frameId':%s,'worldName':'fcvm'}", page->tab));
        if (!world)
            return NULL;
        page->world = json_int(world, "executionContextId", 0);
    }
    cJSON *call = json_make("{'functionDeclaration':%s,'executionContextId':%d,"
                            "'arguments':[{'value':%j}],'returnByValue':true,'awaitPromise':true}",
                            function, page->world, argument);
    return script_await(page, page_send(page, "Runtime.callFunctionOn", call));
}
