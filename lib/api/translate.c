/* From a capture's body to a shot's settings and hooks. */
#include "api/capture.h"
#include "base/text.h"
#include "urllist/urllist.h"

#include <ctype.h>

static const struct shot_wording wording[] = {
    {"; raise --timeout", "; raise the request's time limits"},
    {", or use --best-effort", ", or use bestAttempt"},
    {"matches nothing; --wait-selector waits for a match",
     "matches nothing; waitForSelector waits for a match"},
    {"--selector", "selector"},
    {"--scroll", "scrollPage"},
    {"--user-agent", "userAgent"},
    {"--viewport", "viewport"},
    {"--cookie", "setExtraHTTPHeaders.Cookie"},
    {"--wait idle", "networkidle0"},
    {"--block refuses it, or it is outside a local page's folder",
     "the request's patterns or types refuse it"},
    {"the certificate is not valid; --insecure accepts it", "the certificate is not valid"},
    {"; --downloads keeps it", ""},
    {"; lower --max-height", ""},
    {"use: fc-netslot --allow", "the operator can give fc-clone serve --allow"},
    {"fc-netslot --proxy", "fc-clone serve --proxy"},
    {0}};

void capture_set_up(struct capture *capture, const char *field, const char *method, cJSON *params,
                    bool in_frames)
{
    cJSON *command =
        json_make("{'purpose':%s,'method':%s,'in_frames':%b}", field, method, in_frames);

    json_set(command, "params", params);
    cJSON_AddItemToArray(capture->hooks.setup, command);
}

static int choose_url(struct capture *capture)
{
    /* Clients fill in both, and leave one empty. */
    if (json_is(capture->body, "url", ""))
        json_remove(capture->body, "url");
    if (json_is(capture->body, "html", "") && json_get(capture->body, "url"))
        json_remove(capture->body, "html");
    const char *url = json_string(capture->body, "url", NULL);
    const char *html = json_string(capture->body, "html", NULL);

    if (!url && !html)
        return fail(ERROR_INPUT, "url or html is needed");
    if (html && strlen(html) > CAPTURE_HTML_MAX)
        return fail(ERROR_TOO_LARGE, "html may be at most %zu MiB", CAPTURE_HTML_MAX / MIB);
    capture->url = url ? urllist_web_url(url) : xstrdup(LOCAL_ORIGIN "/");
    return capture->url ? 0 : fail_within(ERROR_INPUT, "url");
}

