#include "report/tables.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* With no "%" in `path`, a number; "%s" leads text, and "%i" a median with its interval. */
struct column {
    const char *heading, *path;
};

char *report_number(double value)
{
    if (!isfinite(value))
        return xstrdup("-");
    double size = fabs(value);
    return xformat("%.*f", size >= 100 || value == round(value) ? 0 : size >= 10 ? 1 : 2, value);
}

static void add_text(cJSON *array, const char *format, ...) PRINTF(2);
static void add_text(cJSON *array, const char *format, ...)
{
    char text[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    cJSON_AddItemToArray(array, cJSON_CreateString(text));
}

static void add_cell(cJSON *row, const cJSON *item, const char *path)
{
    const cJSON *summary = path[0] == '%' && path[1] == 'i' ? json_get(item, path + 2) : NULL;
    AUTO_FREE char *value =
        report_number(summary ? json_number(summary, "median", NAN) : json_number(item, path, NAN));
    AUTO_FREE char *low = report_number(json_number(summary, "low", NAN));
    AUTO_FREE char *high = report_number(json_number(summary, "high", NAN));

    if (path[0] == '%' && path[1] == 's')
        add_text(row, "%s", json_string(item, path + 2, item->string ? item->string : "-"));
    else if (cJSON_IsNumber(json_get(summary, "low")))
        add_text(row, "%s (%s to %s)", value, low, high);
    else
        add_text(row, "%s", value);
}

/* A row for each member of `items`. "%s" alone is that member's key. */
static void add_table(cJSON *tables, const char *title, const char *note, const cJSON *items,
                      const struct column *columns)
{
    const cJSON *item;

    if (!cJSON_GetArraySize(items))
        return;
    cJSON *table = json_make("{'title':%s,'note':%s}", title, note), *row = cJSON_CreateArray();
    cJSON_AddItemToArray(tables, table);
    json_append(table, "rows", row);
    for (const struct column *column = columns; column->heading; column++)
        add_text(row, "%s", column->heading);
    cJSON_ArrayForEach (item, items) {
        json_append(table, "rows", row = cJSON_CreateArray());
        for (const struct column *column = columns; column->heading; column++)
            add_cell(row, item, column->path);
    }
}

static void add_run_tables(cJSON *tables, const cJSON *analysis)
{
    add_table(tables, "Requests",
              "Milliseconds from launch to the checked result. CPU is the mean over every process, "
              "servers included.",
              json_get(analysis, "arms"),
              (struct column[]){{"arm", "%s"},
                                {"n", "ms.n"},
                                {"median (95% interval)", "%ims"},
                                {"mean", "ms.mean"},
                                {"p90", "ms.p90"},
                                {"p99", "ms.p99"},
                                {"teardown", "teardown_ms.median"},
                                {"CPU", "cpu_ms.mean"},
                                {"private MiB", "private_mib.median"},
                                {0}});
}

static void add_load_tables(cJSON *tables, const cJSON *analysis)
{
    AUTO_JSON cJSON *steps = json_copy(json_get(analysis, "steps"));
    cJSON *step;

    cJSON_ArrayForEach (step, steps) {
        double rate = json_number(step, "rate", NAN);
        AUTO_FREE char *label = isnan(rate) ? xstrdup("burst") : xformat("%g/s", rate);
        json_set_string(step, "label", label);
    }
    add_table(tables, "Sessions",
              "Milliseconds, medians unless marked. A client's time runs from its arrival to the "
              "checked page, queueing included; service runs from admission through teardown.",
              steps,
              (struct column[]){{"arrivals", "%slabel"},
                                {"restores", "restores"},
                                {"sent", "sessions"},
                                {"served", "served"},
                                {"served/s", "per_second"},
                                {"client (95% interval)", "%iclient_ms"},
                                {"client p99", "client_ms.p99"},
                                {"queue", "queue_ms.median"},
                                {"service", "service_ms.median"},
                                {"CPU", "cpu_ms"},
                                {0}});
    add_table(tables, "Checkout", "Milliseconds from admission to a ready browser.", steps,
              (struct column[]){{"arrivals", "%slabel"},
                                {"restores", "restores"},
                                {"cold: n", "checkout_ms.cold.n"},
                                {"median", "%icheckout_ms.cold"},
                                {"p99", "checkout_ms.cold.p99"},
                                {"prepared: n", "checkout_ms.prepared.n"},
                                {"median", "%icheckout_ms.prepared"},
                                {"p99", "checkout_ms.prepared.p99"},
                                {0}});
}

static void add_memory_tables(cJSON *tables, const cJSON *analysis)
{
    add_table(tables, "Memory", "MiB. The slope is the cost of one more browser with a page open.",
              json_get(analysis, "sides"),
              (struct column[]){{"side", "%s"},
                                {"up to", "most"},
                                {"PSS: slope", "pss_mib.slope"},
                                {"intercept", "pss_mib.intercept"},
                                {"MemAvailable: slope", "available_mib.slope"},
                                {"intercept", "available_mib.intercept"},
                                {"processes each", "processes.slope"},
                                {0}});
    add_table(tables, "Where MemAvailable goes", "Slopes, in MiB for each browser.",
              json_get(analysis, "sides"),
              (struct column[]){{"side", "%s"},
                                {"anonymous PSS", "pss_anon_mib.slope"},
                                {"(of it, the guest's)", "guest_private_mib.slope"},
                                {"shared memory", "shmem_mib.slope"},
                                {"kernel", "kernel_mib.slope"},
                                {"unexplained", "unexplained_mib.slope"},
                                {0}});
}

static void add_set_tables(cJSON *tables, const cJSON *analysis)
{
    add_table(tables, "Independent runs", "Of each run's median, in milliseconds.",
              json_get(analysis, "spread"),
              (struct column[]){{"arm", "%sarm"},
                                {"vCPUs", "vcpus"},
                                {"runs", "n"},
                                {"median", "median_ms"},
                                {"least", "min_ms"},
                                {"most", "max_ms"},
                                {"variation %", "cv_percent"},
                                {"CPU", "cpu_ms"},
                                {0}});
}

cJSON *report_tables(const cJSON *analysis)
{
    cJSON *tables = cJSON_CreateArray();

    add_run_tables(tables, analysis);
    add_load_tables(tables, analysis);
    add_memory_tables(tables, analysis);
    add_set_tables(tables, analysis);
    return tables;
}

cJSON *report_warnings(const cJSON *analysis)
{
    cJSON *warnings = cJSON_CreateArray();

    if (json_true(analysis, "emulated"))
        add_text(warnings,
                 "UNDER EMULATION: the guest's CPU was software. These figures say little "
                 "about a host with KVM.");
    if (!json_true(analysis, "publishable"))
        add_text(warnings, "NOT PUBLISHABLE: not every gate was passed.");
    return warnings;
}

cJSON *report_facts(const cJSON *analysis)
{
    cJSON *facts = cJSON_CreateArray();
    const cJSON *golden = json_get(analysis, "golden");

    if (json_is(analysis, "kind", "set"))
        return facts;
    add_text(facts, "Host: %s, %d cores, %d MiB, Linux %s", json_string(analysis, "host.cpu", "?"),
             json_int(analysis, "host.cores", 0), json_int(analysis, "host.memory_mib", 0),
             json_string(analysis, "host.kernel", "?"));
    if (cJSON_IsObject(golden))
        add_text(facts, "Guest: %s %s (%s), %d vCPUs, %d MiB, Chromium %s",
                 json_string(golden, "vmm", "?"), json_string(golden, "vmm_version", "?"),
                 json_string(golden, "accel", "?"), json_int(golden, "options.vcpus", 0),
                 json_int(golden, "options.memory", 0),
                 json_string(golden, "chromium", "not recorded"));
    if (json_true(analysis, "corpus.replayed"))
        add_text(facts, "Pages: replayed from the %s corpus",
                 json_string(analysis, "corpus.name", "given"));
    if (json_get(analysis, "answers"))
        add_text(facts, "Answers: %d captured, %d not captured",
                 json_int(analysis, "answers.captured", 0),
                 json_int(analysis, "answers.not_captured", 0));
    add_text(facts, "Run: %s, source %s%s", json_string(analysis, "date", "?"),
             json_string(analysis, "source.revision", "not recorded"),
             json_string(analysis, "source.revision", NULL) && !json_true(analysis, "source.clean")
                 ? " with changes"
                 : "");
    return facts;
}
