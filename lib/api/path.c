#include "api/path.h"

#include "base/text.h"
#include "clone/gateway.h"

bool route_is_capture(enum route route)
{
    return route < ROUTE_EXEC || route == ROUTE_LEASE_SCREENSHOT;
}

const char *route_name(enum route route)
{
    static const char *const names[ROUTES] = {
        "screenshot", "pdf",        "content",     "scrape",
        "markdown",   "links",      "snapshot",    "accessibilityTree",
        "exec",       "files",      "downloads",   "json",
        "fork",       "list_forks", "delete_fork", "lease_screenshot"};

    return names[route];
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOMES] = {"ok", "failed", "refused", "abandoned"};
    return names[outcome];
}

static bool skip(const char **path, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = starts_with(*path, prefix) && strchr("/", (*path)[length]);

    *path += found ? length : 0;
    return found;
}

enum dialect capture_path_read(const char *path, enum route *route)
{
    bool versioned = skip(&path, "/client/v4"), cloudflare = skip(&path, "/accounts") && *path;

    if (cloudflare)
        path = strchrnul(path + 1, '/');
    else
        skip(&path, "/chromium");
    if (cloudflare ? !skip(&path, "/browser-rendering") : versioned)
        return DIALECT_OWN;
    for (enum route each = 0; *path && each < ROUTE_EXEC; each++) {
        if (strcmp(path + 1, route_name(each)) != 0)
            continue;
        if (route)
            *route = each;
        return cloudflare || each >= ROUTE_MARKDOWN ? DIALECT_CLOUDFLARE : DIALECT_BROWSERLESS;
    }
    return DIALECT_OWN;
}

static char *take_part(const char **path)
{
    const char *start = *path + (**path == '/');
    struct buf part = {0};

    *path = strchrnul(start, '/');
    percent_decode(start, (size_t)(*path - start), &part);
    return buf_take(&part);
}

struct lease_path lease_path_read(const char *path)
{
    if (!skip(&path, LEASES))
        path = "";
    char *id = take_part(&path);
    char *secret = skip(&path, GATEWAY_BROWSER) ? take_part(&path) : xstrdup("");
    return (struct lease_path){id, secret, path};
}

void lease_path_free(struct lease_path *parts)
{
    free(TAKE(parts->id));
    free(TAKE(parts->secret));
}

bool path_takes_large_body(const char *path)
{
    AUTO_LEASE_PATH struct lease_path parts = lease_path_read(path);

    return capture_path_read(path, NULL) != DIALECT_OWN || starts_with(parts.rest, "/files/") ||
           !strcmp(parts.rest, "/exec");
}

cJSON *refusal_describe(enum dialect dialect, const char *stage, int status)
{
    cJSON *body = json_make("{'v':1,'error':{'stage':%s,'code':%s,'message':%s}}", stage,
                            error_name(error_code()), error_message());

    if (dialect == DIALECT_CLOUDFLARE) {
        json_set(body, "success", cJSON_CreateFalse());
        json_set(body, "errors", json_make("[{'code':%d,'message':%s}]", status, error_message()));
    }
    return body;
}
