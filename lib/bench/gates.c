#include "bench/gates.h"

#include "base/text.h"
#include "bench/environment.h"
#include "bench/stats.h"

#include <math.h>

enum { MEASURED_LEAST = 200, DRIFT_MS = 10, UNEXPLAINED_PERCENT = 15 };

/* Each says what it found, and returns whether that passes. */
typedef bool gate(const cJSON *analysis, const cJSON *record, struct buf *found);

static bool complete(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    (void)analysis;
    buf_add_text(found,
                 json_get(record, "end") ? "the run reached its end" : "the run was cut short");
    return json_get(record, "end");
}

static bool count(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    const cJSON *arm, *least = NULL;

    (void)record;
    cJSON_ArrayForEach (arm, json_get(analysis, "arms"))
        if (!least || json_int(arm, "ms.n", 0) < json_int(least, "ms.n", 0))
            least = arm;
    int measured = least ? json_int(least, "ms.n", 0) : json_int(analysis, "measured", 0);
    buf_printf(found, "%d measured requests%s%s; %d are needed", measured,
               least ? " in the smallest arm, " : "", least ? least->string : "", MEASURED_LEAST);
    return measured >= MEASURED_LEAST;
}

static bool failures(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    const cJSON *counts = json_get(analysis, "failures");

    (void)record;
    buf_printf(found, "%d of %d failed, warm-ups included (95%% interval %.2f to %.2f%%)",
               json_int(counts, "failed", 0), json_int(counts, "attempts", 0),
               json_number(counts, "low_percent", 0), json_number(counts, "high_percent", 100));
    return !json_int(counts, "failed", 1);
}

static bool quiet(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    double start = json_number(record, "begin.load", NAN);
    double most = json_number(analysis, "load.max", NAN);
    double limit = QUIET_LOAD + json_number(record, "begin.own_load", 0);

    buf_printf(found, "the 1-minute load was %.2f at the start (limit %.1f) and ", start,
               QUIET_LOAD);
    if (isnan(most))
        buf_add_text(found, "was not sampled later");
    else
        buf_printf(found, "at most %.2f later (limit %.1f, with the run's own)", most, limit);
    return start <= QUIET_LOAD && most <= limit;
}

static bool fingerprint(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    const cJSON *first = json_get(record, "begin.seal"), *last = json_get(record, "end.seal");
    const char *problem = json_string(first, "problem", json_string(last, "problem", NULL));
    const cJSON *part;

    (void)analysis;
    if (problem || !json_get(first, "programs") || !last) {
        buf_add_text(found, problem ? problem : "the start and the end cannot be compared");
        return false;
    }
    cJSON_ArrayForEach (part, first)
        if (!cJSON_Compare(part, json_get(last, part->string), true))
            buf_printf(found, "%s%s",
                       found->length ? ", " : "changed during the run: ", part->string);
    bool same = !found->length;
    if (same)
        buf_add_text(found, "the programs and the golden stayed the same, and belong together");
    return same;
}

static bool drift(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    double low = json_number(analysis, "drift.low", NAN);
    double high = json_number(analysis, "drift.high", NAN);

    (void)record;
    if (isnan(low))
        buf_add_text(found, "too few no-render requests to tell");
    else
        buf_printf(found,
                   "the no-render arm's halves differ by %.2f ms (95%% interval %.2f to %.2f; "
                   "limit %d either way)",
                   json_number(analysis, "drift.shift_ms", NAN), low, high, DRIFT_MS);
    return low >= -DRIFT_MS && high <= DRIFT_MS;
}

static bool dns_held(const cJSON *record, const char *when, struct buf *found)
{
    const cJSON *check, *host;

    cJSON_ArrayForEach (check, json_get(record, "dns")) {
        if (!json_is(check, "when", when) || json_get(check, "error"))
            continue;
        cJSON_ArrayForEach (host, json_get(check, "hosts")) {
            if (json_true(host, "resolved") && json_true(host, "logged"))
                continue;
            buf_printf(found, "%s the run, %s %s", when, json_string(host, "host", "a host"),
                       json_true(host, "resolved") ? "was not in the replay server's log"
                                                   : "did not resolve in a clone");
            return false;
        }
        return true;
    }
    buf_printf(found, "no clone checked the hosts %s the run", when);
    return false;
}

static bool dns(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    const cJSON *site;
    bool web = false;

    (void)analysis;
    cJSON_ArrayForEach (site, json_get(record, "begin.sites"))
        web |= cJSON_IsString(site) && (starts_with(site->valuestring, "http://") ||
                                        starts_with(site->valuestring, "https://"));
    if (!json_true(record, "begin.corpus.replayed")) {
        buf_add_text(found, web ? "the pages came from live servers, not from captures"
                                : "every page is local, and has no host");
        return !web;
    }
    if (!dns_held(record, "before", found) || !dns_held(record, "after", found))
        return false;
    buf_add_text(found, "before and after, a clone resolved each host through the replay server");
    return true;
}

static bool reconciled(const cJSON *analysis, const cJSON *record, struct buf *found)
{
    const cJSON *side;
    bool passed = cJSON_GetArraySize(json_get(analysis, "sides")) > 0;

    (void)record;
    cJSON_ArrayForEach (side, json_get(analysis, "sides")) {
        double percent = 100 * json_number(side, "unexplained_mib.slope", NAN) /
                         json_number(side, "available_mib.slope", NAN);
        passed &= fabs(percent) <= UNEXPLAINED_PERCENT && !json_int(side, "unread", 0);
        buf_printf(found, "%s %.1f%%%s, ", side->string, percent,
                   json_int(side, "unread", 0) ? " (some processes could not be read)" : "");
    }
    buf_printf(found, "of MemAvailable's slope is unexplained; the limit is %d%%",
               UNEXPLAINED_PERCENT);
    return passed;
}

void gates_judge(cJSON *analysis, const cJSON *record)
{
    static const struct {
        const char *name;
        gate *judge;
        const char *kinds;
    } gates[] = {{"complete", complete, "run load memory"},
                 {"count", count, "run load"},
                 {"failures", failures, "run load memory"},
                 {"quiet", quiet, "run load memory"},
                 {"seal", fingerprint, "run load memory"},
                 {"drift", drift, "run"},
                 {"dns", dns, "run"},
                 {"reconciled", reconciled, "memory"}};

    for (size_t i = 0; i < COUNT(gates); i++) {
        AUTO_BUF struct buf found = {0};
        if (!strstr(gates[i].kinds, json_string(analysis, "kind", "")))
            continue;
        bool passed = gates[i].judge(analysis, record, &found);
        AUTO_FREE char *reason = xformat("%s: %s", gates[i].name, buf_text(&found));
        json_set(json_object(analysis, "gates"), gates[i].name,
                 json_make("{'passed':%b,'found':%s}", passed, buf_text(&found)));
        if (!passed)
            json_append(analysis, "reasons", cJSON_CreateString(reason));
    }
    json_set(analysis, "publishable",
             cJSON_CreateBool(!cJSON_GetArraySize(json_get(analysis, "reasons"))));
}
