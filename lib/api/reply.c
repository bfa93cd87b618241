#include "api/reply.h"

#include "base/text.h"
#include "base/url.h"

enum { HEADER_MAX = 2000, WARNING_MAX = 300 };

/* The page chose the text, so all but printable ASCII is escaped. */
static void add_header(struct buf *headers, const char *name, const char *text, size_t limit)
{
    if (!text)
        return;
    buf_printf(headers, "%s: ", name);
    for (size_t i = 0; text[i] && i < limit; i++)
        buf_printf(headers, text[i] >= ' ' && text[i] <= '~' ? "%c" : "%%%02X",
                   (unsigned char)text[i]);
    buf_add_text(headers, "\r\n");
}

static void add_number(struct buf *headers, const char *name, int number)
{
    if (number > 0)
        buf_printf(headers, "%s: %d\r\n", name, number);
}

/* Neither service's replies have a place to say that a capture is not whole. */
static char *describe(const cJSON *descriptor, cJSON *facts)
{
    static const char *const flags[] = {"partial", "cut", "unsettled"};
    const cJSON *shot = json_get(descriptor, "shot"), *each;
    struct buf headers = {0};

    buf_add_text(&headers, "X-Content-Type-Options: nosniff\r\n");
    add_number(&headers, "X-Response-Code", json_int(shot, "status", 0));
    add_header(&headers, "X-Response-URL", json_string(shot, "url", NULL), HEADER_MAX);
    add_header(&headers, "X-Response-IP", json_string(shot, "server.address", NULL), HEADER_MAX);
    add_number(&headers, "X-Response-Port", json_int(shot, "server.port", 0));
    for (size_t i = 0; i < COUNT(flags); i++) {
        if (!json_true(shot, flags[i]))
            continue;
        add_header(&headers, "Fcvm-Incomplete", flags[i], HEADER_MAX);
        if (!json_get(facts, "incomplete"))
            json_set_string(facts, "incomplete", flags[i]);
    }
    cJSON_ArrayForEach (each, json_get(shot, "warnings"))
        if (headers.length < (size_t)2 * HEADER_MAX)
            add_header(&headers, "Fcvm-Warning", each->valuestring, WARNING_MAX);
    return buf_take(&headers);
}

static enum format picture_format(const struct capture_request *asked)
{
    return (enum format)__builtin_ctz((unsigned)asked->settings.capture.formats);
}

static cJSON *as_text(const struct buf *file)
{
    return cJSON_CreateString(buf_text(file));
}

static cJSON *links_of(const struct capture_request *asked, const struct shot *shot)
{
    AUTO_FREE char *lines = xstrdup(buf_text(&shot->output[FORMAT_LINKS]));
    AUTO_URL struct url home = {0};
    bool inside = json_true(asked->body, "excludeExternalLinks");
    bool has_home = url_parse(json_string(shot->descriptor, "shot.url", ""), &home) == 0;
    cJSON *links = cJSON_CreateArray();

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        AUTO_URL struct url parts = {0};
        if (*line && (!inside ||
                      (has_home && url_parse(line, &parts) == 0 && !strcmp(parts.host, home.host))))
            cJSON_AddItemToArray(links, cJSON_CreateString(line));
    }
    return links;
}

static cJSON *result_of(const struct capture_request *asked, const struct shot *shot,
                        const cJSON *found)
{
    if (asked->route == ROUTE_LINKS)
        return links_of(asked, shot);
    if (asked->route == ROUTE_MARKDOWN)
        return as_text(&shot->output[FORMAT_MARKDOWN]);
    if (asked->route == ROUTE_CONTENT || asked->route == ROUTE_SCRAPE)
        return json_copy(found->child);
    cJSON *result = json_copy(found);
    if (asked->parts & PART_MARKDOWN)
        json_set(result, "markdown", as_text(&shot->output[FORMAT_MARKDOWN]));
    if (asked->parts & PART_PICTURE) {
        const struct buf *file = &shot->output[picture_format(asked)];
        AUTO_FREE char *encoded = base64_encode(file->data, file->length);
        json_set_string(result, "screenshot", encoded);
    }
    return result;
}

static void send_picture(const struct capture_request *asked, const struct shot *shot,
                         const char *headers, struct client *client)
{
    const struct buf *file = &shot->output[picture_format(asked)];
    AUTO_FREE char *type = xformat("image/%s", format_name(picture_format(asked)));

    if (!json_is(capture_options(asked), "encoding", "base64")) {
        client_answer(client, 200, type, headers, file);
        return;
    }
    AUTO_FREE char *encoded = base64_encode(file->data, file->length);
    client_answer(client, 200, "text/plain", headers, &(struct buf){encoded, strlen(encoded)});
}

/* Shown in a browser, the page must not run in this server's origin. */
static void send_page(const cJSON *found, const char *headers, struct client *client)
{
    AUTO_FREE char *all = xformat("%sContent-Security-Policy: sandbox\r\n", headers);
    AUTO_BUF struct buf html = {0};

    json_string_bytes(json_string(found, "content", ""), &html);
    client_answer(client, 200, "text/html; charset=utf-8", all, &html);
}

void reply_with_capture(const struct capture_request *asked, const struct shot *shot,
                        const cJSON *found, struct client *client)
{
    AUTO_FREE char *headers = describe(shot->descriptor, client->facts);
    bool browserless = asked->dialect == DIALECT_BROWSERLESS;

    if (asked->route == ROUTE_SCREENSHOT) {
        send_picture(asked, shot, headers, client);
    } else if (asked->route == ROUTE_PDF) {
        client_answer(client, 200, "application/pdf", headers, &shot->output[FORMAT_PDF]);
    } else if (asked->route == ROUTE_CONTENT && browserless) {
        send_page(found, headers, client);
    } else {
        cJSON *reply = browserless ? cJSON_CreateObject()
                                   : json_make("{'success':true,'meta':{'status':%j,'title':%j}}",
                                               json_get(shot->descriptor, "shot.status"),
                                               json_get(shot->descriptor, "shot.title"));
        json_set(reply, browserless ? "data" : "result", result_of(asked, shot, found));
        client_answer_json(client, 200, headers, reply);
    }
}

void reply_with_error(const struct capture_request *asked, const cJSON *error,
                      struct client *client)
{
    enum error_code code = error_named(json_string(error, "code", ""));
    const char *stage = json_string(error, "stage", "");
    bool ours =
        code == ERROR_SYSTEM || code == ERROR_LOST || code == ERROR_VMM || code == ERROR_MEMORY;
    int status = code == ERROR_USAGE || code == ERROR_INPUT ? 400
                 : asked->dialect == DIALECT_CLOUDFLARE     ? (ours ? 500 : 422)
                 : code == ERROR_TIMEOUT                    ? 408
                                                            : 500;

    error_set(code, "%s", json_string(error, "message", ""));
    client_refuse(client, stage, status);
}
