#include "tab/frame_list.h"

#include "base/wait.h"

struct page_frame *frame_list_add(struct frame_list *list, const char *id, const char *session)
{
    if (list->count == FRAMES_MAX)
        return NULL;
    list->each = list->each ?: xalloc(FRAMES_MAX * sizeof *list->each);
    list->each[list->count] =
        (struct page_frame){xstrdup(id), xstrdup(session), .until = NO_DEADLINE};
    return &list->each[list->count++];
}

struct page_frame *frame_list_find(const struct frame_list *list, const char *id)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->each[i].id, id))
            return &list->each[i];
    return NULL;
}

void frame_list_free(struct frame_list *list)
{
    while (list->count) {
        free(list->each[--list->count].id);
        free(list->each[list->count].session);
    }
    free(TAKE(list->each));
}
