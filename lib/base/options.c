#include "base/options.h"

#include "base/text.h"
#include "base/text_file.h"

#include <ctype.h>

struct unit {
    const char *suffix;
    double factor;
};

static const struct unit no_units[] = {{"", 1}, {0}};
static const struct unit time_units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1}, {"m", 60},
                                         {"h", 3600}, {"d", 86400}, {0}};
static const struct unit size_units[] = {{"", 1},     {"M", 1},     {"MB", 1},     {"MiB", 1},
                                         {"G", 1024}, {"GB", 1024}, {"GiB", 1024}, {0}};

static char *key_of(const char *name)
{
    char *key = xstrdup(name);

    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

static bool is_key_of(const char *key, const char *name)
{
    while (*name && (*key == *name || (*key == '_' && *name == '-')))
        key++, name++;
    return !*key && !*name;
}

const struct option_spec *options_find(const struct option_spec *table, const char *key)
{
    while (table->name && !is_key_of(key, table->name))
        table++;
    return table->name ? table : NULL;
}

static bool read_number(const struct option_spec *spec, const cJSON *given, double *number)
{
    const struct unit *unit = spec->type == OPTION_DURATION ? time_units
                              : spec->type == OPTION_SIZE   ? size_units
                                                            : no_units;
    const char *text = cJSON_GetStringValue(given);
    char *end;

    *number = given->valuedouble;
    if (!text)
        return cJSON_IsNumber(given);
    *number = strtod(text, &end);
    if (end == text || strspn(text, "-0123456789.") != (size_t)(end - text))
        return false;
    while (unit->suffix && strcasecmp(end, unit->suffix) != 0)
        unit++;
    *number *= unit->factor;
    return unit->suffix;
}

static int store_number(const struct option_spec *spec, const cJSON *given, const char *key,
                        cJSON *values)
{
    static const char *const kinds[] = {[OPTION_INTEGER] = "a whole number",
                                        [OPTION_NUMBER] = "a number",
                                        [OPTION_DURATION] = "seconds, or a time like 500ms or 2m,",
                                        [OPTION_SIZE] = "whole MiB, or a size like 2G,"};
    bool whole = spec->type == OPTION_INTEGER || spec->type == OPTION_SIZE;
    double number;

    if (!read_number(spec, given, &number) || !(number >= spec->least && number <= spec->most) ||
        (whole && number != (double)(long long)number)) {
        AUTO_FREE char *shown = json_print(given);
        return fail(ERROR_USAGE, "--%s takes %s from %.10g to %.10g, not %s", spec->name,
                    kinds[spec->type], spec->least, spec->most, shown);
    }
    json_set_number(values, key, number);
    return 0;
}

static bool is_choice(const char *choices, const char *text)
{
    AUTO_FREE char *list = xformat("|%s|", choices);
    AUTO_FREE char *word = xformat("|%s|", text);
    return !strchr(text, '|') && strstr(list, word);
}

/* Errors about text do not quote it, since it may be a secret. */
static int store(const struct option_spec *spec, const cJSON *given, cJSON *values)
{
    AUTO_FREE char *key = key_of(spec->name);
    const cJSON *item;

    if (spec->type >= OPTION_INTEGER)
        return store_number(spec, given, key, values);
    if (spec->type == OPTION_LIST && cJSON_IsArray(given)) {
        cJSON_ArrayForEach (item, given)
            if (store(spec, item, values) < 0)
                return -1;
        return 0;
    }
    if (spec->type == OPTION_FLAG ? !cJSON_IsBool(given) : !cJSON_IsString(given))
        return fail(ERROR_USAGE, "--%s takes %s", spec->name,
                    spec->type == OPTION_FLAG ? "true or false" : "text");
    if (spec->type == OPTION_CHOICE && !is_choice(spec->value, given->valuestring))
        return fail(ERROR_USAGE, "--%s takes one of %s, not \"%s\"", spec->name, spec->value,
                    given->valuestring);
    if (spec->type != OPTION_LIST) {
        json_set(values, key, json_copy(given));
        return 0;
    }
    json_append(values, key, json_copy(given));
    return 0;
}

int options_apply(const struct option_spec *table, const cJSON *given, cJSON *values)
{
    const cJSON *member;

    if (given && !cJSON_IsNull(given) && !cJSON_IsObject(given))
        return fail(ERROR_USAGE, "options must be a JSON object");
    cJSON_ArrayForEach (member, given) {
        const struct option_spec *spec = options_find(table, member->string);
        if (spec && !cJSON_IsNull(member) && store(spec, member, values) < 0)
            return -1;
    }
    return 0;
}

static unsigned position_of(const char *choices, const char *word)
{
    unsigned position = 0;

    for (size_t length;
         (length = strcspn(choices, "|")) != strlen(word) || !starts_with(choices, word);
         position++)
        choices += length + 1;
    return position;
}

/* `value` has passed store(). */
static void fill_field(const struct option_spec *spec, const cJSON *value, void *field)
{
    switch (spec->field.kind) {
    case FIELD_BOOL:
        *(bool *)field = cJSON_IsTrue(value);
        break;
    case FIELD_INT:
        *(int *)field = value->valueint;
        break;
    case FIELD_ENUM:
        *(unsigned *)field = position_of(spec->value, value->valuestring);
        break;
    case FIELD_DOUBLE:
        *(double *)field = value->valuedouble;
        break;
    case FIELD_TEXT:
        free(*(char **)field);
        *(char **)field = xstrdup(value->valuestring);
        break;
    case FIELD_LIST:
        json_to_strings(value, field);
        break;
    case FIELD_NONE:
        break;
    }
}

int options_read(const struct option_spec *table, const cJSON *given, void *settings)
{
    AUTO_JSON cJSON *checked = cJSON_CreateObject();
    const cJSON *value;

    if (options_apply(table, given, checked) < 0)
        return -1;
    cJSON_ArrayForEach (value, checked) {
        const struct option_spec *spec = options_find(table, value->string);
        fill_field(spec, value, (char *)settings + spec->field.offset);
    }
    return 0;
}

void options_free(const struct option_spec *table, void *settings)
{
    for (; table->name; table++) {
        void *field = (char *)settings + table->field.offset;
        if (table->field.kind == FIELD_TEXT)
            free(TAKE(*(char **)field));
        if (table->field.kind == FIELD_LIST)
            strings_free(field);
    }
}

static const struct option_spec *lookup(const struct option_spec *const *tables, const char *word,
                                        size_t length)
{
    for (; *tables; tables++)
        for (const struct option_spec *spec = *tables; spec->name; spec++)
            if (word[1] == '-'
                    ? strlen(spec->name) == length - 2 && starts_with(word + 2, spec->name)
                    : spec->letter == word[1])
                return spec;
    return NULL;
}

/* Reads the option at **argv, and moves *argv to its last word. */
static int parse_one(const struct option_spec *const *tables, char ***argv, cJSON *values)
{
    const char *word = **argv;
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const char *text = word[length] ? word + length + is_long : NULL;
    const struct option_spec *spec = lookup(tables, word, length);

    if (!spec)
        return fail(ERROR_USAGE, "unknown option %.*s", (int)length, word);
    if (spec->type == OPTION_FLAG && text)
        return fail(ERROR_USAGE, "--%s takes no value", spec->name);
    if (spec->type != OPTION_FLAG && !text) {
        text = (*argv)[1];
        if (!text)
            return fail(ERROR_USAGE, "--%s needs a value: %s", spec->name, spec->value);
        ++*argv;
    }
    AUTO_JSON cJSON *given = text ? cJSON_CreateString(text) : cJSON_CreateTrue();
    return store(spec, given, values);
}

int options_parse(const struct option_spec *const *tables, char **argv, cJSON *values,
                  struct strings *operands)
{
    for (bool options = true; *++argv;) {
        if (options && !strcmp(*argv, "--"))
            options = false;
        else if (!options || (*argv)[0] != '-' || !(*argv)[1])
            strings_add(operands, xstrdup(*argv));
        else if (parse_one(tables, &argv, values) < 0)
            return -1;
    }
    return 0;
}

void options_describe(const struct option_spec *table, struct buf *help)
{
    enum { COLUMN = 28 };

    for (; table->name; table++) {
        /* Of two with one name, the first is the one that is read. */
        AUTO_FREE char *shown = xformat("\n      --%s ", table->name);
        if (!table->help || strstr(buf_text(help), shown))
            continue;
        AUTO_FREE char *letter = table->letter ? xformat("-%c,", table->letter) : xstrdup("");
        AUTO_FREE char *left =
            xformat("  %-3s --%s %s", letter, table->name, table->value ? table->value : "");
        bool wraps = strlen(left) >= COLUMN;
        buf_printf(help, "%s%s%*s%s\n", left, wraps ? "\n" : "",
                   COLUMN - (wraps ? 0 : (int)strlen(left)), "", table->help);
    }
}

int options_read_file(cJSON *values, const char *key)
{
    const char *given = json_string(values, key, "");
    AUTO_BUF struct buf text = {0};

    if (*given != '@')
        return 0;
    if (file_read(AT_FDCWD, given + 1, 64 * KIB, &text) < 0)
        return fail_within(ERROR_USAGE, "--%s", key);
    const char *start = text_file_skip_blanks(buf_text(&text));
    AUTO_FREE char *word = xstrndup(start, strcspn(start, " \t\r\n"));
    json_set_string(values, key, word);
    return 0;
}
