#include "api/translate.h"

#include <ctype.h>

#include "api/drawing.h"
#include "api/fields.h"
#include "base/text.h"
#include "tab/local.h"
#include "urllist/urllist.h"

enum { HTML_MAX = 32 * MIB };

static const struct setting_names names = {.timeout = "the request's time limits",
                                           .load_timeout = "gotoOptions.timeout",
                                           .best_effort = "bestAttempt",
                                           .wait_idle = "networkidle0",
                                           .wait_selector = "waitForSelector",
                                           .scroll = "scrollPage",
                                           .selector = "selector",
                                           .viewport = "viewport",
                                           .user_agent = "userAgent",
                                           .cookie = "setExtraHTTPHeaders.Cookie",
                                           .block = "one of the request's patterns or types",
                                           .allow = "fc-clone serve --allow",
                                           .proxy = "fc-clone serve --proxy"};

static int choose_url(struct capture_request *asked)
{
    /* Clients fill in both, and leave one empty. */
    if (json_is(asked->body, "url", ""))
        json_remove(asked->body, "url");
    if (json_is(asked->body, "html", "") && json_get(asked->body, "url"))
        json_remove(asked->body, "html");
    const char *url = json_string(asked->body, "url", NULL);
    const char *html = json_string(asked->body, "html", NULL);

    if (!url && !html)
        return fail(ERROR_INPUT, "url or html is needed");
    if (html && strlen(html) > HTML_MAX)
        return fail(ERROR_TOO_LARGE, "html may be at most %zu MiB", HTML_MAX / MIB);
    asked->url = url ? urllist_web_url(url) : xstrdup(LOCAL_ORIGIN "/");
    return asked->url ? 0 : fail_within(ERROR_INPUT, "url");
}

static int choose_parts(struct capture_request *asked)
{
    static const unsigned parts[ROUTES] = {[ROUTE_SCREENSHOT] = PART_PICTURE,
                                           [ROUTE_CONTENT] = PART_CONTENT,
                                           [ROUTE_MARKDOWN] = PART_MARKDOWN,
                                           [ROUTE_SNAPSHOT] = PART_PICTURE | PART_CONTENT,
                                           [ROUTE_TREE] = PART_TREE};
    const cJSON *formats = json_get(asked->body, "formats");

    asked->parts = !formats ? parts[asked->route]
                            : (list_has(formats, "screenshot") ? PART_PICTURE : 0) |
                                  (list_has(formats, "content") ? PART_CONTENT : 0) |
                                  (list_has(formats, "markdown") ? PART_MARKDOWN : 0) |
                                  (list_has(formats, "accessibilityTree") ? PART_TREE : 0);
    asked->settings.capture.formats = (asked->parts & PART_MARKDOWN ? 1 << FORMAT_MARKDOWN : 0) |
                                      (asked->route == ROUTE_LINKS ? 1 << FORMAT_LINKS : 0);
    asked->settings.capture.visible_links = json_true(asked->body, "visibleLinksOnly");
    if (formats && !asked->parts)
        return fail(ERROR_INPUT, "formats is empty");
    if (formats && capture_options(asked) && !(asked->parts & PART_PICTURE))
        return fail(ERROR_INPUT, "screenshotOptions needs screenshot in formats");
    return 0;
}

/* The protocol spells same-origin as sameOrigin. */
static char *in_camel_case(const char *text)
{
    char *result = xstrdup(text), *out = result;

    for (; *text; text++)
        *out++ = (char)(*text == '-' && text[1] ? toupper((unsigned char)*++text) : *text);
    *out = '\0';
    return result;
}

