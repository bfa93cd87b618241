#include "bench/analysis.h"

#include "bench/gates.h"
#include "bench/record.h"

#include <math.h>

/* The bootstrap's. It is not the run's own seed, which only orders the requests. */
enum { SEED = 1 };

static bool is_measured(const cJSON *line, const cJSON *like)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, like)
        if (!cJSON_Compare(member, json_get(line, member->string), true))
            return false;
    return !json_true(line, "warmup") && !json_get(line, "error");
}

struct sample analysis_sample(const cJSON *lines, const cJSON *like, const char *path)
{
    struct sample sample = {0};
    const cJSON *line;

    cJSON_ArrayForEach (line, lines)
        if (is_measured(line, like))
            sample_add(&sample, json_number(line, path, NAN));
    return sample;
}

static void summarize(cJSON *into, const char *key, const cJSON *lines, const cJSON *like,
                      const char *path)
{
    AUTO_SAMPLE struct sample sample = analysis_sample(lines, like, path);

    if (sample.count)
        json_set(into, key, stats_summary(&sample, SEED));
}

static double sum(const cJSON *lines, const cJSON *like, const char *path)
{
    AUTO_SAMPLE struct sample sample = analysis_sample(lines, like, path);
    return sample.count ? stats_mean(&sample) * (double)sample.count : 0;
}

static cJSON *count_failures(const cJSON *lines)
{
    AUTO_JSON cJSON *codes = cJSON_CreateObject();
    size_t attempts = 0, failed = 0;
    const cJSON *line;

    cJSON_ArrayForEach (line, lines) {
        const char *code = json_string(line, "error.code", "unknown");
        attempts++;
        if (!json_get(line, "error"))
            continue;
        failed++;
        json_set_number(codes, code, json_number(codes, code, 0) + 1);
    }
    struct interval rate = stats_proportion_interval(failed, attempts);
    return json_make("{'attempts':%d,'failed':%d,'low_percent':%f,'high_percent':%f,'codes':%j}",
                     (int)attempts, (int)failed, stats_round(rate.low * 100),
                     stats_round(rate.high * 100), codes);
}

static void add_stages(cJSON *arm, const cJSON *lines, const cJSON *like)
{
    cJSON *stages = json_object(arm, "stages");
    const cJSON *line, *stage;

    cJSON_ArrayForEach (line, lines) {
        if (!is_measured(line, like) || !cJSON_IsObject(json_get(line, "stages")))
            continue;
        cJSON_ArrayForEach (stage, json_get(line, "stages")) {
            AUTO_FREE char *path = xformat("stages.%s", stage->string);
            if (!json_get(stages, stage->string))
                summarize(stages, stage->string, lines, like, path);
        }
    }
}

static cJSON *describe_arm(const cJSON *record, const char *name)
{
    static const char *const figures[][2] = {{"ms", "ms"},
                                             {"teardown_ms", "teardown_ms"},
                                             {"cpu_ms", "cpu.ms"},
                                             {"servers_cpu_ms", "cpu.servers_ms"},
                                             {"private_mib", "usage.private_mib"},
                                             {"faults", "usage.faults"}};
    const cJSON *lines = json_get(record, "attempt"), *site;
    AUTO_JSON cJSON *like = json_make("{'arm':%s}", name);
    cJSON *arm = cJSON_CreateObject();
    int number = 0;

    for (size_t i = 0; i < COUNT(figures); i++)
        summarize(arm, figures[i][0], lines, like, figures[i][1]);
    add_stages(arm, lines, like);
    cJSON_ArrayForEach (site, json_get(record, "begin.sites")) {
        cJSON *row = json_make("{'site':%j}", site);
        json_set_number(like, "site", number++);
        summarize(row, "ms", lines, like, "ms");
        summarize(row, "cpu_ms", lines, like, "cpu.ms");
        summarize(row, "private_mib", lines, like, "usage.private_mib");
        json_append(arm, "sites", row);
    }
    return arm;
}

static cJSON *describe_drift(const cJSON *lines)
{
    AUTO_JSON cJSON *like = json_make("{'arm':'no-render'}");
    AUTO_SAMPLE struct sample all = analysis_sample(lines, like, "ms");

    if (!all.count)
        return cJSON_CreateNull();
    struct sample first = {all.value, all.count / 2};
    struct sample second = {all.value + first.count, all.count - first.count};
    struct interval shift = stats_shift_interval(&first, &second, SEED);
    return json_make("{'shift_ms':%f,'low':%f,'high':%f}",
                     stats_round(stats_quantile(&second, 0.5) - stats_quantile(&first, 0.5)),
                     stats_round(shift.low), stats_round(shift.high));
}

static void describe_run(cJSON *analysis, const cJSON *record)
{
    const cJSON *lines = json_get(record, "attempt"), *arm;
    const cJSON *answers = cJSON_GetArrayItem(json_get(record, "answers"), 0);
    cJSON *arms = json_object(analysis, "arms");

    cJSON_ArrayForEach (arm, json_get(record, "begin.settings.arms"))
        if (arm->string)
            json_set(arms, arm->string, describe_arm(record, arm->string));
    json_set(analysis, "drift", describe_drift(lines));
    json_set_number(json_object(analysis, "load"), "other_cores",
                    stats_round(sum(lines, NULL, "cpu.others_ms") /
                                (sum(lines, NULL, "ms") + sum(lines, NULL, "teardown_ms"))));
    if (answers)
        json_set(analysis, "answers",
                 json_make("{'captured':%j,'not_captured':%j}", json_get(answers, "captured"),
                           json_get(answers, "not_captured")));
}

