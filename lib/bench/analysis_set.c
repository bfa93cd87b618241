/* Several records: the spread between independent runs, for each rung of a ladder. */
#include "bench/analysis.h"
#include "bench/record.h"

#include <math.h>

static cJSON *analyze_folder(const char *folder, cJSON *records)
{
    AUTO_JSON cJSON *record = record_load(folder);
    cJSON *analysis = record ? analysis_make(record) : NULL;

    if (record && !analysis)
        error_prefix("%s", folder);
    if (analysis && records)
        cJSON_AddItemToArray(records, TAKE(record));
    return analysis;
}

static int find_records(const char *folder, struct strings *found)
{
    AUTO_STRINGS struct strings names = folder_names(AT_FDCWD, folder);
    size_t before = found->count;

    if (record_exists(folder)) {
        strings_add(found, xstrdup(folder));
        return 0;
    }
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xformat("%s/%s", folder, names.item[i]);
        if (record_exists(path))
            strings_add(found, TAKE(path));
    }
    return found->count > before
               ? 0
               : fail(ERROR_USAGE, "there is no " RECORD_FILE " in %s or in its folders", folder);
}

/* Runs are repeats of one another only on the same hardware, VMM, vCPUs and pages. */
static cJSON *row_for(cJSON *rows, const cJSON *run, const cJSON *arm)
{
    AUTO_JSON cJSON *key =
        json_make("{'host':%j,'vmm':%j,'accel':%j,'sites':[]}", json_get(run, "host"),
                  json_get(run, "golden.vmm"), json_get(run, "golden.accel"));
    const cJSON *site;
    cJSON *row;

    cJSON_ArrayForEach (site, json_get(arm, "sites"))
        json_append(key, "sites", json_make("%j", json_get(site, "site")));
    int vcpus = json_int(run, "golden.options.vcpus", 0);
    cJSON_ArrayForEach (row, rows)
        if (json_is(row, "arm", arm->string) && json_int(row, "vcpus", 0) == vcpus &&
            cJSON_Compare(key, json_get(row, "key"), true))
            return row;
    row = json_make("{'arm':%s,'vcpus':%d,'key':%j,'runs':[]}", arm->string, vcpus, key);
    cJSON_AddItemToArray(rows, row);
    return row;
}

static void add_spread(cJSON *row)
{
    AUTO_SAMPLE struct sample times = analysis_sample(json_get(row, "runs"), NULL, "ms");
    AUTO_SAMPLE struct sample costs = analysis_sample(json_get(row, "runs"), NULL, "cpu_ms");
    AUTO_JSON cJSON *figures = json_make(
        "{'n':%d,'median_ms':%f,'min_ms':%f,'max_ms':%f,'cv_percent':%f,'cpu_ms':%f}",
        (int)times.count, stats_round(stats_quantile(&times, 0.5)), stats_quantile(&times, 0),
        stats_quantile(&times, 1), stats_round(100 * stats_deviation(&times) / stats_mean(&times)),
        stats_round(stats_quantile(&costs, 0.5)));

    json_remove(row, "key");
    json_merge(row, figures);
}

static void add_run(cJSON *set, cJSON *run, const char *folder)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    const char *name = real ? strrchr(real, '/') + 1 : folder;
    const cJSON *each;

    json_set_string(run, "name", name);
    json_append(set, "runs", run);
    if (json_true(run, "emulated"))
        json_set(set, "emulated", cJSON_CreateTrue());
    cJSON_ArrayForEach (each, json_get(run, "reasons")) {
        AUTO_FREE char *reason = xformat("%s: %s", name, each->valuestring);
        json_append(set, "reasons", cJSON_CreateString(reason));
        json_set(set, "publishable", cJSON_CreateFalse());
    }
    cJSON_ArrayForEach (each, json_get(run, "arms"))
        json_append(row_for(json_get(set, "spread"), run, each), "runs",
                    json_make("{'name':%s,'ms':%j,'cpu_ms':%j}", name, json_get(each, "ms.median"),
                              json_get(each, "cpu_ms.median")));
}

cJSON *analysis_of_folders(const struct strings *folders, cJSON *records)
{
    AUTO_STRINGS struct strings found = {0};
    AUTO_JSON cJSON *set = json_make(
        "{'v':%d,'kind':'set','publishable':true,'reasons':[],'emulated':false,'spread':[]}",
        ANALYSIS_VERSION);
    cJSON *row;

    if (folders->count == 1 && record_exists(folders->item[0]))
        return analyze_folder(folders->item[0], records);
    for (size_t i = 0; i < folders->count; i++)
        if (find_records(folders->item[i], &found) < 0)
            return NULL;
    for (size_t i = 0; i < found.count; i++) {
        cJSON *run = analyze_folder(found.item[i], records);
        if (!run)
            return NULL;
        add_run(set, run, found.item[i]);
    }
    cJSON_ArrayForEach (row, json_get(set, "spread"))
        add_spread(row);
    return TAKE(set);
}
