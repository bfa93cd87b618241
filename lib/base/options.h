/*
 * Options. A table describes them once, and says which field of a struct each belongs in.
 *
 * The command line is parsed into a JSON object, in which --full-page is the key "full_page". That
 * is also how a request's "options" and a golden's recorded options arrive, so all three are
 * checked alike. options_read() then fills the struct, and the rest of the program sees only that.
 */
#pragma once

#include "base/file.h"
#include "base/json.h"

#include <stddef.h>

enum option_type {
    OPTION_FLAG,     /* true */
    OPTION_TEXT,     /* a string */
    OPTION_LIST,     /* an array of strings; may be repeated */
    OPTION_CHOICE,   /* one of the words in `value`, which '|' separates */
    OPTION_INTEGER,  /* from `least` to `most`, as are the rest */
    OPTION_NUMBER,   /* may have a fraction */
    OPTION_DURATION, /* seconds, from a number with an optional ms, s, m, h or d */
    OPTION_SIZE,     /* MiB, from a number with an optional M or G */
};

/* Text and lists are the struct's own. An enum gets the position of the chosen word. */
struct option_field {
    enum {
        FIELD_NONE,
        FIELD_BOOL,
        FIELD_INT,
        FIELD_ENUM,
        FIELD_DOUBLE,
        FIELD_TEXT,
        FIELD_LIST
    } kind;
    size_t offset;
};

/* clang-format off */
#define FIELD(type, member) .field = {                                                     \
    _Generic(((type *)0)->member, bool: FIELD_BOOL, int: FIELD_INT, unsigned: FIELD_ENUM,  \
             double: FIELD_DOUBLE, char *: FIELD_TEXT, struct strings: FIELD_LIST),        \
    offsetof(type, member)}
/* clang-format on */

/* A table ends with a zeroed entry. */
struct option_spec {
    const char *name;
    char letter;
    enum option_type type;
    const char *value; /* how --help shows the argument */
    const char *help;  /* NULL hides it */
    double least, most;
    struct option_field field;
};

/* Reads argv[1...] by a NULL-ended list of tables. Fails with ERROR_USAGE. */
int options_parse(const struct option_spec *const *tables, char **argv, cJSON *values,
                  struct strings *operands);

/* Checks `given`, a JSON object, against one table and copies it over `values`. Lists add up.
 * Keys that the table lacks are left alone. */
int options_apply(const struct option_spec *table, const cJSON *given, cJSON *values);

/* Likewise, into the fields of `settings`. options_free() frees and empties its text and lists. */
int options_read(const struct option_spec *table, const cJSON *given, void *settings);
void options_free(const struct option_spec *table, void *settings);

/* The entry for a JSON key, or NULL. */
const struct option_spec *options_find(const struct option_spec *table, const char *key);

/* Replaces a value of @FILE with that file's first word, which keeps a secret out of argv. */
int options_read_file(cJSON *values, const char *key);

void options_describe(const struct option_spec *table, struct buf *help);
