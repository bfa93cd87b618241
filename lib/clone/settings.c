#include "clone/settings.h"

#include "base/service.h"

#include <math.h>

#define INTO(member) FIELD(struct clone_settings, member)
#define USAGE_HELP "have fc-cdp-shot report CPU, private memory and faults"

enum { LEASE_TTL_SECONDS = 3600, LEASE_IDLE_SECONDS = 300, NOT_GIVEN = -1 };

const struct option_spec clone_options[] = {
    {"prepared", 0, OPTION_INTEGER, "N", "keep N clones restored ahead, and paused", 0, 1024,
     INTO(prepared)},
    {"linger", 0, OPTION_DURATION, "TIME", "keep what is prepared this long after its last use", 0,
     1e7, INTO(linger)},
    {"limit-cpus", 0, OPTION_NUMBER, "N", "CPUs a clone may use (default: its vCPUs and a half)",
     0.01, 1024, INTO(limits.cpus)},
    {"limit-memory", 0, OPTION_SIZE, "SIZE",
     "host memory a clone may use (default: all it could need)", 1, 1e7, INTO(limits.memory_mib)},
    {0}};

const struct option_spec clone_filter_options[] = {
    {"keep", 0, OPTION_FLAG, NULL, "keep each clone until `fc-clone rm` or --ttl",
     INTO(terms.keep)},
    {"keep-failed", 0, OPTION_FLAG, NULL, "keep the clones whose request failed",
     INTO(terms.keep_failed)},
    {"ttl", 0, OPTION_DURATION, "TIME", "end each clone this long after its line", 0.001, 1e9,
     INTO(terms.ttl)},
    {"usage", 0, OPTION_FLAG, NULL, USAGE_HELP, INTO(terms.usage)},
    {"cold-boot", 0, OPTION_FLAG, NULL, "boot instead of restoring: a baseline for benchmarks",
     INTO(boot)},
    {"fill", 0, OPTION_FLAG, NULL, "take no clone; pass each line on once --prepared are waiting",
     INTO(fill)},
    {0}};

const struct option_spec clone_lease_options[] = {
    {"ttl", 0, OPTION_DURATION, "TIME", "the longest lease (default 1h)", 0.001, 1e9,
     INTO(terms.ttl)},
    {"idle", 0, OPTION_DURATION, "TIME", "end a lease whose client is silent (default 5m)", 0.001,
     1e9, INTO(terms.idle)},
    {"share", 0, OPTION_TEXT, "DIR", "where clients on this host may download to and upload from",
     INTO(terms.share)},
    {"usage", 0, OPTION_FLAG, NULL, USAGE_HELP, INTO(terms.usage)},
    {0}};

struct clone_settings clone_settings_read(const cJSON *given, bool leased)
{
    struct clone_settings settings = {.terms = {.leased = leased,
                                                .ttl = leased ? LEASE_TTL_SECONDS : INFINITY,
                                                .idle = leased ? LEASE_IDLE_SECONDS : INFINITY},
                                      .prepared = NOT_GIVEN,
                                      .linger = NOT_GIVEN};

    options_read(clone_options, given, &settings);
    options_read(leased ? clone_lease_options : clone_filter_options, given, &settings);
    if (settings.prepared == NOT_GIVEN)
        settings.prepared = settings.linger != NOT_GIVEN; /* --linger alone asks for one */
    if (settings.linger == NOT_GIVEN)
        settings.linger = SERVICE_LINGER_SECONDS;
    return settings;
}
