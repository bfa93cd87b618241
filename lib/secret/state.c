#include "secret/state.h"

#include "base/url_compare.h"
#include "secret/site.h"

enum { STATE_VERSION = 1 };

/* A partitioned cookie is sent only within the site of its partition. */
static char *site_of_entry(const cJSON *entry)
{
    const char *url = json_string(entry, "partitionKey", json_string(entry, "origin", NULL));
    return (url ? site_of_url(url) : NULL) ?: site_of_host(json_string(entry, "domain", ""));
}

static void add_site(struct strings *sites, const char *url)
{
    AUTO_FREE char *site = url ? site_of_url(url) : NULL;

    if (site && !strings_have(sites, site))
        strings_add(sites, TAKE(site));
}

static struct strings sites_of_request(const struct secrets *secrets, const char *home)
{
    AUTO_STRINGS struct strings named = {0};
    const cJSON *login;

    add_site(&named, home);
    STRINGS_EACH (origin, secrets->origins)
        add_site(&named, origin);
    STRINGS_EACH (origin, secrets->own_origins)
        add_site(&named, origin);
    struct strings sites = strings_copy(&named);
    cJSON_ArrayForEach (login, json_get(secrets->saved, "fcvm.logins")) {
        AUTO_STRINGS struct strings together = {0};
        bool is_ours = false;
        json_to_strings(login, &together);
        STRINGS_EACH (site, named)
            is_ours |= strings_have(&together, site);
        if (is_ours)
            json_to_strings(login, &sites);
    }
    return sites;
}

struct state_parts state_divide(const struct secrets *secrets, const char *home)
{
    static const char *const lists[] = {"cookies", "origins"};
    struct state_parts parts = {cJSON_CreateObject(), cJSON_CreateObject()};
    const cJSON *entry;

    if (!secrets->saved)
        return parts;
    AUTO_STRINGS struct strings sites = sites_of_request(secrets, home);
    json_set(parts.held, "fcvm", json_copy(json_get(secrets->saved, "fcvm")));
    for (size_t i = 0; i < COUNT(lists); i++) {
        cJSON_ArrayForEach (entry, json_get(secrets->saved, lists[i])) {
            AUTO_FREE char *site = site_of_entry(entry);
            bool is_given = strings_have(&sites, site);
            json_append(is_given ? parts.given : parts.held, lists[i], json_copy(entry));
            if (!is_given && !json_get(entry, "partitionKey"))
                strings_add(&parts.held_sites, TAKE(site));
        }
    }
    return parts;
}

void state_parts_free(struct state_parts *parts)
{
    cJSON_Delete(TAKE(parts->given));
    cJSON_Delete(TAKE(parts->held));
    strings_free(&parts->held_sites);
}

static bool is_same_cookie(const cJSON *left, const cJSON *right)
{
    static const char *const keys[] = {"name", "domain", "path", "partitionKey"};

    for (size_t i = 0; i < COUNT(keys); i++)
        if (strcmp(json_string(left, keys[i], ""), json_string(right, keys[i], "")) != 0)
            return false;
    return true;
}

static void add_held_cookies(cJSON *state, const cJSON *held)
{
    AUTO_JSON cJSON *fresh = json_copy(json_get(state, "cookies"));
    const cJSON *cookie, *other;

    cJSON_ArrayForEach (cookie, held) {
        bool is_replaced = false;
        cJSON_ArrayForEach (other, fresh)
            is_replaced |= is_same_cookie(cookie, other);
        if (!is_replaced)
            json_append(state, "cookies", json_copy(cookie));
    }
}

/* The browser's items and databases win over held ones of the same name. */
static void add_held_items(cJSON *fresh, const cJSON *held, const char *list)
{
    const cJSON *item, *other;

    cJSON_ArrayForEach (item, json_get(held, list)) {
        bool is_replaced = false;
        cJSON_ArrayForEach (other, json_get(fresh, list))
            is_replaced |= json_is(other, "name", json_string(item, "name", ""));
        if (!is_replaced)
            json_append(fresh, list, json_copy(item));
    }
}

static void add_held_storage(cJSON *state, const cJSON *held)
{
    cJSON *fresh = cJSON_GetArrayItem(json_get(state, "origins"), 0);

    while (fresh && !json_is(fresh, "origin", json_string(held, "origin", "")))
        fresh = fresh->next;
    if (!fresh) {
        json_append(state, "origins", json_copy(held));
        return;
    }
    add_held_items(fresh, held, "localStorage");
    add_held_items(fresh, held, "indexedDB");
}

static void add_logins(cJSON *state, const cJSON *earlier, const struct strings *passed)
{
    AUTO_STRINGS struct strings sites = {0};
    const cJSON *login;

    STRINGS_EACH (origin, *passed)
        add_site(&sites, origin);
    AUTO_JSON cJSON *latest = sites.count > 1 ? json_of_strings(&sites) : NULL;
    AUTO_JSON cJSON *ours = json_make("{'v':%d}", STATE_VERSION);
    cJSON_ArrayForEach (login, earlier)
        if (!cJSON_Compare(login, latest, true))
            json_append(ours, "logins", json_copy(login));
    if (latest)
        json_append(ours, "logins", TAKE(latest));
    if (json_get(ours, "logins"))
        json_set(state, "fcvm", TAKE(ours));
}

void state_complete(cJSON *state, const struct state_parts *parts, const struct strings *visited,
                    const struct strings *passed)
{
    const cJSON *each;

    add_held_cookies(state, json_get(parts->held, "cookies"));
    cJSON_ArrayForEach (each, json_get(parts->held, "origins"))
        add_held_storage(state, each);
    cJSON_ArrayForEach (each, json_get(parts->given, "origins")) {
        AUTO_FREE char *origin = url_origin(json_string(each, "origin", ""));
        if (origin && !strings_have(visited, origin))
            json_append(state, "origins", json_copy(each));
    }
    add_logins(state, json_get(parts->held, "fcvm.logins"), passed);
}
