#include "secret/needles.h"

#include "base/text.h"
#include "secret/records.h"

#include <ctype.h>

enum { MIXED_MIN = 6, DIGITS_MIN = 10, LETTERS_MIN = 15, TOKEN_MIN = 12, NEEDLE_MAX = 8 * KIB };

static void add(struct needles *needles, const char *text, enum needle_place place,
                bool is_password)
{
    if (!(needles->count & (needles->count - 1)))
        needles->each = xrealloc(needles->each, MAX(2 * needles->count, 1) * sizeof *needles->each);
    needles->each[needles->count++] =
        (struct needle){xstrndup(text, NEEDLE_MAX), place, is_password};
}

/* Whether it is too odd to be met by chance. A capital at the start does not make a word odd. */
static bool is_distinctive(const char *text)
{
    bool small = false, capitals = false, digits = false, others = false;

    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        small |= islower(*at) || !isascii(*at);
        capitals |= isupper(*at) && at != (const unsigned char *)text;
        digits |= isdigit(*at) != 0;
        others |= (ispunct(*at) && !strchr("-_.", *at)) || *at >= 0xf0; /* as an emoji starts */
    }
    size_t least = small + capitals + digits + others > 1 ? MIXED_MIN
                   : digits                               ? DIGITS_MIN
                                                          : LETTERS_MIN;
    return strlen(text) >= least;
}

void needles_add_password(struct needles *needles, const char *password)
{
    if (*password)
        add(needles, password, is_distinctive(password) ? NEEDLE_ANYWHERE : NEEDLE_AS_VALUE, true);
}

bool needles_suspect_key(const struct needles *needles, const char *key)
{
    static const char *const words[] = {"pass", "pw",     "pin",        "secret", "token",
                                        "key",  "auth",   "otp",        "sess",   "sid",
                                        "jwt",  "bearer", "credential", "csrf"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(key, words[i]))
            return true;
    return *key && strings_have(&needles->fields, key);
}

/* Not a date, a URL, a file's name, an address or a setting in words. */
static bool looks_drawn_at_random(const char *text)
{
    size_t changes = 0;

    for (const char *at = text; *at && at[1]; at++)
        changes += (isalpha((unsigned char)at[0]) && isdigit((unsigned char)at[1])) ||
                   (islower((unsigned char)at[0]) && isupper((unsigned char)at[1]));
    return strlen(text) >= TOKEN_MIN && changes >= 2 && !strpbrk(text, " @<>{}[]") &&
           *text != '/' && !strstr(text, "://");
}

static void add_token(struct needles *needles, const char *value, bool is_named_so, const char *url)
{
    const char *space = strchr(value, ' ');

    if (is_named_so && space && !strchr(space + 1, ' '))
        value = space + 1; /* as after "Bearer" */
    if (strstr(url, value) || strchr(value, ' '))
        return;
    if (is_named_so && strlen(value) >= DIGITS_MIN && is_distinctive(value) &&
        !strstr(value, "://"))
        add(needles, value, NEEDLE_ANYWHERE, false);
    else if (looks_drawn_at_random(value))
        add(needles, value, NEEDLE_OUTSIDE_PATHS, false);
}

/* An application keeps its token in JSON, beside much that is not secret. */
static void add_from_json(struct needles *needles, const cJSON *json, bool is_named_so,
                          const char *url)
{
    is_named_so = json->string ? needles_suspect_key(needles, json->string) : is_named_so;
    if (cJSON_IsString(json) && (is_named_so || starts_with(json->valuestring, "eyJ")))
        add_token(needles, json->valuestring, true, url);
    for (const cJSON *member = json->child; member; member = member->next)
        add_from_json(needles, member, is_named_so, url);
}