static cJSON *describe_step(const cJSON *lines, const cJSON *given)
{
    static const char *const times[] = {"client_ms", "service_ms", "queue_ms", "lag_ms"};
    static const char *const starts[] = {"cold", "prepared"};
    AUTO_JSON cJSON *like = json_make("{'step':%j}", json_get(given, "step"));
    AUTO_SAMPLE struct sample served = analysis_sample(lines, like, "client_ms");
    double count = (double)served.count;
    cJSON *step =
        json_make("{'rate':%j,'restores':%j,'sessions':%j,'served':%f,'per_second':%f,'cpu_ms':%f}",
                  json_get(given, "rate"), json_get(given, "restores"), json_get(given, "sessions"),
                  count, round(count * 1e6 / json_number(given, "ms", NAN)) / 1e3,
                  stats_round(json_number(given, "cpu_ms", NAN) / count));

    for (size_t i = 0; i < COUNT(times); i++)
        summarize(step, times[i], lines, like, times[i]);
    for (size_t i = 0; i < COUNT(starts); i++) {
        json_set_string(like, "start", starts[i]);
        summarize(json_object(step, "checkout_ms"), starts[i], lines, like, "checkout_ms");
    }
    return step;
}

static void describe_load(cJSON *analysis, const cJSON *record)
{
    const cJSON *lines = json_get(record, "session"), *step;
    AUTO_SAMPLE struct sample served = analysis_sample(lines, NULL, "client_ms");

    json_set_number(analysis, "measured", (double)served.count);
    json_set(analysis, "steps", cJSON_CreateArray());
    cJSON_ArrayForEach (step, json_get(record, "step"))
        json_append(analysis, "steps", describe_step(lines, step));
}

static void describe_memory(cJSON *analysis, const cJSON *record)
{
    static const char *const sides[] = {"clones", "host"};
    static const char *const figures[] = {"pss_mib",      "available_mib",   "pss_anon_mib",
                                          "pss_file_mib", "shmem_mib",       "kernel_mib",
                                          "processes",    "unexplained_mib", "guest_private_mib"};
    const cJSON *lines = json_get(record, "point");

    for (size_t s = 0; s < COUNT(sides); s++) {
        AUTO_JSON cJSON *like = json_make("{'side':%s}", sides[s]);
        AUTO_SAMPLE struct sample counts = analysis_sample(lines, like, "n");
        if (!counts.count)
            continue;
        cJSON *side = json_make("{'points':%d,'most':%f,'unread':%f}", (int)counts.count,
                                stats_quantile(&counts, 1), sum(lines, like, "unread"));
        for (size_t i = 0; i < COUNT(figures); i++) {
            AUTO_SAMPLE struct sample values = analysis_sample(lines, like, figures[i]);
            struct line_fit fit = stats_fit(&counts, &values);
            json_set(side, figures[i],
                     json_make("{'slope':%f,'intercept':%f,'r2':%f}", stats_round(fit.slope),
                               stats_round(fit.intercept), round(fit.r2 * 1e4) / 1e4));
        }
        json_set(json_object(analysis, "sides"), sides[s], side);
    }
}

static cJSON *describe_host_load(const cJSON *record, const cJSON *lines)
{
    AUTO_SAMPLE struct sample loads = {0};
    const cJSON *line;

    cJSON_ArrayForEach (line, lines)
        sample_add(&loads, json_number(line, "load", NAN));
    return json_make("{'start':%j,'samples':%d,'median':%f,'max':%f}",
                     json_get(record, "begin.load"), (int)loads.count,
                     stats_round(stats_quantile(&loads, 0.5)), stats_quantile(&loads, 1));
}

cJSON *analysis_make(const cJSON *record)
{
    static const struct {
        const char *name, *lines;
        void (*describe)(cJSON *analysis, const cJSON *record);
    } kinds[] = {{"run", "attempt", describe_run},
                 {"load", "session", describe_load},
                 {"memory", "point", describe_memory}};
    static const char *const facts[] = {"date", "source", "host", "golden", "corpus", "settings"};
    const cJSON *begin = json_get(record, "begin");

    for (size_t k = 0; k < COUNT(kinds); k++) {
        if (!json_is(begin, "kind", kinds[k].name))
            continue;
        const cJSON *lines = json_get(record, kinds[k].lines);
        cJSON *analysis =
            json_make("{'v':%d,'kind':%s,'publishable':false,'reasons':[],'emulated':%b}",
                      ANALYSIS_VERSION, kinds[k].name, json_is(begin, "golden.accel", "tcg"));
        for (size_t i = 0; i < COUNT(facts); i++)
            json_set(analysis, facts[i], json_make("%j", json_get(begin, facts[i])));
        json_set(analysis, "seconds", json_make("%j", json_get(record, "end.at_s")));
        json_set(analysis, "failures", count_failures(lines));
        json_set(analysis, "load", describe_host_load(record, lines));
        kinds[k].describe(analysis, record);
        gates_judge(analysis, record);
        return analysis;
    }
    error_set(ERROR_INPUT, "the record is not of the kind run, load or memory");
    return NULL;
}
