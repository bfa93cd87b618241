#include "secret/scrub.h"

#include "base/text.h"

#include <ctype.h>

enum { LAYERS = 2, BASE64_MIN = 6, CUT_MIN = 3, BARE_VALUE_MIN = 4, GAP_MAX = 8, KEY_MAX = 100 };

struct scrubber {
    const struct needles *needles;
    size_t count;
    struct form {
        char *text;
        enum needle_place place;
        bool may_be_cut;
        size_t next;         /* 1 + the index of the next with the same two first bytes; or 0 */
    } * forms;               /* of the needles, as they may be written */
    uint32_t first[1 << 16]; /* by two first bytes: 1 + the index of a form; or 0 */
};

/* Bytes, and for each where it began in the original. `origin` is NULL for the original itself. */
struct view {
    const char *bytes;
    size_t length;
    const uint32_t *origin;
    bool may_be_cut;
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

    if (text[1] == 't' || ispunct((unsigned char)text[1])) {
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

static size_t read_quoted(const char *text, struct buf *into)
{
    return starts_with(text, "=\r\n") ? 3 : read_percent(text, into);
}

/* Without its NULs, UTF-16 is Latin-1. */
static size_t read_nul(const char *text, struct buf *into)
{
    (void)text;
    (void)into;
    return 1;
}

static const struct escape {
    char mark;
    size_t (*read)(const char *text, struct buf *into);
} escapes[] = {{'%', read_percent}, {'\\', read_backslash}, {'&', read_entity}},
  quoted_printable = {'=', read_quoted}, utf16 = {'\0', read_nul};

/* A form writes a space as a plus. */
static bool is_same(char left, char right)
{
    return left == right || (left == '+' && right == ' ');
}

static size_t index_of(char first, char second)
{
    return (size_t)(unsigned char)(first == '+' ? ' ' : first) << 8 |
           (unsigned char)(second == '+' ? ' ' : second);
}

/* Messages quote only so much of a URL, which may end in the middle of a secret in its query. */
static bool is_cut_at(const struct view *view, size_t start, size_t matched)
{
    return matched >= CUT_MIN && start && view->bytes[start - 1] == '=' &&
           strchr(":;, %", view->bytes[start + matched]);
}

/* As in KEY=VALUE, KEY="VALUE", "KEY": "VALUE", or a part of a form under name="KEY". */
static bool is_value(const struct scrubber *scrubber, const struct view *view, size_t start,
                     size_t length)
{
    size_t end = start, begin;

    while (end && start - end < GAP_MAX && strchr("=:\"' \\\r\n", view->bytes[end - 1]))
        end--;
    for (begin = end;
         begin && end - begin < KEY_MAX && !strchr("?&;,{<>\"' \r\n", view->bytes[begin - 1]);)
        begin--;
    AUTO_FREE char *key = xstrndup(view->bytes + begin, end - begin),
                   *gap = xstrndup(view->bytes + end, start - end);
    bool is_joined = strchr(gap, '=') || strstr(gap, "\":") || strstr(gap, "\"\r\n");

    return is_joined && strchr("&#\"'<>),;}\\ \r\n", view->bytes[start + length]) &&
           (needles_suspect_key(scrubber->needles, key) ||
            (!strcmp(key, "value") && length >= BARE_VALUE_MIN));
}

static void mark_forms(const struct scrubber *scrubber, const struct view *view, size_t at,
                       size_t index, bool *hidden)
{
    for (size_t number = scrubber->first[index]; number;
         number = scrubber->forms[number - 1].next) {
        const struct form *form = &scrubber->forms[number - 1];
        size_t matched = 0;
        while (form->text[matched] && is_same(view->bytes[at + matched], form->text[matched]))
            matched++;
        if (form->text[matched]
                ? form->may_be_cut && view->may_be_cut && is_cut_at(view, at, matched)
            : form->place == NEEDLE_AS_VALUE
                ? is_value(scrubber, view, at, matched)
                : form->place == NEEDLE_ANYWHERE || !at || view->bytes[at - 1] != '/')
            memset(hidden + origin_at(view, at), true,
                   origin_at(view, at + matched) - origin_at(view, at));
    }
}

static void mark(const struct scrubber *scrubber, const struct view *view, int layers,
                 bool *hidden);

static void mark_under(const struct scrubber *scrubber, const struct view *view,
                       const struct escape *escape, int layers, bool *hidden)
{
    if (!memchr(view->bytes, escape->mark, view->length))
        return;
    AUTO_FREE uint32_t *origin = xalloc((view->length + 1) * sizeof *origin);
    AUTO_BUF struct buf plain = {0};
    for (size_t at = 0, size; at < view->length; at += size) {
        size_t before = plain.length;
        size = view->bytes[at] == escape->mark ? escape->read(view->bytes + at, &plain) : 0;
        bool is_escape = size;
        if (!is_escape) {
            const char *next = memchr(view->bytes + at + 1, escape->mark, view->length - at - 1);
            size = next ? (size_t)(next - view->bytes) - at : view->length - at;
            buf_add(&plain, view->bytes + at, size);
        }
        for (size_t i = 0; before + i < plain.length; i++)
            origin[before + i] = (uint32_t)origin_at(view, at + (is_escape ? 0 : i));
    }
    origin[plain.length] = (uint32_t)origin_at(view, view->length);
    if (plain.length < view->length)
        mark(scrubber, &(struct view){buf_text(&plain), plain.length, origin, view->may_be_cut},
             layers, hidden);
}

static void mark(const struct scrubber *scrubber, const struct view *view, int layers, bool *hidden)
{
    for (size_t at = 0; at < view->length; at++) {
        mark_forms(scrubber, view, at, index_of(view->bytes[at], view->bytes[at + 1]), hidden);
        mark_forms(scrubber, view, at, index_of(view->bytes[at], 0), hidden);
    }
    for (size_t i = 0; layers && i < COUNT(escapes); i++)
        mark_under(scrubber, view, &escapes[i], layers - 1, hidden);
}

/* Takes over `text`. */
static void add_form(struct scrubber *scrubber, char *text, enum needle_place place,
                     bool may_be_cut)
{
    uint32_t *first = &scrubber->first[index_of(text[0], text[text[0] != 0])];

    scrubber->forms[scrubber->count++] = (struct form){text, place, may_be_cut, *first};
    *first = (uint32_t)scrubber->count;
}

/* At each of its three alignments: the digits that depend on the secret alone. */
static void add_base64(struct scrubber *scrubber, const char *secret)
{
    for (size_t shift = 0; shift < 3 && strlen(secret) >= BASE64_MIN; shift++) {
        AUTO_FREE char *padded = xformat("%.*s%s", (int)shift, "  ", secret);
        AUTO_FREE char *digits = base64_encode(padded, strlen(padded));
        size_t first = (shift * 4 + 2) / 3;
        add_form(scrubber, xstrndup(digits + first, strlen(padded) * 4 / 3 - first),
                 NEEDLE_ANYWHERE, false);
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

struct scrubber *scrubber_open(const struct needles *needles)
{
    enum { FORMS_OF_ONE = 5 };

    if (!needles->count)
        return NULL;
    struct scrubber *scrubber = xalloc(sizeof *scrubber);
    scrubber->needles = needles;
    scrubber->forms = xalloc(needles->count * FORMS_OF_ONE * sizeof *scrubber->forms);
    ARRAY_EACH (each, needles->each, needles->count) {
        bool may_be_cut = each->is_password && each->place == NEEDLE_ANYWHERE;
        add_form(scrubber, xstrdup(each->text), each->place, may_be_cut);
        if (each->is_password && utf8_valid(each->text, strlen(each->text)))
            add_form(scrubber, in_latin1(each->text), each->place, may_be_cut);
        if (each->place == NEEDLE_ANYWHERE)
            add_base64(scrubber, each->text);
    }
    return scrubber;
}

void scrubber_close(struct scrubber **scrubber)
{
    AUTO_FREE struct scrubber *closed = TAKE(*scrubber);

    while (closed && closed->count)
        free(closed->forms[--closed->count].text);
    if (closed)
        free(closed->forms);
}

/* It begins with a byte order mark, or with a character of ASCII. */
static bool may_be_utf16(const struct buf *bytes)
{
    return starts_with(bytes->data, "\xff\xfe") || starts_with(bytes->data, "\xfe\xff") ||
           (bytes->length > 1 && !bytes->data[0] != !bytes->data[1]);
}

/* Which bytes are to go, which the caller frees; or NULL if none are. */
static bool *find(const struct scrubber *scrubber, const struct buf *bytes,
                  enum scrub_syntax syntax)
{
    if (!scrubber || !bytes->length)
        return NULL;
    AUTO_FREE bool *hidden = xalloc(bytes->length);
    struct view whole = {bytes->data, bytes->length, NULL, syntax == SCRUB_MESSAGE};
    mark(scrubber, &whole, LAYERS, hidden);
    if (syntax == SCRUB_MIME)
        mark_under(scrubber, &whole, &quoted_printable, LAYERS, hidden);
    if (may_be_utf16(bytes))
        mark_under(scrubber, &whole, &utf16, LAYERS, hidden);
    return memchr(hidden, true, bytes->length) ? TAKE(hidden) : NULL;
}

void scrub_bytes(const struct scrubber *scrubber, struct buf *bytes, enum scrub_syntax syntax)
{
    AUTO_FREE bool *hidden = find(scrubber, bytes, syntax);
    struct buf clean = {0};

    if (!hidden)
        return;
    for (size_t at = 0; at < bytes->length; at++) {
        if (!hidden[at] || syntax == SCRUB_PDF)
            buf_add(&clean, hidden[at] ? "x" : bytes->data + at, 1);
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

static void scrub_text(const struct scrubber *scrubber, char **text)
{
    struct buf bytes = {0};

    buf_add_text(&bytes, *text);
    scrub_bytes(scrubber, &bytes, SCRUB_MESSAGE);
    cJSON_free(*text);
    *text = buf_take(&bytes);
}

/* A HAR lists a query as {"name", "value"}, and --eval may give {KEY: VALUE}. */
static void scrub_pair(const struct scrubber *scrubber, cJSON *json)
{
    const struct needles *needles = scrubber->needles;
    const char *key = json_string(json, "name", json->string ?: "");
    cJSON *value = json_get(json, "name") ? json_get(json, "value") : json;

    for (size_t i = 0; cJSON_IsString(value) && i < needles->count; i++)
        if (!strcmp(value->valuestring, needles->each[i].text) && needles_suspect_key(needles, key))
            cJSON_SetValuestring(value, SCRUB_MARK);
}

/* Anything in the value of --eval is the page's, whatever its key. */
static void scrub_value(const struct scrubber *scrubber, cJSON *json, bool theirs)
{
    theirs |= json->string && !strcmp(json->string, "eval");
    if (cJSON_IsString(json))
        scrub_text(scrubber, &json->valuestring);
    scrub_pair(scrubber, json);
    for (cJSON *member = json->child; member; member = member->next) {
        if (theirs && member->string)
            scrub_text(scrubber, &member->string);
        if (theirs || !is_ours(member))
            scrub_value(scrubber, member, theirs);
    }
}

void scrub_json(const struct scrubber *scrubber, cJSON *json)
{
    if (json && scrubber)
        scrub_value(scrubber, json, false);
}
