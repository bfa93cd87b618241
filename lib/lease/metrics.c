#include "lease/metrics.h"

/* One account's samples of one metric. */
struct samples {
    struct buf *text;
    const char *metric, *owner;
};

/* `labels` end with a comma, unless there are none. The operator's samples have no owner. */
static void add(const struct samples *to, const char *suffix, const char *labels, double value)
{
    AUTO_FREE char *all =
        to->owner ? xformat("%sowner=\"%s\",", labels, to->owner) : xstrdup(labels);

    buf_printf(to->text, "fcvm_%s%s", to->metric, suffix);
    if (*all)
        buf_printf(to->text, "{%.*s}", (int)strlen(all) - 1, all);
    buf_printf(to->text, " %.15g\n", value);
}

static void add_labelled(const struct samples *to, const char *label, const char *word,
                         double value)
{
    AUTO_FREE char *labels = xformat("%s=\"%s\",", label, word);
    add(to, "", labels, value);
}

static void add_histogram(const struct samples *to, const char *labels, const double *bounds,
                          const struct histogram *histogram)
{
    for (size_t i = 0; i <= HISTOGRAM_BUCKETS; i++) {
        bool last = i == HISTOGRAM_BUCKETS;
        AUTO_FREE char *bucket =
            last ? xformat("%sle=\"+Inf\",", labels) : xformat("%sle=\"%g\",", labels, bounds[i]);
        add(to, "_bucket", bucket, last ? histogram->count : histogram->within[i]);
    }
    add(to, "_sum", labels, histogram->seconds);
    add(to, "_count", labels, histogram->count);
}

static void add_leases(const struct samples *to, const struct figures *figures)
{
    static const char *const states[LEASE_STATES] = {"queued", "starting", "live", "ending"};

    for (size_t i = 0; i < LEASE_STATES; i++)
        add_labelled(to, "state", states[i], (double)figures->leases[i]);
}

static void add_failed(const struct samples *to, const struct figures *figures)
{
    add(to, "", "", figures->failed);
}

static void add_refused(const struct samples *to, const struct figures *figures)
{
    add(to, "", "", figures->refused);
}

static void add_ended(const struct samples *to, const struct figures *figures)
{
    for (enum ending each = 0; each < ENDINGS; each++)
        add_labelled(to, "reason", ending_name(each), figures->ended[each]);
}

static void add_requests(const struct samples *to, const struct figures *figures)
{
    add(to, "", "", (double)figures->requests);
}

static char *labels_of(enum route route, enum outcome outcome)
{
    return xformat("route=\"%s\",outcome=\"%s\",", route_name(route), outcome_name(outcome));
}

/* Most names use few routes, so theirs are left out until they are used. */
static void add_answered(const struct samples *to, const struct figures *figures)
{
    for (enum route route = 0; route < ROUTES; route++) {
        for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
            AUTO_FREE char *labels = labels_of(route, outcome);
            if (!to->owner || figures->answered[route][outcome] > 0)
                add(to, "", labels, figures->answered[route][outcome]);
        }
    }
}

static void add_captures(const struct samples *to, const struct figures *figures)
{
    for (enum route route = 0; route < ROUTES; route++) {
        for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
            AUTO_FREE char *labels = labels_of(route, outcome);
            if (figures->captures[route][outcome].count > 0)
                add_histogram(to, labels, capture_bounds, &figures->captures[route][outcome]);
        }
    }
}

static void add_checkouts(const struct samples *to, const struct figures *figures)
{
    add_histogram(to, "start=\"cold\",", checkout_bounds, &figures->cold);
    add_histogram(to, "start=\"prepared\",", checkout_bounds, &figures->prepared);
}

static const struct metric {
    const char *name, *type, *help;
    void (*add)(const struct samples *to, const struct figures *figures);
} metrics[] = {
    {"leases", "gauge", "Leases now, by state.", add_leases},
    {"leases_failed_total", "counter", "Leases that got no clone.", add_failed},
    {"leases_refused_total", "counter", "Requests answered with 429.", add_refused},
    {"leases_ended_total", "counter", "Leases that had a clone and have ended, by reason.",
     add_ended},
    {"http_requests", "gauge", "Captures, commands and copies that are under way.", add_requests},
    {"http_requests_total", "counter", "Those that have ended, by route and outcome.",
     add_answered},
    {"capture_seconds", "histogram", "From a capture's request to its answer, queueing included.",
     add_captures},
    {"checkout_seconds", "histogram", "From a request to its clone, queueing included.",
     add_checkouts}};

static void declare(struct buf *text, const char *name, const char *type, const char *help)
{
    buf_printf(text, "# HELP fcvm_%s %s\n# TYPE fcvm_%s %s\n", name, help, name, type);
}

char *metrics_print(const struct lease_server *server, const struct account *caller)
{
    struct buf text = {0};

    declare(&text, "leases_limit", "gauge", "Leases allowed at once, not counting the queue.");
    buf_printf(&text, "fcvm_leases_limit %zu\n", server->table.most_leases);
    for (const struct metric *metric = metrics; metric < metrics + COUNT(metrics); metric++) {
        declare(&text, metric->name, metric->type, metric->help);
        for (const struct account *each = &server->access.accounts.first; each; each = each->next)
            if (account_sees(caller, each))
                metric->add(&(struct samples){&text, metric->name, each->grant.name},
                            &each->figures);
    }
    return buf_take(&text);
}
