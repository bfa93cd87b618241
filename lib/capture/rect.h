/* Parts of a page. */
#pragma once

#include "base/scope.h"

struct rect {
    double x, y, width, height; /* CSS pixels from the page's corner */
};

/* What two have in common, which is zeroed if it is nothing. */
static inline struct rect rect_overlap(struct rect a, struct rect b)
{
    double x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    double width = MIN(a.x + a.width, b.x + b.width) - x;
    double height = MIN(a.y + a.height, b.y + b.height) - y;

    return width > 0 && height > 0 ? (struct rect){x, y, width, height} : (struct rect){0};
}

static inline bool rect_holds(struct rect outer, struct rect inner)
{
    struct rect common = rect_overlap(outer, inner);
    return common.width == inner.width && common.height == inner.height;
}
