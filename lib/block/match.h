/* Whether a block list refuses a request. That takes one look-up for each label of its host. */
#pragma once

#include "block/list.h"

/* URLs are spelled as a browser spells them. */
struct block_request {
    const char *url;
    enum block_kind kind;
    const char *asker; /* the URL of the frame that it is for */
    const char *page;  /* that of the main frame */
};

bool block_list_refuses(const struct block_list *list, const struct block_request *request);
