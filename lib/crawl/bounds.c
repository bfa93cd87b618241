#include "crawl/bounds.h"

#include "base/file.h"
#include "base/text.h"
#include "base/url_compare.h"
#include "crawl/map.h"

void crawl_bounds_write(cJSON *request, const struct strings *scopes, bool obeys,
                        const char *robots)
{
    cJSON *notes = json_object(request, "crawl");

    json_set(notes, "scope", scopes ? json_of_strings(scopes) : NULL);
    json_set(notes, "robots", robots ? cJSON_CreateString(robots) : cJSON_CreateBool(obeys));
}

bool crawl_bounds_apply(const cJSON *request)
{
    return json_get(request, "crawl.robots");
}

static bool is_in_scope(const cJSON *scopes, const char *url)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, scopes)
        if (cJSON_IsString(each) && starts_with(url, each->valuestring))
            return true;
    return !cJSON_IsArray(scopes);
}

static bool file_allows(const char *path, const char *url_path)
{
    AUTO_BUF struct buf text = {0};

    if (file_read(AT_FDCWD, path, ROBOTS_FILE_MAX, &text) < 0)
        return false;
    struct robots robots = robots_parse(buf_text(&text), text.length);
    bool allowed = robots_allow(&robots, url_path);
    robots_free(&robots);
    return allowed;
}

bool crawl_bounds_allow(const cJSON *request, const char *url)
{
    AUTO_FREE char *own = map_spell(json_string(request, "url", ""));
    AUTO_FREE char *spelled = map_spell(url);
    AUTO_FREE char *origin = url_origin(url);
    const cJSON *robots = json_get(request, "crawl.robots");

    if (!own || !spelled || !strcmp(own, spelled))
        return true;
    if (!is_in_scope(json_get(request, "crawl.scope"), spelled))
        return false;
    if (cJSON_IsFalse(robots))
        return true;
    return starts_with(own, origin) && own[strlen(origin)] == '/' &&
           (!cJSON_IsString(robots) || file_allows(robots->valuestring, spelled + strlen(origin)));
}