static void add_entry(struct needles *needles, const char *name, const char *value, bool is_private,
                      const char *url)
{
    bool is_named_so = is_private || needles_suspect_key(needles, name);
    AUTO_BUF struct buf decoded = {0};

    percent_decode(value, strlen(value), &decoded);
    const char *text = buf_text(&decoded);
    AUTO_JSON cJSON *json = *text && strchr("{[\"", *text) ? json_parse(text, strlen(text)) : NULL;
    if (cJSON_IsString(json))
        add_token(needles, cJSON_GetStringValue(json), is_named_so, url);
    else if (json)
        add_from_json(needles, json, is_named_so, url);
    else
        add_token(needles, text, is_named_so, url);
}

static void add_secret(struct needles *needles, const struct secret *secret, const char *url)
{
    if (secret->kind == SECRET_HEADER || secret->kind == SECRET_COOKIE) {
        add_entry(needles, secret->name, secret->value, false, url);
        return;
    }
    needles_add_password(needles, secret->value);
    if (secret->kind != SECRET_AUTH)
        return;
    AUTO_FREE char *pair = xformat("%s:%s", secret->name, secret->value);
    AUTO_FREE char *basic = base64_encode(pair, strlen(pair));
    needles_add_password(needles, basic);
    if (!*secret->value) /* then the user is the token */
        add_token(needles, secret->name, true, "");
}

/* A record's key names its value, as an item's name does. The key may be a member of the value. */
static void add_record(struct needles *needles, const cJSON *store, const cJSON *record,
                       const char *url)
{
    AUTO_JSON cJSON *value = records_value(record);
    const cJSON *key =
        json_get(record, "key") ?: json_get(value, json_string(store, "keyPath", ""));
    const char *name = cJSON_GetStringValue(key) ?: json_string(store, "name", "");
    bool is_named_so = cJSON_IsString(key) && needles_suspect_key(needles, name);

    if (cJSON_IsString(value))
        add_entry(needles, name, value->valuestring, false, url);
    for (const cJSON *member = value->child; member; member = member->next) {
        if (member == key)
            continue;
        if (cJSON_IsString(member) && member->string &&
            (is_named_so || !strcmp(member->string, "value")))
            add_entry(needles, name, member->valuestring, false, url);
        else
            add_from_json(needles, member, is_named_so, url);
    }
}

static void add_storage(struct needles *needles, const cJSON *storage, const char *url)
{
    const cJSON *each, *store, *record;

    cJSON_ArrayForEach (each, json_get(storage, "localStorage"))
        add_entry(needles, json_string(each, "name", ""), json_string(each, "value", ""), false,
                  url);
    cJSON_ArrayForEach (each, json_get(storage, "indexedDB"))
        cJSON_ArrayForEach (store, json_get(each, "stores"))
            cJSON_ArrayForEach (record, json_get(store, "records"))
                add_record(needles, store, record, url);
}

struct needles needles_choose(const struct secrets *secrets, const cJSON *state, const char *url)
{
    struct needles needles = {0};
    const cJSON *each;

    for (size_t i = 0; i < secrets->count; i++)
        add_secret(&needles, &secrets->each[i], url);
    cJSON_ArrayForEach (each, json_get(state, "cookies"))
        add_entry(&needles, json_string(each, "name", ""), json_string(each, "value", ""),
                  json_true(each, "httpOnly"), url);
    cJSON_ArrayForEach (each, json_get(state, "origins"))
        add_storage(&needles, each, url);
    return needles;
}

struct needles needles_not_in(const struct needles *needles, const char *text, bool keep_passwords)
{
    struct needles rest = {.fields = strings_copy(&needles->fields)};

    ARRAY_EACH (each, needles->each, needles->count)
        if ((keep_passwords && each->is_password) || each->place == NEEDLE_AS_VALUE ||
            !strstr(text, each->text))
            add(&rest, each->text, each->place, each->is_password);
    return rest;
}

void needles_free(struct needles *needles)
{
    while (needles->count)
        free(needles->each[--needles->count].text);
    free(TAKE(needles->each));
    strings_free(&needles->fields);
}