static int choose_parts(struct capture *capture)
{
    static const unsigned parts[ROUTES] = {[ROUTE_SCREENSHOT] = PART_PICTURE,
                                           [ROUTE_CONTENT] = PART_CONTENT,
                                           [ROUTE_MARKDOWN] = PART_MARKDOWN,
                                           [ROUTE_SNAPSHOT] = PART_PICTURE | PART_CONTENT,
                                           [ROUTE_TREE] = PART_TREE};
    const cJSON *formats = json_get(capture->body, "formats");

    capture->parts = !formats ? parts[capture->route]
                              : (list_has(formats, "screenshot") ? PART_PICTURE : 0) |
                                    (list_has(formats, "content") ? PART_CONTENT : 0) |
                                    (list_has(formats, "markdown") ? PART_MARKDOWN : 0) |
                                    (list_has(formats, "accessibilityTree") ? PART_TREE : 0);
    capture->settings.formats = (capture->parts & PART_MARKDOWN ? 1 << FORMAT_MARKDOWN : 0) |
                                (capture->route == ROUTE_LINKS ? 1 << FORMAT_LINKS : 0);
    capture->settings.visible_links = json_true(capture->body, "visibleLinksOnly");
    if (formats && !capture->parts)
        return fail(ERROR_INPUT, "formats is empty");
    if (formats && capture_options(capture) && !(capture->parts & PART_PICTURE))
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

static int read_navigation(struct capture *capture)
{
    cJSON *given = json_object(capture->body, "gotoOptions");
    cJSON *params = json_object(capture->hooks.params, "Page.navigate");
    AUTO_FREE char *policy = in_camel_case(json_string(given, "referrerPolicy", ""));
    AUTO_FREE char *marked = xformat(" %s ", policy);

    if (cJSON_IsString(json_get(given, "waitUntil")))
        json_set(given, "waitUntil", json_make("[%j]", json_get(given, "waitUntil")));
    const cJSON *events = json_get(given, "waitUntil");
    bool early = events ? !list_has(events, "load") && !list_has(events, "networkidle2")
                        : capture->dialect == DIALECT_CLOUDFLARE;
    capture->settings.wait = list_has(events, "networkidle0") ? WAIT_IDLE
                             : early                          ? WAIT_DOM
                                                              : WAIT_LOAD;
    capture->settings.best_effort = json_true(capture->body, "bestAttempt");
    if (json_get(given, "referer"))
        json_set(params, "referrer", json_copy(json_get(given, "referer")));
    if (!*policy)
        return 0;
    json_set_string(params, "referrerPolicy", policy);
    return strstr(" noReferrer noReferrerWhenDowngrade origin originWhenCrossOrigin sameOrigin "
                  "strictOrigin strictOriginWhenCrossOrigin unsafeUrl ",
                  marked) &&
                   !strchr(policy, ' ')
               ? 0
               : fail(ERROR_INPUT,
                      "gotoOptions.referrerPolicy must be one such as no-referrer or origin");
}

static int read_cookies(struct capture *capture)
{
    const cJSON *each;
    int index = 0;

    cJSON_ArrayForEach (each, json_get(capture->body, "cookies")) {
        AUTO_FREE char *field = xformat("cookies[%d]", index++);
        bool placed = json_get(each, "url") || json_get(each, "domain");
        if (!placed && !json_get(capture->body, "url"))
            return fail(ERROR_INPUT, "%s needs a url or a domain, since the page has none", field);
        cJSON *cookie = json_copy(each);
        json_remove(cookie, "sameParty");
        if (!placed)
            json_set_string(cookie, "url", capture->url);
        if (json_get(each, "partitionKey"))
            json_set(cookie, "partitionKey",
                     json_make("{'topLevelSite':%j,'hasCrossSiteAncestor':false}",
                               json_get(each, "partitionKey")));
        capture_set_up(capture, field, "Network.setCookie", cookie, false);
    }
    return 0;
}

/* The browser sends its extra headers to every host, so those that hold a login are not among them.
 */
static int read_headers(struct capture *capture)
{
    struct secrets *secrets = &capture->settings.secrets;
    AUTO_JSON cJSON *rest = cJSON_CreateObject();
    const cJSON *each;

    secrets->for_whole_site = true;
    cJSON_ArrayForEach (each, json_get(capture->body, "setExtraHTTPHeaders")) {
        AUTO_FREE char *line = xformat("%s: %s", each->string, each->valuestring);
        if (strcasecmp(each->string, "Authorization") != 0 &&
            strcasecmp(each->string, "Cookie") != 0)
            json_set(rest, each->string, json_copy(each));
        else if (!json_get(capture->body, "url"))
            return fail(ERROR_INPUT, "setExtraHTTPHeaders.%s needs a url, for whose site it is",
                        each->string);
        else if (secrets_add_header(secrets, line, true) < 0)
            return fail_within(ERROR_INPUT, "setExtraHTTPHeaders");
    }
    if (rest->child)
        capture_set_up(capture, "setExtraHTTPHeaders", "Network.setExtraHTTPHeaders",
                       json_make("{'headers':%j}", rest), true);
    return 0;
}

static int read_identity(struct capture *capture)
{
    const cJSON *body = capture->body;
    const char *user = json_string(body, "authenticate.username", NULL);

    capture->settings.user_agent = xstrdup_or_null(json_string(body, "userAgent", NULL));
    if (user && (strchr(user, ':') || !json_get(body, "url")))
        return fail(
            ERROR_INPUT,
            "authenticate needs a url, for whose origin it is, and a username with no colon");
    if (user)
        secrets_add(&capture->settings.secrets, SECRET_AUTH, user,
                    json_string(body, "authenticate.password", ""), true);
    return read_headers(capture) < 0 ? -1 : read_cookies(capture);
}

static int read_scripting(struct capture *capture)
{
    static const char *const fields[] = {"addStyleTag", "addScriptTag"};
    const cJSON *body = capture->body, *polling = json_get(body, "waitForFunction.polling"), *each;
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
    if (tagged) /* or the page's policy could refuse a tag, and nothing would say so */
        capture_set_up(capture, "tags", "Page.setBypassCSP", json_make("{'enabled':true}"), false);
    if (disabled)
        capture_set_up(capture, "setJavaScriptEnabled", "Emulation.setScriptExecutionDisabled",
                       json_make("{'value':true}"), true);
    return 0;
}

static const char *decide(void *context, const char *url, const char *type, bool first,
                          cJSON *answer)
{
    return filter_decide(&((struct capture *)context)->filter, url, type, first, answer);
}

/*
 * Chromium takes a page that we answer for a public one, which must ask before it loads anything
 * private. Our network policy has already decided that. Each version knows only some of these
 * names.
 */
static void open_local_network(struct capture *capture)
{
    static const char *const names[] = {"local-network-access", "local-network",
                                        "loopback-network"};

    for (size_t i = 0; i < COUNT(names); i++)
        capture_set_up(capture, NULL, "Browser.setPermission",
                       json_make("{'permission':{'name':%s},'setting':'granted'}", names[i]),
                       false);
}

/* Each paused request costs a round trip, so a posted page has only its own paused, if it can. */
static int read_filter(struct capture *capture)
{
    if (filter_open(&capture->filter, capture->body) < 0)
        return -1;
    bool choosy = filter_is_choosy(&capture->filter);
    if (choosy || json_get(capture->body, "html"))
        capture->hooks.decide = decide;
    if (json_get(capture->body, "html") || json_get(capture->body, "requestInterceptors"))
        open_local_network(capture);
    capture->hooks.needs_types = filter_needs_types(&capture->filter);
    if (!choosy && !json_get(capture->body, "url"))
        json_set(capture->hooks.params, "Fetch.enable",
                 json_make("{'patterns':[{'urlPattern':%s}]}", LOCAL_ORIGIN "/*"));
    return 0;
}

int capture_translate(struct capture *capture)
{
    capture->settings = shot_settings_default();
    capture->settings.wording = wording;
    capture->settings.raise_for_load = "; raise gotoOptions.timeout";
    capture->hooks = (struct shot_hooks){cJSON_CreateArray(), cJSON_CreateObject(), capture,
                                         capture_prepare, capture_inspect};
    return schema_check(capture_schema, capture->body, capture->route, capture->dialect) < 0 ||
                   shot_settings_apply(&capture->settings, NULL, SHOT_FROM_REQUEST) < 0 ||
                   choose_url(capture) < 0 || choose_parts(capture) < 0 ||
                   read_navigation(capture) < 0 || read_identity(capture) < 0 ||
                   read_scripting(capture) < 0 || read_filter(capture) < 0
               ? -1
               : capture_translate_drawing(capture);
}

void capture_free(struct capture *capture)
{
    filter_close(&capture->filter);
    shot_settings_free(&capture->settings);
    cJSON *owned[] = {capture->body, capture->hooks.setup, capture->hooks.params, capture->found};
    for (size_t i = 0; i < COUNT(owned); i++)
        cJSON_Delete(owned[i]);
    free(capture->url);
}
