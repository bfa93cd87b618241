#include "capture/storage.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/url_compare.h"
#include "secret/cookies.h"
#include "secret/site.h"
#include "secret/state.h"
#include "tab/databases.h"
#include "tab/script.h"

enum { ORIGINS_MAX = 50 };

static const char read_storage[] =
    "({origin, localStorage: Array.from({length: localStorage.length}, (_, i) => "
    "localStorage.key(i))"
    "    .map(name => ({name, value: localStorage.getItem(name)}))})";

struct storage {
    struct tab *tab;
    struct state_parts parts;
};

/* Pictures and scripts from other sites are everywhere, and seldom need a login. */
static bool warn_of_held_sites(void *context, const char *method, const cJSON *event)
{
    struct storage *storage = context;
    AUTO_FREE char *type = xformat(" %s ", json_string(event, "params.type", ""));
    AUTO_FREE char *site = !strcmp(method, "Network.requestWillBeSent") &&
                                   strstr(" Document XHR Fetch EventSource ", type)
                               ? site_of_url(json_string(event, "params.request.url", ""))
                               : NULL;

    if (site && strings_have(&storage->parts.held_sites, site))
        tab_warn(storage->tab,
                 "the page turned to %.200s, whose entries in --cookies were held back; "
                 "--secret-origin gives them",
                 site);
    return false;
}

struct storage *storage_begin(struct tab *tab)
{
    struct storage *storage = xalloc(sizeof *storage);
    AUTO_FREE char *home = tab_home(tab);

    *storage = (struct storage){tab, state_divide(&tab_settings(tab)->secrets, home)};
    if (storage->parts.held_sites.count)
        tab_listen(tab, warn_of_held_sites, storage);
    return storage;
}

void storage_end(struct storage *storage)
{
    tab_stop_listening(storage->tab, storage);
    state_parts_free(&storage->parts);
    free(storage);
}

const cJSON *storage_given(const struct storage *storage)
{
    return storage->parts.given;
}

static int add_cookies(struct tab *tab, cJSON *state)
{
    AUTO_JSON cJSON *jar = cdp_call(tab_cdp(tab), NULL, "Storage.getCookies",
                                    tab_in_context(tab, cJSON_CreateObject()), tab_deadline(tab));
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(jar, "cookies"))
        json_append(state, "cookies", cookie_from_browser(each));
    return jar ? 0 : -1;
}

/* Only a document of an origin can read its storage. */
static int add_storage(struct tab *tab, struct helper *helper, const char *origin, int *room,
                       cJSON *state)
{
    if (helper_visit(helper, origin) < 0)
        return -1;
    AUTO_JSON cJSON *storage = script_await(
        tab, cdp_send(tab_cdp(tab), helper->session, "Runtime.evaluate",
                      json_make("{'expression':%s,'returnByValue':true}", read_storage)));
    AUTO_JSON cJSON *databases = storage ? databases_read(helper, origin, room) : NULL;
    if (!databases)
        return -1;
    if (databases->child && cJSON_IsObject(storage))
        json_set(storage, "indexedDB", TAKE(databases));
    if (cJSON_GetArraySize(json_get(storage, "localStorage")) || json_get(storage, "indexedDB"))
        json_append(state, "origins", TAKE(storage));
    return 0;
}

static void add_origin(struct strings *origins, const char *url)
{
    AUTO_FREE char *origin = starts_with(url, "http") ? url_origin(url) : NULL;

    if (origin && !strings_have(origins, origin))
        strings_add(origins, TAKE(origin));
}

int storage_save(const struct storage *storage, struct buf *file)
{
    struct tab *tab = storage->tab;
    AUTO_HELPER struct helper helper = {0};
    AUTO_JSON cJSON *state = json_make("{'cookies':[],'origins':[]}");
    AUTO_STRINGS struct strings origins = {0}, passed = {0};
    int room = DATABASES_BYTES_MAX;
    const cJSON *each;

    cJSON_ArrayForEach (each, tab_navigation(tab)->redirects) {
        add_origin(&passed, json_string(each, "url", ""));
        if (json_int(each, "status", 0) / 100 != 3)
            add_origin(&origins, json_string(each, "url", ""));
    }
    add_origin(&passed, tab_navigation(tab)->shown.url);
    add_origin(&origins, tab_navigation(tab)->shown.url);
    if (origins.count > ORIGINS_MAX)
        return fail(ERROR_TOO_LARGE, "--save-state: the page went through more than %d origins",
                    ORIGINS_MAX);
    if (add_cookies(tab, state) < 0 || helper_open(&helper, tab) < 0)
        return fail_context("--save-state");
    STRINGS_EACH (origin, origins)
        if (add_storage(tab, &helper, origin, &room, state) < 0)
            return fail_context("--save-state");
    state_complete(state, &storage->parts, &origins, &passed);
    AUTO_FREE char *text = json_print(state);
    if (strlen(text) >= LINE_BYTES_MAX)
        return fail(ERROR_TOO_LARGE,
                    "--save-state: the state is larger than the %zu MiB that --cookies reads",
                    LINE_BYTES_MAX / MIB);
    buf_printf(file, "%s\n", text);
    return 0;
}
