#include "secret/records.h"

#include "base/text.h"

/* cJSON prints only 15 digits wherever they come close, but a key must be equal. */
static void keep_digits(cJSON *json)
{
    AUTO_FREE char *brief = cJSON_IsNumber(json) ? xformat("%.15g", json->valuedouble) : NULL;

    if (brief && strtod(brief, NULL) != json->valuedouble) {
        json->valuestring = xformat("%.17g", json->valuedouble);
        json->type = cJSON_Raw;
    }
    for (cJSON *member = json->child; member; member = member->next)
        keep_digits(member);
}

static bool is_store(const cJSON *store)
{
    const cJSON *record;

    cJSON_ArrayForEach (record, json_get(store, "records"))
        if (!cJSON_IsObject(record))
            return false;
    return json_string(store, "name", NULL) && cJSON_IsArray(json_get(store, "records"));
}

int records_accept(cJSON *databases)
{
    const cJSON *database, *store;

    if (!cJSON_IsArray(databases))
        return fail(ERROR_USAGE, "\"indexedDB\" must be an array");
    cJSON_ArrayForEach (database, databases) {
        if (!json_string(database, "name", NULL) || json_number(database, "version", 0) < 1 ||
            !cJSON_IsArray(json_get(database, "stores")))
            return fail(ERROR_USAGE, "each of \"indexedDB\" needs a \"name\", a \"version\" from 1 "
                                     "and an array \"stores\"");
        cJSON_ArrayForEach (store, json_get(database, "stores"))
            if (!is_store(store))
                return fail(
                    ERROR_USAGE,
                    "each of \"stores\" needs a \"name\" and an array of objects \"records\"");
    }
    keep_digits(databases);
    return 0;
}

static cJSON *decode(const cJSON *encoded)
{
    const char *kind = cJSON_IsArray(encoded) ? cJSON_GetStringValue(encoded->child) : NULL;
    bool has_keys = json_get(encoded, "o") || (kind && (*kind == 'o' || *kind == 'm'));
    const cJSON *older = json_get(encoded, "o") ?: json_get(encoded, "a");

    if (cJSON_IsString(encoded))
        return cJSON_CreateString(encoded->valuestring);
    cJSON *plain = has_keys ? cJSON_CreateObject() : cJSON_CreateArray();
    for (const cJSON *part = kind    ? encoded->child->next
                             : older ? older->child
                                     : NULL;
         part; part = part->next) {
        if (!has_keys) {
            cJSON_AddItemToArray(plain, decode(part));
        } else if (older) {
            cJSON_AddItemToObject(plain, json_string(part, "k", ""), decode(json_get(part, "v")));
        } else if (part->next) {
            cJSON_AddItemToObject(plain, cJSON_GetStringValue(part) ?: "", decode(part->next));
            part = part->next;
        }
    }
    return plain;
}

cJSON *records_value(const cJSON *record)
{
    const cJSON *plain = json_get(record, "value");

    return plain ? json_copy(plain) : decode(json_get(record, "valueEncoded"));
}
