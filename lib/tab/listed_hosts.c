#include "tab/listed_hosts.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "block/match.h"

/* A longer name would take more patterns than it saves pauses. */
enum { SPARED_HOST_MAX = 64 };

struct listed_hosts {
    const struct block_list *list;
    char *page, *host; /* the host is NULL if the page has none */
    cJSON *frames;     /* the URL of each that has been paused, by its id */
};

struct listed_hosts *listed_hosts_new(struct tab *tab)
{
    if (!tab_settings(tab)->block_list)
        return NULL;
    struct listed_hosts *self = xalloc(sizeof *self);
    *self = (struct listed_hosts){tab_settings(tab)->block_list, xstrdup(tab_url(tab)),
                                  url_host(tab_url(tab)), cJSON_CreateObject()};
    return self;
}

void listed_hosts_free(struct listed_hosts *self)
{
    if (!self)
        return;
    free(self->page);
    free(self->host);
    cJSON_Delete(self->frames);
    free(self);
}

static bool is_secure(const char *url)
{
    return !strncasecmp(url, "https:", 6);
}

static void add_pattern(cJSON *patterns, const char *text)
{
    cJSON *pattern = cJSON_CreateObject();

    cJSON_AddStringToObject(pattern, "urlPattern", text);
    cJSON_AddItemToArray(patterns, pattern);
}

/* A pattern cannot say "not", so there is one for each way in which a URL can part from ours. */
void listed_hosts_add_patterns(const struct listed_hosts *self, cJSON *patterns)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789-_.:/";
    const char *host = self->host ?: "";

    if (!*host || strlen(host) > SPARED_HOST_MAX || host[strspn(host, letters)]) {
        add_pattern(patterns, "*");
        return;
    }
    add_pattern(patterns, is_secure(self->page) ? "http:*" : "https:*");
    char text[sizeof "https://" + SPARED_HOST_MAX + 2] = "";
    char *end = stpcpy(text, is_secure(self->page) ? "https://" : "http://");
    do {
        end[1] = '*';
        for (const char *other = letters; *other && (*host || *other != ':'); other++) {
            *end = *other;
            if (*other != *host)
                add_pattern(patterns, text);
        }
    } while ((*end++ = *host++));
}

bool listed_hosts_follow(struct listed_hosts *self, const char *url)
{
    AUTO_FREE char *page = self->page;
    AUTO_FREE char *host = self->host;

    self->page = xstrndup(url, REQUEST_LOG_TEXT_MAX);
    self->host = url_host(self->page);
    return is_secure(page) != is_secure(url) || strcmp(host ?: "", self->host ?: "") != 0;
}

static enum block_kind kind_of(const char *type)
{
    static const struct {
        const char *type;
        enum block_kind kind;
    } kinds[] = {{"Script", BLOCK_SCRIPT},   {"Image", BLOCK_IMAGE},    {"Stylesheet", BLOCK_STYLE},
                 {"XHR", BLOCK_XHR},         {"Fetch", BLOCK_XHR},      {"Preflight", BLOCK_XHR},
                 {"EventSource", BLOCK_XHR}, {"Document", BLOCK_FRAME}, {"Font", BLOCK_FONT},
                 {"Media", BLOCK_MEDIA},     {"Ping", BLOCK_PING}};

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (!strcmp(type, kinds[i].type))
            return kinds[i].kind;
    return BLOCK_OTHER;
}

bool listed_hosts_refuse(struct listed_hosts *self, const cJSON *paused)
{
    AUTO_FREE char *frame = xstrndup(json_string(paused, "frameId", ""), CDP_ID_MAX);
    struct block_request request = {json_string(paused, "request.url", ""),
                                    kind_of(json_string(paused, "resourceType", "")), self->page,
                                    self->page};

    if (request.kind != BLOCK_FRAME) {
        request.asker = json_string(self->frames, frame, self->page);
    } else if (cJSON_GetArraySize(self->frames) < FRAMES_MAX) {
        AUTO_FREE char *url = xstrndup(request.url, REQUEST_LOG_TEXT_MAX);
        json_set_string(self->frames, frame, url);
    }
    if (!block_list_refuses(self->list, &request))
        return false;
    AUTO_FREE char *host = url_host(request.url);
    return !host || !self->host || strcmp(host, self->host) != 0;
}
