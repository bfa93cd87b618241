#include "report/chart.h"

#include "base/text.h"

#include <math.h>

enum { WIDTH = 900, HEIGHT = 300, LEFT = 70, RIGHT = 30, TOP = 12, BOTTOM = 44, TICKS = 5 };

/* Beyond these a record is nonsense, and an axis could not be divided. */
static const double value_least = 1e-6, value_most = 1e15;

struct axis {
    double low, high, step; /* in powers of ten, if it is logarithmic */
    bool log;
    double from, to; /* pixels */
};

void html_text(struct buf *page, const char *before, const char *text, const char *after)
{
    AUTO_FREE char *safe = text_printable(text, strlen(text));

    buf_add_text(page, before);
    for (const char *at = safe; *at; at++) {
        if (strchr("<>&\"'", *at))
            buf_printf(page, "&#%d;", *at);
        else
            buf_add(page, at, 1);
    }
    buf_add_text(page, after);
}

const char *chart_colour(size_t number)
{
    static const char *const colours[] = {"#2b6cb0", "#dd6b20", "#2f855a", "#c53030", "#805ad5",
                                          "#8a5a2b", "#d53f8c", "#4a5568", "#b7a11f", "#0bb5d4",
                                          "#90cdf4", "#fbd38d", "#9ae6b4", "#feb2b2", "#d6bcfa",
                                          "#1a202c", "#a0aec0"};
    return colours[number % COUNT(colours)];
}

void chart_key(struct buf *page, size_t number, const char *name)
{
    buf_printf(page, "<span class=key><i style=background:%s></i>", chart_colour(number));
    html_text(page, "", name, "</span> ");
}

void chart_point(struct chart *chart, const char *name, double x, double y)
{
    size_t at = 0;

    while (at < chart->count && strcmp(chart->series[at].name, name) != 0)
        at++;
    if (at == CHART_SERIES_MAX || !(fabs(x) < value_most && fabs(y) < value_most) ||
        (chart->log_x && x < value_least))
        return;
    if (at == chart->count)
        chart->series[chart->count++].name = xstrdup(name);
    sample_add(&chart->series[at].x, x);
    sample_add(&chart->series[at].y, y);
}

static struct axis make_axis(const struct chart *chart, bool across)
{
    struct axis axis = {INFINITY,
                        -INFINITY,
                        1,
                        across && chart->log_x,
                        across ? LEFT : HEIGHT - BOTTOM,
                        across ? WIDTH - RIGHT : TOP};

    for (size_t i = 0; i < chart->count; i++) {
        const struct sample *values = across ? &chart->series[i].x : &chart->series[i].y;
        axis.low = fmin(axis.low, stats_quantile(values, 0));
        axis.high = fmax(axis.high, stats_quantile(values, 1));
    }
    if (axis.log) {
        axis.low = floor(log10(axis.low));
        axis.high = floor(log10(axis.high)) + 1;
        return axis;
    }
    axis.low = fmin(axis.low, 0);
    double rough = fmax(fmax(axis.high, 0) - axis.low, value_least) / TICKS;
    double power = pow(10, floor(log10(rough)));
    axis.step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    axis.low = floor(axis.low / axis.step) * axis.step;
    axis.high = fmax(ceil(axis.high / axis.step) * axis.step, axis.low + axis.step);
    return axis;
}

static double place(const struct axis *axis, double value)
{
    double along = ((axis->log ? log10(value) : value) - axis->low) / (axis->high - axis->low);
    return axis->from + along * (axis->to - axis->from);
}

static void draw_grid(struct buf *page, const struct axis *axis, bool across)
{
    for (long tick = 0; tick <= lround((axis->high - axis->low) / axis->step); tick++) {
        double value = axis->low + (double)tick * axis->step;
        value = axis->log ? pow(10, value) : value;
        double at = place(axis, value);
        if (across)
            buf_printf(page, "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d>%.7g</text>", at,
                       TOP, HEIGHT - BOTTOM, at, HEIGHT - BOTTOM + 16, value);
        else
            buf_printf(page,
                       "<path class=grid d='M%d %.1fH%d'/><text class=end x=%d y=%.1f>%.7g</text>",
                       LEFT, at, WIDTH - RIGHT, LEFT - 6, at + 4, value);
    }
}

static void draw_series(struct buf *page, const struct chart *chart, size_t number,
                        const struct axis *x, const struct axis *y)
{
    const struct series *series = &chart->series[number];
    AUTO_BUF struct buf line = {0};

    buf_printf(page, "<g style=color:%s>", chart_colour(number));
    for (size_t i = 0; i < series->x.count; i++) {
        double across = place(x, series->x.value[i]), down = place(y, series->y.value[i]);
        buf_printf(&line, "%.1f,%.1f ", across, down);
        if (chart->dots)
            buf_printf(page, "<circle cx=%.1f cy=%.1f r='3'/>", across, down);
    }
    if (chart->lines)
        buf_printf(page, "<polyline points='%s'/>", buf_text(&line));
    buf_add_text(page, "</g>\n");
}

void chart_draw(struct buf *page, struct chart *chart)
{
    if (!chart->count)
        return;
    struct axis x = make_axis(chart, true), y = make_axis(chart, false);
    buf_printf(page, "<h3>%s</h3><svg viewBox='0 0 %d %d' role=img aria-label='%s'>", chart->title,
               WIDTH, HEIGHT, chart->title);
    draw_grid(page, &x, true);
    draw_grid(page, &y, false);
    buf_printf(page, "<text x=%d y=%d>%s</text><text transform='rotate(-90)' x=%d y=12>%s</text>",
               (WIDTH + LEFT - RIGHT) / 2, HEIGHT - 6, chart->x_label, -(HEIGHT + TOP - BOTTOM) / 2,
               chart->y_label);
    for (size_t i = 0; i < chart->count; i++)
        draw_series(page, chart, i, &x, &y);
    buf_add_text(page, "</svg><p>");
    for (size_t i = 0; i < chart->count; i++) {
        chart_key(page, i, chart->series[i].name);
        free(chart->series[i].name);
        sample_free(&chart->series[i].x);
        sample_free(&chart->series[i].y);
    }
    buf_add_text(page, "</p>\n");
    chart->count = 0;
}
