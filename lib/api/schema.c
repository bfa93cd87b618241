#include "api/schema.h"

#include <math.h>

enum { LIST_MAX = 1000 };

struct scope {
    enum route route;
    enum dialect dialect;
};

static int check_object(const struct schema *table, cJSON *object, const char *prefix,
                        struct scope scope);

static bool is_one_of(const char *words, const char *text)
{
    AUTO_FREE char *all = xformat("|%s|", words);
    AUTO_FREE char *marked = xformat("|%s|", text);

    return !strchr(text, '|') && strstr(all, marked);
}

static bool holds_texts(const cJSON *object)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, object)
        if (!cJSON_IsString(each))
            return false;
    return cJSON_IsObject(object);
}

static int check_number(const struct schema *field, const cJSON *value, const char *name)
{
    bool whole = field->type == SCHEMA_INTEGER;
    double number = value->valuedouble;

    if (cJSON_IsNumber(value) && number >= field->least && number <= field->most &&
        (!whole || number == floor(number)))
        return 0;
    return fail(ERROR_INPUT, "%s must be a %snumber from %.10g to %.10g", name,
                whole ? "whole " : "", field->least, field->most);
}

/* browserless takes "800" for 800, and "true" for true. */
static void unquote(const struct schema *field, cJSON *value)
{
    bool is_number = field->type == SCHEMA_NUMBER || field->type == SCHEMA_INTEGER;
    bool is_bool =
        field->type == SCHEMA_BOOL || field->type == SCHEMA_TRUE || field->type == SCHEMA_FALSE;
    AUTO_JSON cJSON *meant = cJSON_IsString(value) && strlen(value->valuestring) < 32
                                 ? json_parse(value->valuestring, strlen(value->valuestring))
                                 : NULL;

    if (meant && (cJSON_IsNumber(meant) ? is_number || field->type == SCHEMA_SCALAR
                                        : cJSON_IsBool(meant) && is_bool)) {
        value->type = meant->type;
        cJSON_SetNumberHelper(value, meant->valuedouble);
    }
}

static int check_value(const struct schema *field, cJSON *value, const char *name,
                       struct scope scope)
{
    AUTO_FREE char *prefix = xformat("%s.", name);

    if (scope.dialect == DIALECT_BROWSERLESS)
        unquote(field, value);
    switch (field->type) {
    case SCHEMA_TEXT:
        if (field->words && !(cJSON_IsString(value) && is_one_of(field->words, value->valuestring)))
            return fail(ERROR_INPUT, "%s must be one of %s", name, field->words);
        return cJSON_IsString(value) ? 0 : fail(ERROR_INPUT, "%s must be a string", name);
    case SCHEMA_NUMBER:
    case SCHEMA_INTEGER:
        return check_number(field, value, name);
    case SCHEMA_OBJECT:
        return cJSON_IsObject(value) ? check_object(field->members, value, prefix, scope)
                                     : fail(ERROR_INPUT, "%s must be an object", name);
    case SCHEMA_TEXTS:
        return holds_texts(value) ? 0 : fail(ERROR_INPUT, "%s must be an object of strings", name);
    case SCHEMA_SCALAR:
        return cJSON_IsString(value) || cJSON_IsNumber(value)
                   ? 0
                   : fail(ERROR_INPUT, "%s must be a string or a number", name);
    default:
        if (!cJSON_IsBool(value))
            return fail(ERROR_INPUT, "%s must be true or false", name);
        if (field->type == (cJSON_IsTrue(value) ? SCHEMA_FALSE : SCHEMA_TRUE))
            return fail(ERROR_INPUT, "%s can only be %s here", name,
                        cJSON_IsTrue(value) ? "false" : "true");
        return 0;
    }
}

static int check_field(const struct schema *field, cJSON *value, const char *name,
                       struct scope scope)
{
    int index = 0;
    cJSON *each;

    if (field->count == SCHEMA_ONE || (field->count == SCHEMA_ONE_OR_LIST && !cJSON_IsArray(value)))
        return check_value(field, value, name, scope);
    if (!cJSON_IsArray(value) || cJSON_GetArraySize(value) > LIST_MAX)
        return fail(ERROR_INPUT, "%s must be an array of at most %d", name, LIST_MAX);
    cJSON_ArrayForEach (each, value) {
        AUTO_FREE char *item = xformat("%s[%d]", name, index++);
        if (check_value(field, each, item, scope) < 0)
            return -1;
    }
    return 0;
}

static bool applies(const struct schema *field, struct scope scope)
{
    return (!field->routes || field->routes & 1U << scope.route) &&
           (field->dialect == DIALECT_OWN || field->dialect == scope.dialect);
}

static int check_object(const struct schema *table, cJSON *object, const char *prefix,
                        struct scope scope)
{
    for (cJSON *next = object->child, *member; (member = next);) {
        AUTO_FREE char *name = xformat("%s%.100s", prefix, member->string);
        const struct schema *field = table;
        next = member->next;
        while (field->name && (strcmp(field->name, member->string) != 0 || !applies(field, scope)))
            field++;
        if (cJSON_IsNull(member))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
        else if (!field->name)
            return fail(ERROR_INPUT, "this route does not take %s; see fcvm-http(7)", name);
        else if (json_get(object, field->name) != member)
            return fail(ERROR_INPUT, "%s is given twice", name);
        else if (check_field(field, member, name, scope) < 0)
            return -1;
    }
    for (const struct schema *field = table; field->name; field++)
        if (field->required && applies(field, scope) && !json_get(object, field->name))
            return fail(ERROR_INPUT, "%s%s is needed", prefix, field->name);
    return 0;
}

int schema_check(const struct schema *table, cJSON *object, enum route route, enum dialect dialect)
{
    return check_object(table, object, "", (struct scope){route, dialect});
}

int schema_check_query(const struct schema *table, cJSON *query)
{
    return check_object(table, query, "", (struct scope){.dialect = DIALECT_BROWSERLESS});
}