static int read_navigation(struct capture_request *asked)
{
    cJSON *given = json_object(asked->body, "gotoOptions");
    AUTO_FREE char *policy = in_camel_case(json_string(given, "referrerPolicy", ""));
    AUTO_FREE char *marked = xformat(" %s ", policy);

    if (cJSON_IsString(json_get(given, "waitUntil")))
        json_set(given, "waitUntil", json_make("[%j]", json_get(given, "waitUntil")));
    const cJSON *events = json_get(given, "waitUntil");
    bool early = events ? !list_has(events, "load") && !list_has(events, "networkidle2")
                        : asked->dialect == DIALECT_CLOUDFLARE;
    asked->settings.wait = list_has(events, "networkidle0") ? WAIT_IDLE
                           : early                          ? WAIT_DOM
                                                            : WAIT_LOAD;
    asked->settings.best_effort = json_true(asked->body, "bestAttempt");
    asked->settings.tab.referrer = xstrdup_or_null(json_string(given, "referer", NULL));
    if (!*policy)
        return 0;
    asked->settings.tab.referrer_policy = xstrdup(policy);
    return strstr(" noReferrer noReferrerWhenDowngrade origin originWhenCrossOrigin sameOrigin "
                  "strictOrigin strictOriginWhenCrossOrigin unsafeUrl ",
                  marked) &&
                   !strchr(policy, ' ')
               ? 0
               : fail(ERROR_INPUT,
                      "gotoOptions.referrerPolicy must be one such as no-referrer or origin");
}

static int read_cookies(struct capture_request *asked)
{
    const cJSON *each;
    int index = 0;

    asked->settings.tab.cookies = cJSON_CreateArray();
    cJSON_ArrayForEach (each, json_get(asked->body, "cookies")) {
        AUTO_FREE char *field = xformat("cookies[%d]", index++);
        bool placed = json_get(each, "url") || json_get(each, "domain");
        if (!placed && !json_get(asked->body, "url"))
            return fail(ERROR_INPUT, "%s needs a url or a domain, since the page has none", field);
        cJSON *cookie = json_copy(each);
        json_remove(cookie, "sameParty");
        if (!placed)
            json_set_string(cookie, "url", asked->url);
        if (json_get(each, "partitionKey"))
            json_set(cookie, "partitionKey",
                     json_make("{'topLevelSite':%j,'hasCrossSiteAncestor':false}",
                               json_get(each, "partitionKey")));
        cJSON_AddItemToArray(asked->settings.tab.cookies, cookie);
    }
    return 0;
}

/* The browser sends its extra headers to every host, so a login is kept out of them. */
static int read_headers(struct capture_request *asked)
{
    struct secrets *secrets = &asked->settings.tab.secrets;
    AUTO_JSON cJSON *rest = cJSON_CreateObject();
    const cJSON *each;

    secrets->for_whole_site = true;
    cJSON_ArrayForEach (each, json_get(asked->body, "setExtraHTTPHeaders")) {
        AUTO_FREE char *line = xformat("%s: %s", each->string, each->valuestring);
        if (strcasecmp(each->string, "Authorization") != 0 &&
            strcasecmp(each->string, "Cookie") != 0)
            json_set(rest, each->string, json_copy(each));
        else if (!json_get(asked->body, "url"))
            return fail(ERROR_INPUT, "setExtraHTTPHeaders.%s needs a url, for whose site it is",
                        each->string);
        else if (secrets_add_header(secrets, line, true) < 0)
            return fail_within(ERROR_INPUT, "setExtraHTTPHeaders");
    }
    if (rest->child)
        asked->settings.tab.public_headers = TAKE(rest);
    return 0;
}

static int read_identity(struct capture_request *asked)
{
    const cJSON *body = asked->body;
    const char *user = json_string(body, "authenticate.username", NULL);

    asked->settings.tab.user_agent = xstrdup_or_null(json_string(body, "userAgent", NULL));
    if (user && (strchr(user, ':') || !json_get(body, "url")))
        return fail(
            ERROR_INPUT,
            "authenticate needs a url, for whose origin it is, and a username with no colon");
    if (user)
        secrets_add(&asked->settings.tab.secrets, SECRET_AUTH, user,
                    json_string(body, "authenticate.password", ""), true);
    return read_headers(asked) < 0 ? -1 : read_cookies(asked);
}

