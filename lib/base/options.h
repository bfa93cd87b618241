/*
 * Options. A table describes them once; the command line and JSON (a request's "options", a
 * golden's recorded options) are both read through it into one JSON object, in which
 * --full-page is the key "full_page".
 */
#pragma once

#include "base/file.h"
#include "base/json.h"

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

/* A table ends with a zeroed entry. */
struct option_spec {
    const char *name;
    char letter;
    enum option_type type;
    const char *value; /* how --help shows the argument */
    const char *help;  /* NULL hides it */
    double least, most;
};

/* Reads argv[1...] by a NULL-ended list of tables. Fails with ERROR_USAGE. */
int options_parse(const struct option_spec *const *tables, char **argv, cJSON *values,
                  struct strings *operands);

/* Checks `given`, a JSON object, against one table and copies it over `values`. Lists add up.
 * Keys that the table lacks are left alone. */
int options_apply(const struct option_spec *table, const cJSON *given, cJSON *values);

/* The entry for a JSON key, or NULL. */
const struct option_spec *options_find(const struct option_spec *table, const char *key);

/* Replaces a value of @FILE with that file's first word, which keeps a secret out of argv. */
int options_read_file(cJSON *values, const char *key);

void options_describe(const struct option_spec *table, struct buf *help);
