#include "lease/metrics.h"

static void declare(struct buf *text, const char *name, const char *type, const char *help)
{
    buf_printf(text, "# HELP fcvm_%s %s\n# TYPE fcvm_%s %s\n", name, help, name, type);
}

static void add_checkouts(struct buf *text, const char *start, const struct checkouts *kind)
{
    static const double bounds[CHECKOUT_BUCKETS] = CHECKOUT_BOUNDS;

    for (size_t i = 0; i < CHECKOUT_BUCKETS; i++)
        buf_printf(text, "fcvm_checkout_seconds_bucket{start=\"%s\",le=\"%g\"} %.0f\n", start,
                   bounds[i], kind->within[i]);
    buf_printf(text, "fcvm_checkout_seconds_bucket{start=\"%s\",le=\"+Inf\"} %.0f\n", start,
               kind->count);
    buf_printf(text, "fcvm_checkout_seconds_sum{start=\"%s\"} %f\n", start, kind->seconds);
    buf_printf(text, "fcvm_checkout_seconds_count{start=\"%s\"} %.0f\n", start, kind->count);
}

static void add_requests(struct buf *text, const struct http_workers *http_workers)
{
    static const char *const outcomes[OUTCOMES] = {"ok", "failed", "refused", "abandoned"};

    declare(text, "http_requests", "gauge", "Captures, commands and copies that are under way.");
    buf_printf(text, "fcvm_http_requests %zu\n", http_workers->count);
    declare(text, "http_requests_total", "counter", "Those that have ended, by route and outcome.");
    for (enum route route = 0; route < ROUTES; route++)
        for (size_t i = 0; i < OUTCOMES; i++)
            buf_printf(text, "fcvm_http_requests_total{route=\"%s\",outcome=\"%s\"} %.0f\n",
                       route_name(route), outcomes[i], http_workers->ended[route][i]);
}

char *metrics_print(const struct lease_server *server)
{
    const struct lease_table *table = &server->table;
    static const char *const states[LEASE_STATES] = {"queued", "starting", "live", "ending"};
    struct buf text = {0};

    declare(&text, "leases", "gauge", "Leases now, by state.");
    for (size_t i = 0; i < LEASE_STATES; i++)
        buf_printf(&text, "fcvm_leases{state=\"%s\"} %zu\n", states[i], table->count[i]);
    declare(&text, "leases_limit", "gauge", "Leases allowed at once, not counting the queue.");
    buf_printf(&text, "fcvm_leases_limit %zu\n", table->most_leases);
    declare(&text, "leases_failed_total", "counter", "Leases that got no clone.");
    buf_printf(&text, "fcvm_leases_failed_total %.0f\n", table->failed);
    declare(&text, "leases_refused_total", "counter", "Requests answered with 429.");
    buf_printf(&text, "fcvm_leases_refused_total %.0f\n", table->refused);
    declare(&text, "leases_ended_total", "counter",
            "Leases that had a clone and have ended, by reason.");
    for (enum ending each = 0; each < ENDINGS; each++)
        buf_printf(&text, "fcvm_leases_ended_total{reason=\"%s\"} %.0f\n", ending_name(each),
                   table->ended[each]);
    add_requests(&text, &server->http_workers);
    declare(&text, "checkout_seconds", "histogram",
            "From a request to its clone, queueing included.");
    add_checkouts(&text, "cold", &table->on_demand);
    add_checkouts(&text, "prepared", &table->prepared);
    return buf_take(&text);
}
