#include "report/figures.h"

#include "base/text.h"
#include "bench/analysis.h"
#include "report/chart.h"
#include "report/tables.h"

#include <math.h>

static size_t number_for(struct strings *known, const char *name)
{
    size_t at = 0;

    while (at < known->count && strcmp(known->item[at], name) != 0)
        at++;
    if (at == known->count)
        strings_add(known, xstrdup(name));
    return at;
}

/* Of means, since medians do not add up. */
static void draw_stages(struct buf *page, const cJSON *arms)
{
    AUTO_STRINGS struct strings stages = {0};
    const cJSON *arm, *stage;
    double longest = 0;

    cJSON_ArrayForEach (arm, arms)
        longest = fmax(longest, json_number(arm, "ms.mean", 0));
    if (longest <= 0)
        return;
    buf_add_text(page,
                 "<h3>Stages</h3><p class=note>Means, in milliseconds.</p><table class=bars>");
    cJSON_ArrayForEach (arm, arms) {
        AUTO_FREE char *total = report_number(json_number(arm, "ms.mean", NAN));
        html_text(page, "<tr><td>", arm->string, "<td class=bar>");
        cJSON_ArrayForEach (stage, json_get(arm, "stages")) {
            double mean = json_number(stage, "mean", 0);
            buf_printf(page, "<i style='width:%.2f%%;background:%s' title='",
                       floor(1e4 * mean / longest) / 100,
                       chart_colour(number_for(&stages, stage->string)));
            html_text(page, "", stage->string, "'></i>");
        }
        buf_printf(page, "<td>%s\n", total);
    }
    buf_add_text(page,
                 "</table><p class=note>Medians by stage.</p><div class=wide><table><tr><th>");
    for (size_t i = 0; i < stages.count; i++) {
        buf_add_text(page, "<th>");
        chart_key(page, i, stages.item[i]);
    }
    cJSON_ArrayForEach (arm, arms) {
        html_text(page, "\n<tr><td>", arm->string, "");
        for (size_t i = 0; i < stages.count; i++) {
            stage = json_get(json_get(arm, "stages"), stages.item[i]);
            AUTO_FREE char *median = report_number(json_number(stage, "median", NAN));
            buf_printf(page, "<td>%s", median);
        }
    }
    buf_add_text(page, "</table></div>\n");
}

static void draw_distributions(struct buf *page, const cJSON *arms, const cJSON *attempts)
{
    enum { STEPS = 100 };
    struct chart shares = {"Distributions", "milliseconds", "% of requests at most this long",
                           .lines = true, .log_x = true};
    struct chart course = {"The course of the run", "minutes from the start", "milliseconds",
                           .dots = true};
    const cJSON *arm;

    cJSON_ArrayForEach (arm, arms) {
        AUTO_JSON cJSON *like = json_make("{'arm':%s}", arm->string);
        AUTO_SAMPLE struct sample times = analysis_sample(attempts, like, "ms");
        AUTO_SAMPLE struct sample moments = analysis_sample(attempts, like, "at_s");
        for (int step = 0; step <= STEPS; step++)
            chart_point(&shares, arm->string, stats_quantile(&times, (double)step / STEPS), step);
        for (size_t i = 0; i < MIN(times.count, moments.count); i++)
            chart_point(&course, arm->string, moments.value[i] / 60, times.value[i]);
    }
    chart_draw(page, &shares);
    chart_draw(page, &course);
}

static void draw_thumbnail(struct buf *page, const cJSON *record, int site)
{
    const cJSON *line;

    cJSON_ArrayForEach (line, json_get(record, "thumbnail")) {
        AUTO_BUF struct buf bytes = {0};
        if (json_int(line, "site", -1) != site ||
            base64_decode(json_string(line, "jpeg", ""), &bytes) < 0)
            continue;
        AUTO_FREE char *text = base64_encode(buf_text(&bytes), bytes.length);
        buf_printf(page, "<img alt='' src='data:image/jpeg;base64,%s'>", text);
        return;
    }
}

