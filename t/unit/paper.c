#include "capture/paper.h"
#include "base/buf.h"
#include "tap.h"

#include <math.h>

static const struct {
    const char *name;
    double per_inch;
} units[] = {{"mm", 25.4}, {"CM", 2.54}, {"in", 1}, {"pt", 72}, {"px", 96}};

static bool near(double left, double right)
{
    return fabs(left - right) < 1e-4;
}

static double add_length(struct buf *text, const char *before)
{
    size_t unit = pick(COUNT(units));
    double inches = 1 + pick(1000) / 10.0;

    buf_printf(text, "%s%f%s", before, inches * units[unit].per_inch, units[unit].name);
    return inches;
}

static bool any_size_reads(void)
{
    AUTO_BUF struct buf text = {0};
    double width = add_length(&text, ""), height = add_length(&text, pick(2) ? "x" : "X");
    struct paper paper;

    return paper_read(text.data, &paper) == 0 && near(paper.width, width) &&
           near(paper.height, height);
}

static bool margins_go_as_in_css(void)
{
    static const int sources[][4] = {{0, 0, 0, 0}, {0, 1, 0, 1}, {0, 1, 2, 1}, {0, 1, 2, 3}};
    AUTO_BUF struct buf text = {0};
    size_t last = pick(4);
    const int *from = sources[last];
    double given[4] = {0};
    struct margins got;

    for (size_t i = 0; i <= last; i++)
        given[i] = add_length(&text, i && pick(2) ? ", " : " ");
    return paper_read_margins(text.data, &got) == 0 && near(got.top, given[from[0]]) &&
           near(got.right, given[from[1]]) && near(got.bottom, given[from[2]]) &&
           near(got.left, given[from[3]]);
}

static bool noise_is_refused_or_sane(void)
{
    static const char *const pieces[] = {"1", "0", ".", "x", "cm", "in", " ", ",", "-", "e9", "a4"};
    AUTO_BUF struct buf text = {0};
    struct paper paper;
    struct margins margins;

    add_noise(&text, pieces, 7);
    return (paper_read(buf_text(&text), &paper) < 0 ||
            (paper.width >= 0.5 && paper.height <= 200)) &&
           (paper_read_margins(buf_text(&text), &margins) < 0 ||
            (margins.top >= 0 && margins.left <= 200));
}

int main(void)
{
    for_all(1000, any_size_reads, "a size in any units");
    for_all(1000, margins_go_as_in_css, "one to four margins");
    for_all(20000, noise_is_refused_or_sane, "noise is refused, or within the limits");
    return tap_done();
}
