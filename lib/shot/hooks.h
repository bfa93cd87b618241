/* What the HTTP routes add to a shot, where their fields ask for more than its settings can say. */
#pragma once

#include "base/json.h"

struct page;

struct shot_hooks {
    /* More commands as in setup.h. With "in_frames", frames of other processes get one too. */
    cJSON *setup;

    /* By the name of a command to the tab: what to lay over its parameters. */
    cJSON *params;

    void *context;

    /* Once the page has loaded; and once its picture is taken. They may move page->deadline. */
    int (*prepare)(void *context, struct page *page);
    int (*inspect)(void *context, struct page *page);

    /*
     * For each of the page's requests, unless it is NULL. It fills in `answer` and returns the
     * command that this is for, or returns NULL to let the request go. `first` is the navigation's.
     */
    const char *(*decide)(void *context, const char *url, const char *type, bool first,
                          cJSON *answer);
    bool needs_types; /* `decide` tells a fetch from an XHR or an event stream */
};
