#include "report/chart.h"
#include "report/figures.h"
#include "report/report.h"
#include "report/tables.h"

static const char head[] =
    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy"
    " content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<meta name=viewport content='width=device-width'><title>fcvm benchmark</title>\n<style>\n"
    "body{max-width:62em;margin:2em auto;padding:0 1em;font:15px/1.45 sans-serif;color:#1c2430}\n"
    "h3{margin:1.8em 0 .2em}summary{margin-top:1em;font-weight:bold;cursor:pointer}\n"
    ".warning{margin:.5em 0;padding:.6em 1em;background:#fff4e0;border-left:5px solid #dd6b20}\n"
    ".note,small{margin:.3em 0;color:#5a6678}small{display:block}.wide{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.3em .5em;border-bottom:1px solid #dde2ea;text-align:right;white-space:nowrap}\n"
    "tr>:first-child,.sites tr>:nth-child(2),.gates td{text-align:left}\n"
    ".sites td:nth-child(2),.gates td:last-child{white-space:normal;overflow-wrap:anywhere}\n"
    ".sites td:nth-child(2){min-width:12em}img{display:block;width:120px;border:1px solid #ccd}\n"
    ".bars td{border:0}.bar{width:100%;text-align:left}.bar i{float:left;height:20px}\n"
    ".key{margin-right:.6em;white-space:nowrap}th .key{margin:0;font-size:12px}\n"
    ".key i{display:inline-block;width:.8em;height:.8em;margin-right:.3em}\n"
    "th .key i{display:block;width:100%;height:6px}\n"
    ".passed{color:#2f855a}.failed{color:#c53030;font-weight:bold}\n"
    "text{font-size:12px;fill:#5a6678;text-anchor:middle}.end{text-anchor:end}\n"
    ".grid{stroke:#dde2ea}circle{fill:currentColor;opacity:.75}\n"
    "polyline{fill:none;stroke:currentColor;stroke-width:2}\n"
    "</style>\n<h1>fcvm benchmark</h1>\n";

/* Takes over `texts`. */
static void add_each(struct buf *page, const char *before, cJSON *texts, const char *after)
{
    const cJSON *text;

    cJSON_ArrayForEach (text, texts)
        html_text(page, before, text->valuestring, after);
    cJSON_Delete(texts);
}

static void add_table(struct buf *page, const cJSON *table)
{
    const cJSON *rows = json_get(table, "rows"), *row;

    html_text(page, "<h3>", json_string(table, "title", ""), "</h3>");
    html_text(page, "<p class=note>", json_string(table, "note", ""),
              "</p><div class=wide><table>");
    cJSON_ArrayForEach (row, rows) {
        buf_add_text(page, "\n<tr>");
        add_each(page, row == rows->child ? "<th>" : "<td>", json_copy(row), "");
    }
    buf_add_text(page, "</table></div>\n");
}

static void add_gates(struct buf *page, const cJSON *gates)
{
    const cJSON *gate;

    buf_add_text(page, "<h3>Gates</h3><table class=gates>");
    cJSON_ArrayForEach (gate, gates) {
        html_text(page, "\n<tr><td>", gate->string,
                  json_true(gate, "passed") ? "<td class=passed>passed"
                                            : "<td class=failed>FAILED");
        html_text(page, "<td>", json_string(gate, "found", ""), "");
    }
    buf_add_text(page, "</table>\n");
}

static void add_analysis(struct buf *page, const cJSON *analysis, const cJSON *record)
{
    AUTO_JSON cJSON *tables = report_tables(analysis);
    const cJSON *table;

    add_each(page, "<p class=warning>", report_warnings(analysis), "</p>\n");
    add_each(page, "<p class=note>", report_facts(analysis), "</p>\n");
    cJSON_ArrayForEach (table, tables)
        add_table(page, table);
    figures_draw(page, analysis, record);
    if (record)
        add_gates(page, json_get(analysis, "gates"));
}

void report_page(struct buf *page, const cJSON *analysis, const cJSON *records)
{
    const cJSON *runs = json_get(analysis, "runs"), *record = records->child, *run;

    buf_add_text(page, head);
    add_analysis(page, analysis, runs ? NULL : record);
    cJSON_ArrayForEach (run, runs) {
        html_text(page, "<details><summary>", json_string(run, "name", ""), "</summary>\n");
        add_analysis(page, run, record);
        buf_add_text(page, "</details>\n");
        record = record->next;
    }
}
