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

    for (char *rest = copy, *word; (word = strsep(&rest, " \v_-:()"));) {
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
    const char *rest = *row == '"' ? strchrnul(row + 1, '"') : row;
    char separator = rest[strcspn(rest, SEPARATORS)];
    AUTO_STRINGS struct strings cells = {0};
    int best = 0;

    if (strstr(row, "://") || split(row, separator, &cells) < 0)
        return false;
    const char *dot = strchr(cells.item[0], '.');
    if (dot && (cells.count == 1 || (dot[1] && dot[1] != ' '))) /* "No." is a heading */
        return false;
    for (size_t i = 0; i < cells.count; i++) {
        int rank = heading_rank(cells.item[i]);
        if (rank > best)
            *csv = (struct csv){false, separator, i, csv->headers + !best};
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
    return csv->separator ? chosen_cell(csv, row) : only_cell(row);
}

/* Past the quote that closes the cell at `at`; or past `end`. */
static const char *skip_quoted(const char *at, const char *end)
{
    for (at++; at < end && (*at != '"' || at[1] == '"');)
        at += *at == '"' ? 2 : 1;
    return MIN(at + 1, end + 1);
}

ssize_t csv_row_length(const struct csv *csv, const char *text, size_t length, bool ended)
{
    const char *separators = csv->separator ? (char[2]){csv->separator} : SEPARATORS;
    const char *end = text + MIN(length, CSV_ROW_MAX), *at = text;
    bool is_whole = ended || length > CSV_ROW_MAX, is_broken = false;

    if (csv->begun && !csv->headers)
        return 0;
    while (at < end && *at != '\r' && *at != '\n') {
        const char *start = at + strspn(at, " ");
        at = start < end && *start == '"' ? skip_quoted(start, end) : start;
        if (at > end)
            return is_whole ? 0 : -1;
        is_broken |=
            memchr(start, '\n', (size_t)(at - start)) || memchr(start, '\r', (size_t)(at - start));
        if (at > start && at < end && !strchr(separators, *at) && !strchr("\r\n", *at))
            return 0; /* that quote opens a cell of a later row */
        while (at < end && *at != '\r' && *at != '\n' && !(*at++ && strchr(separators, at[-1])))
            continue;
    }
    return !is_broken ? 0 : at < end || ended ? at - text : is_whole ? 0 : -1;
}
