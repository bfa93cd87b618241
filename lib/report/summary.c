#include "base/text.h"
#include "report/report.h"
#include "report/tables.h"

enum { COLUMNS_MAX = 16 };

static void add_line(struct buf *text, const char *lead, const char *line)
{
    buf_printf(text, "%s%.*s\n", lead, (int)strcspn(line, "\n"), line);
}

/* Takes over `lines`. */
static void add_lines(struct buf *text, const char *lead, cJSON *lines)
{
    const cJSON *line;

    cJSON_ArrayForEach (line, lines)
        add_line(text, lead, line->valuestring);
    cJSON_Delete(lines);
}

static void add_table(struct buf *text, const cJSON *table)
{
    int widths[COLUMNS_MAX] = {0};
    const cJSON *row, *cell;

    buf_printf(text, "\n%s. %s\n", json_string(table, "title", ""), json_string(table, "note", ""));
    for (int pass = 0; pass < 2; pass++) { /* the first finds the widths */
        cJSON_ArrayForEach (row, json_get(table, "rows")) {
            int *width = widths;
            cJSON_ArrayForEach (cell, row) {
                int length = (int)strcspn(cell->valuestring, "\n");
                *width = MAX(*width, length);
                if (pass)
                    buf_printf(text, "  %*.*s%s", width == widths ? -*width : *width, length,
                               cell->valuestring, cell->next ? "" : "\n");
                width++;
            }
        }
    }
}

char *report_summary(const cJSON *analysis)
{
    AUTO_JSON cJSON *tables = report_tables(analysis);
    const cJSON *first = cJSON_GetArrayItem(json_get(analysis, "runs"), 0), *table;
    AUTO_BUF struct buf text = {0};

    add_lines(&text, "", report_facts(first ? first : analysis));
    cJSON_ArrayForEach (table, tables)
        add_table(&text, table);
    buf_add_text(&text, json_true(analysis, "publishable") ? "\nEvery gate was passed.\n" : "\n");
    add_lines(&text, "", report_warnings(analysis));
    add_lines(&text, "  ", json_copy(json_get(analysis, "reasons")));
    return text_printable(text.data, text.length);
}
