/* The parts of an HTML report: escaped text, and charts. */
#pragma once

#include "bench/stats.h"

enum { CHART_SERIES_MAX = 24 };

struct series {
    char *name;
    struct sample x, y;
};

/* Zeroed but for its labels and style, it has no series. */
struct chart {
    const char *title, *x_label, *y_label;
    bool lines, dots, log_x;
    struct series series[CHART_SERIES_MAX];
    size_t count;
};

/* Appends `before`, then `text` escaped, then `after`. */
void html_text(struct buf *page, const char *before, const char *text, const char *after);

const char *chart_colour(size_t number);

/* Appends a name with its colour, for a legend. */
void chart_key(struct buf *page, size_t number, const char *name);

/* Adds to the series of this name, made if need be. A point that cannot be drawn is left out. */
void chart_point(struct chart *chart, const char *name, double x, double y);

/* Appends it as SVG, unless it is empty, and frees its series. */
void chart_draw(struct buf *page, struct chart *chart);