static int read_scripting(struct capture_request *asked)
{
    static const char *const fields[] = {"addStyleTag", "addScriptTag"};
    const cJSON *body = asked->body, *polling = json_get(body, "waitForFunction.polling"), *each;
    bool disabled = cJSON_IsFalse(json_get(body, "setJavaScriptEnabled")), tagged = false;

    for (size_t i = 0; i < COUNT(fields); i++) {
        cJSON_ArrayForEach (each, json_get(body, fields[i])) {
            tagged = true;
            if (!json_get(each, "url") == !json_get(each, "content"))
                return fail(ERROR_INPUT, "each of %s takes either url or content", fields[i]);
        }
    }
    if (disabled && cJSON_GetArraySize(json_get(body, "addScriptTag")))
        return fail(ERROR_INPUT, "addScriptTag cannot run while setJavaScriptEnabled is false");
    if (cJSON_IsString(polling) && !json_is(body, "waitForFunction.polling", "raf") &&
        !json_is(body, "waitForFunction.polling", "mutation"))
        return fail(ERROR_INPUT, "waitForFunction.polling must be raf, mutation or a number");
    /* The page's own policy could refuse a tag, and nothing would say so. */
    asked->settings.tab.ignores_csp = tagged;
    asked->settings.tab.no_scripts = disabled;
    return 0;
}

/* Each paused request costs a round trip, so a posted page has only its own paused, if it can. */
static int read_filter(struct capture_request *asked)
{
    bool posted = json_get(asked->body, "html");

    if (filter_open(&asked->filter, asked->body) < 0)
        return -1;
    bool choosy = filter_is_choosy(&asked->filter);
    if (choosy || posted)
        asked->settings.tab.filter = (struct request_filter){
            filter_decide, &asked->filter, filter_needs_types(&asked->filter),
            choosy || json_get(asked->body, "url") ? NULL : LOCAL_ORIGIN "/*"};
    asked->settings.tab.opens_local_network =
        posted || json_get(asked->body, "requestInterceptors");
    return 0;
}

static bool waits_or_acts(const cJSON *body)
{
    static const char *const keys[] = {"waitForTimeout", "waitForFunction", "waitForSelector",
                                       "waitForEvent",   "addScriptTag",    "elements"};

    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_get(body, keys[i]))
            return true;
    return false;
}

int translate_lease_query(struct capture_request *asked, cJSON *query)
{
    static const struct schema table[] = {{"format", SCHEMA_TEXT, .words = "png|jpeg|webp"},
                                          {"quality", SCHEMA_INTEGER, 0, 100},
                                          {"full_page", SCHEMA_BOOL},
                                          {0}};

    asked->settings = shot_settings_default();
    asked->settings.tab.names = &names;
    asked->settings.tab.is_current = true;
    if (schema_check_query(table, query) < 0)
        return -1;
    const char *format = json_string(query, "format", "png");
    if (json_get(query, "quality") && !strcmp(format, "png"))
        return fail(ERROR_INPUT, "quality needs the format jpeg or webp");
    asked->parts = PART_PICTURE;
    asked->settings.capture.formats = 0;
    asked->body = json_make("{'screenshotOptions':{'type':%s,'fullPage':%b}}", format,
                            json_true(query, "full_page"));
    if (json_get(query, "quality"))
        json_set(capture_options(asked), "quality", json_copy(json_get(query, "quality")));
    return drawing_translate(asked);
}

int translate_body(struct capture_request *asked)
{
    asked->settings = shot_settings_default();
    asked->settings.tab.names = &names;
    asked->settings.tab.always_draws = waits_or_acts(asked->body);
    return schema_check(capture_schema, asked->body, asked->route, asked->dialect) < 0 ||
                   choose_url(asked) < 0 || choose_parts(asked) < 0 || read_navigation(asked) < 0 ||
                   read_identity(asked) < 0 || read_scripting(asked) < 0 || read_filter(asked) < 0
               ? -1
               : drawing_translate(asked);
}