static void draw_sites(struct buf *page, const cJSON *arms, const cJSON *record)
{
    const cJSON *site, *arm;
    int number = 0;

    buf_add_text(page, "<h3>Sites</h3><p class=note>Median milliseconds, with the 95% interval and "
                       "the count.</p><div class=wide><table class=sites><tr><th><th>site");
    cJSON_ArrayForEach (arm, arms)
        html_text(page, "<th>", arm->string, "");
    cJSON_ArrayForEach (site, json_get(record, "begin.sites")) {
        buf_add_text(page, "\n<tr><td>");
        draw_thumbnail(page, record, number);
        html_text(page, "<td>", cJSON_IsString(site) ? site->valuestring : "", "");
        cJSON_ArrayForEach (arm, arms) {
            const cJSON *row = cJSON_GetArrayItem(json_get(arm, "sites"), number);
            AUTO_FREE char *median = report_number(json_number(row, "ms.median", NAN));
            AUTO_FREE char *low = report_number(json_number(row, "ms.low", NAN));
            AUTO_FREE char *high = report_number(json_number(row, "ms.high", NAN));
            int count = json_int(row, "ms.n", 0);
            buf_printf(page, "<td>%s<small>", median);
            if (cJSON_IsNumber(json_get(row, "ms.low")))
                buf_printf(page, "%s to %s, ", low, high);
            buf_printf(page, "n=%d</small>", count);
        }
        number++;
    }
    buf_add_text(page, "</table></div>\n");
}

static void draw_load(struct buf *page, const cJSON *steps)
{
    struct chart latency = {"Latency against load", "arrivals a second", "milliseconds", true,
                            true};
    struct chart served = {"Throughput", "arrivals a second", "served a second", true, true};
    struct chart sweep = {"A burst, by restores at once", "restores", "milliseconds", .dots = true};
    const cJSON *step;

    cJSON_ArrayForEach (step, steps) {
        double rate = json_number(step, "rate", NAN);
        struct chart *chart = isnan(rate) ? &sweep : &latency;
        double x = isnan(rate) ? json_number(step, "restores", NAN) : rate;
        chart_point(chart, "client, median", x, json_number(step, "client_ms.median", NAN));
        chart_point(chart, "client, p99", x, json_number(step, "client_ms.p99", NAN));
        chart_point(chart, "service, median", x, json_number(step, "service_ms.median", NAN));
        chart_point(chart, "cold checkout, median", x,
                    json_number(step, "checkout_ms.cold.median", NAN));
        chart_point(&served, "served", rate, json_number(step, "per_second", NAN));
        chart_point(&served, "offered", rate, rate);
    }
    chart_draw(page, &latency);
    chart_draw(page, &served);
    chart_draw(page, &sweep);
}

static void draw_memory(struct buf *page, const cJSON *points)
{
    struct chart chart = {"Memory against browsers", "browsers", "MiB", .dots = true};
    const cJSON *point;

    cJSON_ArrayForEach (point, points) {
        AUTO_FREE char *pss = xformat("%s, PSS", json_string(point, "side", ""));
        AUTO_FREE char *taken = xformat("%s, MemAvailable", json_string(point, "side", ""));
        double n = json_number(point, "n", NAN);
        chart_point(&chart, pss, n, json_number(point, "pss_mib", NAN));
        chart_point(&chart, taken, n, json_number(point, "available_mib", NAN));
    }
    chart_draw(page, &chart);
}

static void draw_ladder(struct buf *page, const cJSON *rows)
{
    struct chart chart = {"Each run, by vCPUs", "vCPUs", "median milliseconds", .dots = true};
    const cJSON *row, *run;

    cJSON_ArrayForEach (row, rows)
        cJSON_ArrayForEach (run, json_get(row, "runs"))
            chart_point(&chart, json_string(row, "arm", ""), json_number(row, "vcpus", NAN),
                        json_number(run, "ms", NAN));
    chart_draw(page, &chart);
}

void figures_draw(struct buf *page, const cJSON *analysis, const cJSON *record)
{
    const cJSON *arms = json_get(analysis, "arms");

    if (arms) {
        draw_stages(page, arms);
        draw_distributions(page, arms, json_get(record, "attempt"));
        draw_sites(page, arms, record);
    }
    draw_load(page, json_get(analysis, "steps"));
    draw_memory(page, json_get(record, "point"));
    draw_ladder(page, json_get(analysis, "spread"));
}
