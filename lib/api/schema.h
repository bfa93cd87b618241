/* Checks a body of JSON against a table, so that whoever reads it later can trust its shape. */
#pragma once

#include "api/path.h"

enum schema_type {
    SCHEMA_TEXT,
    SCHEMA_BOOL,
    SCHEMA_NUMBER,
    SCHEMA_INTEGER,
    SCHEMA_OBJECT,
    SCHEMA_TEXTS,  /* an object whose values are all text */
    SCHEMA_SCALAR, /* text or a number */
    SCHEMA_TRUE,   /* a boolean whose other value we cannot honour */
    SCHEMA_FALSE,
};

/* A table ends with a zeroed entry. */
struct schema {
    const char *name;
    enum schema_type type;
    double least, most;
    const char *words;            /* the texts that are allowed, between bars; or NULL for any */
    const struct schema *members; /* of an object */
    bool required;
    enum { SCHEMA_ONE, SCHEMA_LIST, SCHEMA_ONE_OR_LIST } count;
    unsigned routes;      /* a mask of 1 << route; 0 for all */
    enum dialect dialect; /* DIALECT_OWN for all */
};

/* Fails with ERROR_INPUT, and names the field. It removes nulls, which stand for absent fields. */
int schema_check(const struct schema *table, cJSON *object, enum route route, enum dialect dialect);

/* The same for a query, whose numbers and booleans it turns from strings into values. */
int schema_check_query(const struct schema *table, cJSON *query);
