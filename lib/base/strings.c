#include "base/strings.h"

#include "base/scope.h"

void strings_add(struct strings *list, char *text)
{
    list->item = xrealloc(list->item, (list->count + 2) * sizeof *list->item);
    list->item[list->count++] = text;
    list->item[list->count] = NULL;
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->item[i]);
    free(list->item);
    *list = (struct strings){0};
}

bool strings_have(const struct strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->item[i], text))
            return true;
    return false;
}

bool strings_equal(const struct strings *left, const struct strings *right)
{
    bool equal = left->count == right->count;

    for (size_t i = 0; equal && i < left->count; i++)
        equal = !strcmp(left->item[i], right->item[i]);
    return equal;
}

struct strings strings_copy(const struct strings *list)
{
    struct strings copy = {0};

    STRINGS_EACH (text, *list)
        strings_add(&copy, xstrdup(text));
    return copy;
}
