/* The paths and bodies of the HTTP routes. */
#include "tap.h"

#include "api/fields.h"
#include "api/translate.h"
#include "base/text.h"

static bool path_reads(void)
{
    static const char *const pieces[] = {"/",
                                         "/accounts",
                                         "/a",
                                         "/browser-rendering",
                                         "/pdf",
                                         "/client/v4",
                                         "/leases",
                                         "/devtools/browser",
                                         "/files",
                                         "x",
                                         "/0123456789abcdef0123456789abcdef",
                                         "/chromium"};
    AUTO_BUF struct buf text = {0};
    enum route route = ROUTES;

    add_noise(&text, pieces, 6);
    const char *path = buf_text(&text);
    AUTO_LEASE_PATH struct lease_path parts = lease_path_read(path);
    bool captures = capture_path_read(path, &route) != DIALECT_OWN;
    return captures == (route == ROUTE_PDF) &&
           (!captures || (ends_with(path, "/pdf") && !*parts.id)) && ends_with(path, parts.rest) &&
           !strchr(parts.id, '/') && !strchr(parts.secret, '/');
}

/* Mostly of the right shape, so that it gets past the schema to what reads it. */
static cJSON *make_value(const struct schema *field);

static cJSON *make_object(const struct schema *table, size_t rarity)
{
    cJSON *object = cJSON_CreateObject();

    for (const struct schema *field = table; field->name; field++) {
        if (pick(rarity) && !(field->required && !field->routes))
            continue;
        cJSON *value = make_value(field),
              *list = field->count == SCHEMA_LIST ? cJSON_CreateArray() : NULL;
        if (list)
            cJSON_AddItemToArray(list, value);
        json_set(object, field->name, list ?: value);
    }
    return object;
}

static cJSON *make_value(const struct schema *field)
{
    static const char *const texts[] = {"",
                                        "a4",
                                        "2cm",
                                        "@/etc/passwd",
                                        "/^",
                                        "/^a/i",
                                        "(",
                                        "-",
                                        "a:b",
                                        "file:///etc/passwd",
                                        "http://a.test/",
                                        "no-referrer"};
    const double numbers[] = {field->least, field->most, 0, 1, 300, 1e300};
    AUTO_FREE char *word = field->words ? xstrndup(field->words, strcspn(field->words, "|")) : NULL;

    switch (pick(50) ? field->type : pick(SCHEMA_FALSE + 1)) {
    case SCHEMA_TEXT:
    case SCHEMA_SCALAR:
        return cJSON_CreateString(word ?: texts[pick(COUNT(texts))]);
    case SCHEMA_NUMBER:
    case SCHEMA_INTEGER:
        return cJSON_CreateNumber(numbers[pick(COUNT(numbers))]);
    case SCHEMA_OBJECT:
        return field->members ? make_object(field->members, 3) : cJSON_CreateNull();
    case SCHEMA_TEXTS:
        return json_make("{'a':'b'}");
    default:
        return cJSON_CreateBool(pick(2) == 0);
    }
}

static size_t accepted;

static bool body_is_safe(void)
{
    AUTO_CAPTURE_REQUEST struct capture_request asked = {
        pick(ROUTE_EXEC), pick(2) ? DIALECT_CLOUDFLARE : DIALECT_BROWSERLESS,
        make_object(capture_schema, 10)};
    const struct shot_settings *settings = &asked.settings;

    json_set_string(asked.body, "html", "");
    if (translate_body(&asked) < 0)
        return error_code() == ERROR_INPUT;
    accepted++;
    return starts_with(asked.url, "http") && !settings->eval && !settings->save_state &&
           settings->tab.screen.width * settings->tab.screen.scale <= 8192;
}

int main(void)
{
    for_all(20000, path_reads, "a path is a capture's only if it ends as one does");
    for_all(10000, body_is_safe,
            "a body is refused as input, or gives a web page and no host file");
    ok(accepted > 1000, "many of those bodies were accepted");
    return tap_done();
}
