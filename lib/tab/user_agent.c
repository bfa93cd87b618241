#include "tab/user_agent.h"

#include "base/text.h"

/* The first that a text names is its system, since a phone's also names a desktop's. */
static const struct system {
    const char *mark, *platform, *hint;
    const char *before_version, *architecture;
} systems[] = {
    {"Android", "Linux armv81", "Android", "Android ", ""},
    {"iPhone", "iPhone", "iOS", " OS ", ""},
    {"iPad", "iPad", "iOS", " OS ", ""},
    {"Windows", "Win32", "Windows", "Windows NT ", "x86"},
    {"Macintosh", "MacIntel", "macOS", "Mac OS X ", "x86"},
    {"CrOS", "Linux x86_64", "Chrome OS", NULL, "x86"},
    {"Linux aarch64", "Linux aarch64", "Linux", NULL, "arm"},
    {"Linux", "Linux x86_64", "Linux", NULL, "x86"},
    {"", NULL, "Unknown", NULL, ""},
};

static const struct system *system_of(const char *agent)
{
    const struct system *system = systems;

    while (!strstr(agent, system->mark))
        system++;
    return system;
}

/* The number that follows `mark`, with dots between its parts; or "". The caller frees it. */
static char *version_after(const char *agent, const char *mark)
{
    const char *found = mark ? strstr(agent, mark) : NULL, *at = found ? found + strlen(mark) : "";
    char *version = xstrndup(at, strspn(at, "0123456789._"));

    for (char *gap = version; (gap = strchr(gap, '_'));)
        *gap = '.';
    return version;
}

char *user_agent_of_phone(const char *real)
{
    AUTO_FREE char *version = version_after(real, "Chrome/");

    return *version
               ? xformat(
                     "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
                     "Chrome/%.*s.0.0.0 Mobile Safari/537.36",
                     (int)strcspn(version, "."), version)
               : xstrdup(real);
}

const char *user_agent_platform(const char *agent)
{
    return system_of(agent)->platform;
}

static void add_brand(cJSON *hints, const char *brand, const char *version)
{
    AUTO_FREE char *major = xstrndup(version, strcspn(version, "."));

    json_append(hints, "brands", json_make("{'brand':%s,'version':%s}", brand, major));
    json_append(hints, "fullVersionList", json_make("{'brand':%s,'version':%s}", brand, version));
}

cJSON *user_agent_hints(const char *agent)
{
    static const char *const brands[][2] = {{"Chrome/", "Chromium"},
                                            {"HeadlessChrome/", "HeadlessChrome"},
                                            {"Edg/", "Microsoft Edge"},
                                            {"EdgA/", "Microsoft Edge"},
                                            {"OPR/", "Opera"}};
    const struct system *system = system_of(agent);
    AUTO_FREE char *chrome = version_after(agent, "Chrome/"),
                   *release = version_after(agent, system->before_version);

    if (!*chrome)
        return NULL;
    cJSON *hints =
        json_make("{'platform':%s,'platformVersion':%s,'architecture':%s,'bitness':%s,"
                  "'model':'','mobile':%b,'fullVersion':%s}",
                  system->hint, release, system->architecture, *system->architecture ? "64" : "",
                  strstr(agent, " Mobile") != NULL, chrome);
    for (size_t i = 0; i < COUNT(brands); i++) {
        AUTO_FREE char *version = version_after(agent, brands[i][0]);
        if (*version)
            add_brand(hints, brands[i][1], version);
    }
    add_brand(hints, "Not.A/Brand", "99.0.0.0"); /* every Chromium lists one that means nothing */
    return hints;
}
