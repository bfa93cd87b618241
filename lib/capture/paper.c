#include "capture/paper.h"

#include "base/scope.h"

#define MM (1 / 25.4)

enum { INCHES_MAX = 200 }; /* what a PDF's page may have */

static const struct {
    const char *name;
    struct paper size;
} papers[] = {
    {"a0", {841 * MM, 1189 * MM}}, {"a1", {594 * MM, 841 * MM}}, {"a2", {420 * MM, 594 * MM}},
    {"a3", {297 * MM, 420 * MM}},  {"a4", {210 * MM, 297 * MM}}, {"a5", {148 * MM, 210 * MM}},
    {"a6", {105 * MM, 148 * MM}},  {"letter", {8.5, 11}},        {"legal", {8.5, 14}},
    {"tabloid", {11, 17}},         {"ledger", {17, 11}},
};

static const struct {
    char name[3];
    double inches;
} units[] = {{"mm", MM}, {"cm", 10 * MM}, {"in", 1}, {"pt", 1 / 72.0}, {"px", 1 / 96.0}};

/* Reads a number and moves past it, and past its unit, which is 0 if it has none. */
static bool read_length(const char **text, double *number, double *unit)
{
    AUTO_FREE char *digits = xstrndup(*text, strspn(*text, "0123456789."));
    char *end;

    *number = strtod(digits, &end);
    *text += strlen(digits);
    *unit = 0;
    for (size_t i = 0; i < COUNT(units) && *unit == 0; i++) {
        if (!strncasecmp(*text, units[i].name, 2)) {
            *unit = units[i].inches;
            *text += 2;
        }
    }
    return *digits && !*end;
}

int paper_read(const char *text, struct paper *paper)
{
    const char *at = text;
    double width, height, first_unit, unit;

    for (size_t i = 0; i < COUNT(papers); i++) {
        if (!strcasecmp(text, papers[i].name)) {
            *paper = papers[i].size;
            return 0;
        }
    }
    if (!read_length(&at, &width, &first_unit) || (*at++ | ' ') != 'x' ||
        !read_length(&at, &height, &unit) || unit == 0 || *at)
        return fail(ERROR_USAGE,
                    "--paper takes a0 to a6, letter, legal, tabloid, ledger, or a size in mm, cm, "
                    "in, pt or px such as 10x15cm; not \"%s\"",
                    text);
    *paper = (struct paper){width * (first_unit > 0 ? first_unit : unit), height * unit};
    if (MIN(paper->width, paper->height) < 0.5 || MAX(paper->width, paper->height) > INCHES_MAX)
        return fail(ERROR_USAGE, "each side of --paper must be from 0.5 to %d inches", INCHES_MAX);
    return 0;
}

int paper_read_margins(const char *text, struct margins *margins)
{
    double sides[4] = {0}, unit;
    size_t count = 0;
    const char *at = text + strspn(text, " ");
    bool valid = *at;

    for (; valid && *at; at += strspn(at, ", ")) {
        double number;
        valid = count < COUNT(sides) && read_length(&at, &number, &unit) &&
                (unit > 0 || number == 0) && strchr(", ", *at) && number * unit <= INCHES_MAX;
        if (valid)
            sides[count++] = number * unit;
    }
    if (!valid)
        return fail(ERROR_USAGE,
                    "--margin takes one to four lengths in mm, cm, in, pt or px, such as 1cm or "
                    "'2cm 1cm'; not \"%s\"",
                    text);
    double right = sides[count > 1];
    *margins =
        (struct margins){sides[0], right, sides[count > 2 ? 2 : 0], count > 3 ? sides[3] : right};
    return 0;
}
