/* A list of strings that it owns. Zeroed, it is empty; otherwise NULL ends it, like an argv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct strings {
    char **item;
    size_t count;
};

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))

#define STRINGS_EACH(text, list)                                                                   \
    for (char **text##_at = (list).item, *(text); text##_at && ((text) = *text##_at); text##_at++)

/* Appends a string, and takes it over. */
void strings_add(struct strings *list, char *text);
struct strings strings_copy(const struct strings *list);
void strings_free(struct strings *list);

bool strings_have(const struct strings *list, const char *text);
bool strings_equal(const struct strings *left, const struct strings *right);
