#include "shot/scrub.h"

#include "base/text.h"

#include <ctype.h>

enum { LAYERS = 2, BASE64_MIN = 6, CUT_MIN = 3 };

/* Bytes, and for each where it began in the original. `origin` is NULL for the original itself. */
struct view {
    const char *bytes;
    size_t length;
    const size_t *origin;
};

static size_t origin_at(const struct view *view, size_t at)
{
    return view->origin ? view->origin[at] : at;
}

static long hex_at(const char *text, int digits)
{
    for (int i = 0; i < digits; i++)
        if (!isxdigit((unsigned char)text[i]))
            return -1;
    AUTO_FREE char *alone = xstrndup(text, (size_t)digits);
    return strtol(alone, NULL, 16);
}

/* Each of these appends what the escape at `text` stands for, and returns its length; or 0. */
static size_t read_percent(const char *text, struct buf *into)
{
    long byte = hex_at(text + 1, 2);

    if (byte < 0)
        return 0;
    buf_add(into, &(char){(char)byte}, 1);
    return 3;
}

static size_t read_backslash(const char *text, struct buf *into)
{
    long unit = text[1] == 'u' ? hex_at(text + 2, 4) : -1;
    long low = unit >> 10 == 0x36 && starts_with(text + 6, "\\u") ? hex_at(text + 8, 4) : -1;
    bool pair = low >> 10 == 0x37;

    if (text[1] && strchr("\"'\\/t", text[1])) {
        buf_add(into, text[1] == 't' ? "\t" : text + 1, 1);
        return 2;
    }
    if (unit < 0)
        return 0;
    utf8_add(into, (uint32_t)(pair ? 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff) : unit));
    return pair ? 12 : 6;
}

static size_t read_entity(const char *text, struct buf *into)
{
    static const char *const named[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
    char *end;

    for (size_t i = 0; i < COUNT(named); i++) {
        if (starts_with(text, named[i][0])) {
            buf_add_text(into, named[i][1]);
            return strlen(named[i][0]);
        }
    }
    if (text[1] != '#')
        return 0;
    bool hex = (text[2] | ' ') == 'x';
    long point = strtol(text + 2 + hex, &end, hex ? 16 : 10);
    if (*end != ';' || point <= 0 || point > 0x10ffff)
        return 0;
    utf8_add(into, (uint32_t)point);
    return (size_t)(end + 1 - text);
}

static const struct {
    char mark;
    size_t (*read)(const char *text, struct buf *into);
} escapes[] = {{'%', read_percent}, {'\\', read_backslash}, {'&', read_entity}};

/* A form writes a space as a plus. */
static bool is_same(char left, char right)
{
    return left == right || (left == '+' && right == ' ');
}

/* Messages quote only so much of a URL, which may end in the middle of a secret in its query. */
static bool is_cut_at(const struct view *view, size_t start, size_t matched)
{
    return matched >= CUT_MIN && start && view->bytes[start - 1] == '=' &&
           strchr(":;, %", view->bytes[start + matched]);
}

static void mark_needle(const struct view *view, const char *needle, bool *hidden)
{
    for (size_t at = 0; at < view->length; at++) {
        size_t matched = 0;
        while (needle[matched] && is_same(view->bytes[at + matched], needle[matched]))
            matched++;
        if (!needle[matched] || is_cut_at(view, at, matched))
            memset(hidden + origin_at(view, at), true,
                   origin_at(view, at + matched) - origin_at(view, at));
    }
}

static void mark(const struct view *view, const struct strings *needles, int layers, bool *hidden)
{
    STRINGS_EACH (needle, *needles)
        mark_needle(view, needle, hidden);
    for (size_t i = 0; layers && i < COUNT(escapes); i++) {
        if (!memchr(view->bytes, escapes[i].mark, view->length))
            continue;
        AUTO_FREE size_t *origin = xalloc((view->length + 1) * sizeof *origin);
        AUTO_BUF struct buf plain = {0};
        for (size_t at = 0, size; at < view->length; at += MAX(size, 1)) {
            size_t before = plain.length;
            size =
                view->bytes[at] == escapes[i].mark ? escapes[i].read(view->bytes + at, &plain) : 0;
            if (!size)
                buf_add(&plain, view->bytes + at, 1);
            while (before < plain.length)
                origin[before++] = origin_at(view, at);
        }
        origin[plain.length] = origin_at(view, view->length);
        if (plain.length < view->length)
            mark(&(struct view){plain.data, plain.length, origin}, needles, layers - 1, hidden);
    }
}

/* At each of its three alignments: the digits that depend on the secret alone. */
static void add_base64(struct strings *needles, const char *secret)
{
    for (size_t shift = 0; shift < 3 && strlen(secret) >= BASE64_MIN; shift++) {
        AUTO_FREE char *padded = xformat("%.*s%s", (int)shift, "  ", secret);
        AUTO_FREE char *digits = base64_encode(padded, strlen(padded));
        size_t first = (shift * 4 + 2) / 3;
        strings_add(needles, xstrndup(digits + first, strlen(padded) * 4 / 3 - first));
    }
}

/* As a form on a page with no charset sends it. */
static char *in_latin1(const char *secret)
{
    struct buf text = {0};
    uint32_t point = 0;

    for (size_t size; (size = *secret ? utf8_decode(secret, strlen(secret), &point) : 0);
         secret += size)
        point < 256 ? buf_add(&text, &(char){(char)point}, 1) : buf_printf(&text, "&#%u;", point);
    return buf_take(&text);
}

void scrub_bytes(const struct strings *secrets, struct buf *bytes)
{
    AUTO_STRINGS struct strings needles = {0};
    struct buf clean = {0};

    if (!secrets->count || !bytes->length)
        return;
    STRINGS_EACH (secret, *secrets) {
        strings_add(&needles, xstrdup(secret));
        strings_add(&needles, in_latin1(secret));
        add_base64(&needles, secret);
    }
    AUTO_FREE bool *hidden = xalloc(bytes->length);
    mark(&(struct view){bytes->data, bytes->length}, &needles, LAYERS, hidden);
    for (size_t at = 0; at < bytes->length; at++) {
        if (!hidden[at])
            buf_add(&clean, bytes->data + at, 1);
        else if (!at || !hidden[at - 1])
            buf_add_text(&clean, SCRUB_MARK);
    }
    buf_free(bytes);
    *bytes = clean;
}

static bool is_ours(const cJSON *member)
{
    static const char *const keys[] = {"files", "file", "sha256", "time", "code", "stage"};

    for (size_t i = 0; member->string && i < COUNT(keys); i++)
        if (!strcmp(member->string, keys[i]))
            return true;
    return false;
}

static void scrub_text(const struct strings *secrets, char **text)
{
    struct buf bytes = {0};

    buf_add_text(&bytes, *text);
    scrub_bytes(secrets, &bytes);
    cJSON_free(*text);
    *text = buf_take(&bytes);
}

/* Anything in the value of --eval is the page's, whatever its key. */
static void scrub_value(const struct strings *secrets, cJSON *json, bool theirs)
{
    theirs |= json->string && !strcmp(json->string, "eval");
    if (cJSON_IsString(json))
        scrub_text(secrets, &json->valuestring);
    for (cJSON *member = json->child; member; member = member->next) {
        if (theirs && member->string)
            scrub_text(secrets, &member->string);
        if (theirs || !is_ours(member))
            scrub_value(secrets, member, theirs);
    }
}

void scrub_json(const struct strings *secrets, cJSON *json)
{
    if (json && secrets->count)
        scrub_value(secrets, json, false);
}
