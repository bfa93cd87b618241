#include "urllist/csv.h"

#include "base/text.h"
#include "base/text_file.h"

#define SEPARATORS ",;\t"

/* Reads a quoted cell into `cell`. Returns what follows it, or NULL. */
static const char *unquote(const char *at, struct buf *cell)
{
    char quote = *at++;

    for (; *at && (*at != quote || at[1] == quote); at += *at == quote ? 2 : 1)
        buf_add(cell, at, 1);
    if (!*at)
        error_set(ERROR_INPUT, "a quote is not closed");
    return *at ? at + 1 : NULL;
}

static int split(const char *at, char separator, struct strings *cells)
{
    for (;; at++) {
        AUTO_BUF struct buf cell = {0};
        at += strspn(at, " ");
        if (*at == '"' && !(at = unquote(at, &cell)))
            return -1;
        const char *end = strchrnul(at, separator);
        buf_add(&cell, at, (size_t)(end - at));
        strings_add(cells, lines_trimmed(cell.data, cell.length));
        if (!*(at = end))
            return 0;
    }
}

/* With no header to say otherwise, commas and semicolons are part of the URL. */
static char *only_cell(const char *row)
{
    AUTO_BUF struct buf cell = {0};
    const char *rest = row;

    if (*row == '"' || *row == '\'') {
        if (!(rest = unquote(row, &cell)))
            return NULL;
        rest += strspn(rest, SEPARATORS " ");
    } else {
        while (*rest && !(rest[0] == '#' && rest > row && strchr(" \t", rest[-1])))
            rest++;
        buf_add(&cell, row, (size_t)(rest - row));
    }
    if ((*rest && *rest != '#') || strcasestr(buf_text(&cell), " http://") ||
        strcasestr(buf_text(&cell), " https://")) {
        error_set(ERROR_INPUT,
                  "there is more than a URL; give one a line, or name the columns in a header");
        return NULL;
    }
    return lines_trimmed(buf_text(&cell), cell.length);
}

/*
 * 2 for a heading that says "URL", 1 for one that may mean it, 0 for other text. Only known words
 * count, so that a bad first line is reported and not taken for a header.
 */
static int heading_rank(const char *cell)
{
    AUTO_FREE char *copy = xstrdup(cell);
    int rank = 0;

    for (char *rest = copy, *word; (word = strsep(&rest, " _-:()"));) {
        AUTO_FREE char *exact = xformat(" %s ", word);
        AUTO_FREE char *singular = xformat(
            " %.*s ", (int)strlen(word) - ends_with(word, "s") - ends_with(word, "S"), word);
        static const char *const words[] = {
            " web landing top start target source full final home name list of the ",
            " address addresse site website page webpage homepage domain host hostname ",
            " url uri link href "};
        int known = -1;
        for (int i = 0; i < (int)COUNT(words); i++)
            if (strcasestr(words[i], exact) || strcasestr(words[i], singular))
                known = i;
        if (known < 0 && strlen(word) > 1)
            return 0;
        rank = MAX(rank, known);
    }
    return rank;
}

static bool read_header(struct csv *csv, const char *row)
{
    char separator = row[strcspn(row, SEPARATORS)];
    AUTO_STRINGS struct strings cells = {0};
    int best = 0;

    if (strstr(row, "://") || split(row, separator, &cells) < 0 || strchr(cells.item[0], '.'))
        return false;
    for (size_t i = 0; i < cells.count; i++) {
        int rank = heading_rank(cells.item[i]);
        if (rank > best)
            *csv = (struct csv){true, separator, i};
        best = MAX(best, rank);
    }
    return best;
}

static char *chosen_cell(const struct csv *csv, const char *row)
{
    AUTO_STRINGS struct strings cells = {0};

    if (split(row, csv->separator, &cells) < 0)
        return NULL;
    if (csv->column < cells.count && *cells.item[csv->column])
        return xstrdup(cells.item[csv->column]);
    error_set(ERROR_INPUT, "the URL's column is empty");
    return NULL;
}

char *csv_cell(struct csv *csv, const char *row)
{
    if (!row[strspn(row, SEPARATORS " \"")] || starts_with(row + (*row == '"'), "sep=") ||
        starts_with(row, "\"#"))
        return xstrdup("");
    if (!csv->begun && read_header(csv, row))
        return xstrdup("");
    char *cell = csv->separator ? chosen_cell(csv, row) : only_cell(row);

    /* A title may stand above the header. */
    csv->begun |= cell && strpbrk(cell, ".:") && !strchr(cell, ' ');
    return cell;
}
