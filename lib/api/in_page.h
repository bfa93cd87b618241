/* What a capture's body asks of the loaded page: tags, waits with their own limits, and reads. */
#pragma once

#include "api/capture_request.h"
#include "tab/tab.h"

/* The context of a shot's hooks. The caller sets `asked`, and frees `found`. */
struct in_page {
    const struct capture_request *asked;
    cJSON *found;  /* "content", "accessibilityTree" and "elements", once the page has been read */
    int prepared;  /* the number of the last document that the body's waits were done for */
    bool scripted; /* its script tags have been added */
};

int in_page_prepare(void *context, struct tab *tab);
int in_page_inspect(void *context, struct tab *tab);
