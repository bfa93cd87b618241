/*
 * cJSON, made safe for hostile text and short to use.
 *
 * cJSON cuts strings at \u0000, rejects lone surrogates and rounds long integers. Here a NUL is
 * held as the bytes C0 80 and printed back as \u0000, broken Unicode becomes U+FFFD, and an integer
 * that a double cannot hold is kept as raw text. Getters accept NULL and values of the wrong type.
 */
#pragma once

#include "base/buf.h"
#include "base/strings.h"

#include <cjson/cJSON.h>

enum { JSON_DEPTH_MAX = 200, JSON_VALUES_MAX = 1000000 };

#define AUTO_JSON __attribute__((cleanup(json_release)))

static inline void json_release(cJSON **json)
{
    cJSON_Delete(*json);
}

/* The caller owns what these return. */
cJSON *json_parse(const char *bytes, size_t length);
cJSON *json_load(int dir, const char *path);
cJSON *json_copy(const cJSON *json);
char *json_print(const cJSON *json);

/* One line, in one write where that can be, so that threads and processes may share `fd`. */
int json_write_line(int fd, const cJSON *json, double deadline);

/* A file in memory that holds that line, and is at its start. Unlike a pipe, it needs no reader. */
int json_to_file(const cJSON *json);

/* The reverse, which the caller owns. */
cJSON *json_from_file(int file);

/* Writes `json`, indented, in place of `path`. */
int json_save(int dir, const char *path, const cJSON *json);

/*
 * Builds JSON from a template written by the programmer, in which ' stands for " and
 * %s is a string, %d an int, %f a double, %b a bool and %j a copy of a cJSON. NULL gives null.
 */
cJSON *json_make(const char *template, ...);

/* `path` is keys joined by dots. Results belong to `json`. */
cJSON *json_get(const cJSON *json, const char *path);
const char *json_string(const cJSON *json, const char *path, const char *otherwise);
double json_number(const cJSON *json, const char *path, double otherwise);
bool json_true(const cJSON *json, const char *path);
bool json_is(const cJSON *json, const char *path, const char *text);

/* A number within the range of int, else `otherwise`. */
int json_int(const cJSON *json, const char *path, int otherwise);

/* The object at `key`, put there if need be. */
cJSON *json_object(cJSON *parent, const char *key);

/* These replace any value at `key`. json_set() takes over `value`. */
void json_set(cJSON *object, const char *key, cJSON *value);
void json_set_string(cJSON *object, const char *key, const char *text);
void json_set_number(cJSON *object, const char *key, double number);
void json_remove(cJSON *object, const char *key);

/* Adds `value`, and takes it over, to the array at `key`, put there if need be. */
void json_append(cJSON *object, const char *key, cJSON *value);

/* Takes over `value`. In some releases, cJSON_InsertItemInArray() works only at index 0. */
void json_insert(cJSON *array, int index, cJSON *value);

/* Copies each member of `from` over `into`. */
void json_merge(cJSON *into, const cJSON *from);

/* Appends the strings of an array; and the reverse, which the caller owns, or NULL for none. */
void json_to_strings(const cJSON *array, struct strings *into);
cJSON *json_of_strings(const struct strings *list);

/* Appends a parsed string's true bytes, NULs included. */
void json_string_bytes(const char *text, struct buf *into);
