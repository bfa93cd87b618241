#include "cli/batch.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "base/wait.h"

#include <search.h>

enum { READ_AHEAD = 10000 };

struct host {
    char *name;
    size_t busy;
    double next_start;
};

struct waiting {
    cJSON *request;
    struct host *host; /* NULL if nothing holds it back */
    struct waiting *next;
};

const struct option_spec batch_options[] = {
    {"skip-done", 0, OPTION_TEXT, "RESULTS", "leave out requests that succeeded in this file"},
    {"per-host", 0, OPTION_INTEGER, "N", "work on at most N requests to one host at once", 1, 1e6},
    {"host-delay", 0, OPTION_DURATION, "TIME", "start requests to one host this far apart", 0,
     86400},
    {0}};

int batch_open(struct batch *batch, const cJSON *options, bool paces)
{
    const char *results = json_string(options, "skip_done", NULL);

    *batch = (struct batch){.per_host = (size_t)json_int(options, "per_host", 0),
                            .delay_ms = json_number(options, "host_delay", 0) * 1e3,
                            .paces = paces,
                            .last = &batch->first};
    return results ? skip_done_load(&batch->done, results) : 0;
}

static bool is_polite(const struct batch *batch)
{
    return batch->per_host || batch->delay_ms > 0 || batch->crawls;
}

bool batch_has_room(const struct batch *batch)
{
    return batch->count < (is_polite(batch) ? READ_AHEAD : 1);
}

static int compare(const void *left, const void *right)
{
    return strcmp(((const struct host *)left)->name, ((const struct host *)right)->name);
}

static void free_host(void *host)
{
    free(((struct host *)host)->name);
    free(host);
}

static struct host *host_of(struct batch *batch, const cJSON *request)
{
    AUTO_FREE char *name = is_polite(batch) && !json_get(request, "error")
                               ? url_host(json_string(request, "url", ""))
                               : NULL;

    if (!name)
        return NULL;
    struct host *host = xalloc(sizeof *host);
    host->name = xstrndup(name, strlen(name) - ends_with(name, "."));
    struct host **held = tsearch(host, &batch->hosts, compare);
    if (!held)
        abort();
    if (*held != host)
        free_host(host);
    return *held;
}

void batch_add(struct batch *batch, cJSON *request)
{
    struct waiting *waiting = xalloc(sizeof *waiting);
    double not_before = json_number(request, "crawl.not_before", 0);

    batch->crawls |= batch->paces && (not_before > 0 || json_number(request, "crawl.delay", 0) > 0);
    *waiting = (struct waiting){request, host_of(batch, request)};
    batch_slow(waiting->host, not_before - clock_ms(CLOCK_REALTIME) / 1e3);
    *batch->last = waiting;
    batch->last = &waiting->next;
    batch->count++;
}

void batch_put_back(struct batch *batch, cJSON *request)
{
    struct waiting *waiting = xalloc(sizeof *waiting);

    *waiting = (struct waiting){request, host_of(batch, request), batch->first};
    if (!batch->first)
        batch->last = &waiting->next;
    batch->first = waiting;
    batch->count++;
}

static cJSON *take_out(struct batch *batch, struct waiting **link)
{
    AUTO_FREE struct waiting *waiting = *link;

    *link = waiting->next;
    if (!*link)
        batch->last = link;
    batch->count--;
    return waiting->request;
}

cJSON *batch_next(struct batch *batch, struct host **host, double *wake)
{
    double now = now_ms();

    for (struct waiting **link = &batch->first; *link; link = &(*link)->next) {
        struct host *its = (*link)->host;
        if (its && batch->per_host && its->busy >= batch->per_host)
            continue;
        if (its && its->next_start > now) {
            *wake = MIN(*wake, its->next_start);
            continue;
        }
        if (its) {
            its->busy++;
            its->next_start =
                now + MAX(batch->delay_ms, json_number((*link)->request, "crawl.delay", 0) * 1e3);
        }
        *host = its;
        return take_out(batch, link);
    }
    return NULL;
}

void batch_leave(struct host *host)
{
    if (host)
        host->busy--;
}

void batch_slow(struct host *host, double seconds)
{
    if (host)
        host->next_start = MAX(host->next_start, deadline_in(seconds));
}

void batch_close(struct batch *batch)
{
    while (batch->first)
        cJSON_Delete(take_out(batch, &batch->first));
    tdestroy(TAKE(batch->hosts), free_host);
    skip_done_free(&batch->done);
}
