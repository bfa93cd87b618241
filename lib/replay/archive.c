#include "replay/archive.h"

#include "base/gzip.h"
#include "base/http.h"
#include "base/text.h"
#include "base/url.h"
#include "base/url_compare.h"
#include "replay/har.h"

#include <search.h>

enum { PLAIN = 1, SECURE = 2, HTTPS_PORT = 443 };

/* Of several responses to one request, the first of the highest worth is replayed. A page beats a
 * redirect, so a detour to fetch a cookie does not become a loop. */
enum worth { WORTH_NOTHING, WORTH_PART, WORTH_ERROR, WORTH_REDIRECT, WORTH_EMPTY, WORTH_WHOLE };

static int by_key(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static int by_name(const void *left, const void *right)
{
    return strcasecmp(left, right);
}

/* wget escapes more of a URL than a browser does. */
static char *key_of(const char *method, const char *url)
{
    AUTO_FREE char *spelled = url_canonical(url);

    return spelled ? xformat("%s %.*s", method, (int)strcspn(spelled, "#"), spelled) : NULL;
}

static const char *header_of(const cJSON *response, const char *name, const char *otherwise)
{
    const cJSON *header;

    cJSON_ArrayForEach (header, json_get(response, "headers"))
        if (!strcasecmp(json_string(header, "name", ""), name))
            return json_string(header, "value", otherwise);
    return otherwise;
}

/* Those about the original connection, or about the body as it was on the wire. */
static bool is_stale(const char *name)
{
    static const char *const stale[] = {
        "alt-svc",           "connection", "content-encoding", "content-length",
        "content-type",      "date",       "keep-alive",       "strict-transport-security",
        "transfer-encoding", "trailer",    "upgrade"};

    for (size_t i = 0; i < COUNT(stale); i++)
        if (!strcasecmp(name, stale[i]))
            return true;
    return false;
}

/* Browsers join a repeated header's values with newlines. HTTP/2's ":status" is not a token. */
static void add_header(struct answer *answer, const char *name, const char *values)
{
    AUTO_FREE char *copy = xstrdup(values);

    if (!*name || name[strspn(name, HTTP_TOKEN)])
        return;
    for (char *rest = copy, *value; (value = strsep(&rest, "\r\n"));)
        if (*value)
            cJSON_AddItemToArray(answer->headers, json_make("[%s,%s]", name, value));
}

static bool is_ascii(const struct buf *body)
{
    for (size_t i = 0; i < body->length; i++)
        if (body->data[i] & 0x80)
            return false;
    return true;
}

/* Some tools keep a body as it came where others decode it, and both keep the header. */
static void add_coding(struct answer *answer, const cJSON *response, enum kept_as kept)
{
    const char *coding = header_of(response, "content-encoding", "");
    const struct buf *body = &answer->body;

    if (!strcasecmp(coding, "gzip") ? gzip_starts(body->data, body->length)
                                    : kept == KEPT_AS_SENT && body->length)
        add_header(answer, "Content-Encoding", coding);
}

static void add_headers(struct answer *answer, const cJSON *response, enum kept_as kept)
{
    const char *type =
        header_of(response, "content-type", json_string(response, "content.mimeType", ""));
    const cJSON *header;

    cJSON_ArrayForEach (header, json_get(response, "headers"))
        if (!is_stale(json_string(header, "name", "")))
            add_header(answer, json_string(header, "name", ""), json_string(header, "value", ""));
    if (!header_of(response, "location", NULL))
        add_header(answer, "Location", json_string(response, "redirectURL", ""));
    add_coding(answer, response, kept);

    /* Text is stored decoded, so it is UTF-8 now whatever the site or the page says. */
    bool recoded = kept == KEPT_AS_TEXT && (strcasestr(type, "utf-16") || !is_ascii(&answer->body));
    AUTO_FREE char *retyped = xformat("%.*s; charset=utf-8", (int)strcspn(type, ";\r\n"), type);
    if (strchr(type, '/'))
        add_header(answer, "Content-Type", recoded ? retyped : type);
}

static int read_body(const struct archive *archive, const cJSON *content, bool binary,
                     struct buf *body)
{
    const char *text = json_string(content, "text", ""),
               *file = json_string(content, "_file", NULL);

    if (file && !*text && archive->path)
        return har_read_beside(archive->path, file, body);
    if (!binary) {
        json_string_bytes(text, body);
        return 0;
    }
    AUTO_FREE char *digits = xstrdup(text);
    size_t kept = 0;
    for (; *text; text++)
        if (!strchr(" \t\r\n", *text))
            digits[kept++] = *text;
    digits[kept] = '\0';
    return base64_decode(digits, body) < 0 ? fail_context("its body") : 0;
}

static enum worth worth_of(const struct answer *answer, const cJSON *response, const char *method)
{
    int status = answer->status;
    bool redirect = status / 100 == 3 && status != 304;
    bool none_due = redirect || status == 204 || !strcmp(method, "HEAD");
    bool lost =
        !answer->body.length && !none_due &&
        (status == 304 || json_number(response, "content.size", 0) > 0 ||
         *json_string(response, "content.comment", "") || *json_string(response, "_error", ""));

    if (status < 200 || status > 599 || (lost && status < 400))
        return WORTH_NOTHING;
    if (status == 206)
        return WORTH_PART;
    if (status >= 400)
        return WORTH_ERROR;
    return redirect ? WORTH_REDIRECT : answer->body.length ? WORTH_WHOLE : WORTH_EMPTY;
}

static void answer_free(void *pointer)
{
    for (struct answer *answer = pointer, *next; answer; answer = next) {
        next = answer->next;
        free(answer->key);
        cJSON_Delete(answer->headers);
        buf_free(&answer->body);
        buf_free(&answer->asked);
        free(answer);
    }
}

static void note_site(struct archive *archive, const struct url *url)
{
    bool secure = !strcasecmp(url->scheme, "https");

    archive->schemes[*url->port ? strtol(url->port, NULL, 10)
                     : secure   ? HTTPS_PORT
                                : 80] |= secure ? SECURE : PLAIN;
    if (!archive_has_host(archive, url->host)) {
        tsearch(xstrdup(url->host), &archive->hosts, by_name);
        archive->host_count++;
    }
}

static bool is_same(const struct buf *left, const struct buf *right)
{
    return left->length == right->length && !memcmp(buf_text(left), buf_text(right), left->length);
}

/* Takes over `answer`. */
static void keep_better(struct archive *archive, struct answer *answer)
{
    struct answer **place = tsearch(answer, &archive->answers, by_key);

    if (!place)
        abort();
    while (*place && !is_same(&(*place)->asked, &answer->asked))
        place = &(*place)->next;
    if (!*place || *place == answer) {
        *place = answer;
        archive->answer_count++;
    } else if (answer->worth > (*place)->worth) {
        struct answer *worse = *place;
        answer->next = TAKE(worse->next);
        *place = answer;
        answer_free(worse);
    } else {
        answer_free(answer);
    }
}

void archive_put(struct archive *archive, const cJSON *entry, struct buf *body, struct buf *asked,
                 enum kept_as kept)
{
    const char *url = json_string(entry, "request.url", "");
    const char *method = json_string(entry, "request.method", "GET");
    const cJSON *response = json_get(entry, "response");
    struct answer *answer = xalloc(sizeof *answer);
    AUTO_URL struct url parts = {0};

    *answer = (struct answer){key_of(method, url),
                              json_int(response, "status", 0),
                              0,
                              cJSON_CreateArray(),
                              *body,
                              *asked};
    *body = *asked = (struct buf){0};
    answer->worth = worth_of(answer, response, method);
    if (answer->worth == WORTH_NOTHING || !answer->key || url_parse(url, &parts) < 0) {
        answer_free(answer);
        return;
    }
    if (answer->status == 304) /* with the body from the browser's cache, which a clone lacks */
        answer->status = 200;
    add_headers(answer, response, kept);
    note_site(archive, &parts);
    keep_better(archive, answer);
}

int archive_add(const cJSON *entry, void *archive)
{
    const char *url = json_string(entry, "request.url", NULL);
    const cJSON *content = json_get(entry, "response.content");
    bool binary = !strcasecmp(json_string(content, "encoding", ""), "base64");
    AUTO_BUF struct buf body = {0};
    AUTO_BUF struct buf asked = {0};

    if (!url)
        return fail(ERROR_INPUT, "it has no request.url");
    if (strncasecmp(url, "http", 4) != 0)
        return 0; /* data:, blob:, ws: and the like never come to us */
    if (read_body(archive, content, binary, &body) < 0 ||
        read_body(archive, json_get(entry, "request.postData"), false, &asked) < 0)
        return -1;
    archive_put(archive, entry, &body, &asked,
                binary || json_get(content, "_file") ? KEPT_DECODED : KEPT_AS_TEXT);
    return 0;
}

/* The bytes that two have in common at their starts and at their ends. */
static size_t likeness(const struct buf *left, const struct buf *right)
{
    size_t most = MIN(left->length, right->length), head = 0, tail = 0;

    while (head < most && left->data[head] == right->data[head])
        head++;
    while (head + tail < most &&
           left->data[left->length - 1 - tail] == right->data[right->length - 1 - tail])
        tail++;
    return head + tail;
}

const struct answer *archive_find(const struct archive *archive, const char *method,
                                  const char *url, const struct buf *body)
{
    AUTO_FREE char *key = key_of(method, url);
    struct answer **found = key ? tfind(&key, &archive->answers, by_key) : NULL;

    if (!found)
        return strcmp(method, "HEAD") ? NULL : archive_find(archive, "GET", url, body);
    const struct answer *best = *found;
    for (const struct answer *each = best; each; each = each->next) {
        if (is_same(&each->asked, body))
            return each;
        size_t ours = likeness(&each->asked, body), theirs = likeness(&best->asked, body);
        if (ours > theirs || (ours == theirs && each->worth > best->worth))
            best = each;
    }
    return best;
}

bool archive_has_host(const struct archive *archive, const char *host)
{
    return tfind(host, &archive->hosts, by_name);
}

cJSON *archive_tls_ports(const struct archive *archive)
{
    AUTO_JSON cJSON *ports = cJSON_CreateArray();

    for (int port = 1; port <= UINT16_MAX; port++) {
        int schemes = archive->schemes[port];
        if (schemes == (PLAIN | SECURE)) {
            error_set(ERROR_INPUT,
                      "the captures have both HTTP and HTTPS on port %d; replay them apart", port);
            return NULL;
        }
        if (schemes == SECURE || (port == HTTPS_PORT && !schemes))
            cJSON_AddItemToArray(ports, cJSON_CreateNumber(port));
    }
    return TAKE(ports);
}

void archive_free(struct archive *archive)
{
    tdestroy(TAKE(archive->answers), answer_free);
    tdestroy(TAKE(archive->hosts), free);
}
