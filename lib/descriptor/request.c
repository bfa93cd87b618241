#include "descriptor/request.h"

#include "descriptor/descriptor.h"

static char *text_at(const cJSON *json, const char *key)
{
    return xstrdup_or_null(json_string(json, key, NULL));
}

static cJSON *copy_at(const cJSON *json, const char *key)
{
    return json_get(json, key) ? json_copy(json_get(json, key)) : NULL;
}

static struct request_clone read_clone(const cJSON *clone)
{
    return (struct request_clone){
        .id = text_at(clone, "id"),
        .cdp = text_at(clone, "cdp"),
        .proof = text_at(clone, "proof"),
        .target = text_at(clone, "target"),
        .standby = standby_tab_read(json_get(clone, "standby"), json_string(clone, "target", NULL)),
        .emulated = json_is(clone, "accel", "tcg"),
        .prepared = json_is(clone, "start", "prepared"),
        .kept = json_true(clone, "kept"),
        .wants_usage = json_true(clone, "usage")};
}

struct request request_read(const cJSON *descriptor)
{
    const cJSON *golden = json_get(descriptor, "golden"), *clone = json_get(descriptor, "clone");

    return (struct request){.url = text_at(descriptor, "url"),
                            .is_local = descriptor_is_local(descriptor),
                            .golden = golden ? text_at(golden, "name") : xstrdup(GOLDEN_DEFAULT),
                            .has_proxy = json_string(descriptor, "options.proxy", NULL),
                            .wants_contacts = json_true(descriptor, "net.contacts"),
                            .wants_pcap = json_true(descriptor, "net.pcap"),
                            .has_clone = clone,
                            .clone = read_clone(clone),
                            .mem = copy_at(descriptor, "mem"),
                            .net = copy_at(descriptor, "net"),
                            .options = copy_at(descriptor, "options")};
}

void request_free(struct request *request)
{
    char *texts[] = {request->url,       request->golden,      request->clone.id,
                     request->clone.cdp, request->clone.proof, request->clone.target};

    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    cJSON_Delete(request->mem);
    cJSON_Delete(request->net);
    cJSON_Delete(request->options);
    *request = (struct request){0};
}
