/* The frames of one document in which our scripts have run. */
#pragma once

#include <stddef.h>

enum { FRAMES_MAX = 200 };

struct page_frame {
    char *id, *session; /* a frame of another site may have a session of its own */
    int world;          /* our script context in it, or 0 */
    unsigned loaded;    /* the set of our scripts that have run there */
    double until;       /* when to stop waiting for it */
};

/* Zeroed, it is empty. The main frame is the first. */
struct frame_list {
    struct page_frame *each;
    size_t count;
};

/* These give NULL if the list is full, or lacks it. A frame stays where it is until the end. */
struct page_frame *frame_list_add(struct frame_list *list, const char *id, const char *session);
struct page_frame *frame_list_find(const struct frame_list *list, const char *id);

void frame_list_free(struct frame_list *list);
