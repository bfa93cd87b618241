/* fc-reqbench load: sessions arrive by the clock, whether or not earlier ones have ended. */
#include "commands.h"

#include "base/limits.h"
#include "base/thread.h"
#include "base/wait.h"
#include "bench/load_proxy.h"
#include "bench/load_session.h"
#include "bench/recorder.h"
#include "measure.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

enum { SESSIONS = 200, LEASES = 4, END_SECONDS = 30, GLANCE_MS = 500 };

static const struct option_spec options[] = {
    {"sessions", 'n', OPTION_INTEGER, "N", "sessions at each rate (default 200)", 1, 1e6},
    {"rate", 0, OPTION_TEXT, "R,...", "arrivals a second (default 1)"},
    {"burst", 0, OPTION_INTEGER, "N", "also N sessions at once, for each of --restores", 1, 4096},
    {"leases", 0, OPTION_INTEGER, "N", "the cap on live leases (default 4)", 1, 4096},
    {"restores", 0, OPTION_TEXT, "N,...",
     "restores at once; rates use the first (default: --leases)"},
    {"prepared", 0, OPTION_INTEGER, "N", "clones kept restored ahead (default 0)", 0, 1024},
    {"queue", 0, OPTION_INTEGER, "N", "sessions that may wait (default 4096)", 0, 4096},
    {0}};

static const struct option_spec each_rate = {"rate", 0, OPTION_NUMBER, .least = 0.001, .most = 1e5};
static const struct option_spec each_restores = {"restores", 0, OPTION_INTEGER, .least = 1,
                                                 .most = 4096};

struct load {
    struct environment env;
    struct load_server server;
    cJSON *limits;
    int step;
    bool warming;

    pthread_mutex_t lock; /* over what follows */
    struct progress progress;
    size_t running;
    bool unrecorded;
    int ended; /* an eventfd */
};

struct arrival {
    struct load *load;
    double due;
};

static void *attend(void *argument)
{
    AUTO_FREE struct arrival *arrival = argument;
    struct load *load = arrival->load;
    AUTO_JSON cJSON *line = load_session(&load->server, arrival->due);

    json_set_number(line, "step", load->step);
    if (load->warming)
        json_set(line, "warmup", cJSON_CreateTrue());
    pthread_mutex_lock(&load->lock);
    if (!pipeline_stopped()) {
        progress_count(&load->progress, line, "a session");
        load->unrecorded |= recorder_add(&load->env, "session", TAKE(line)) < 0;
    }
    load->running--;
    eventfd_write(load->ended, 1);
    pthread_mutex_unlock(&load->lock);
    return NULL;
}

static int launch(struct load *load, double due)
{
    struct arrival *arrival = xalloc(sizeof *arrival);

    *arrival = (struct arrival){load, due};
    pthread_mutex_lock(&load->lock);
    int result = thread_detach(attend, arrival);
    load->running += result == 0;
    pthread_mutex_unlock(&load->lock);
    if (result < 0)
        free(arrival);
    return result;
}

/* Waits until `time`, or less if a session ends, and returns how many are running. */
static size_t watch(struct load *load, double time)
{
    eventfd_t ignored;

    if (wait_fd(load->ended, POLLIN, MIN(time, now_ms() + GLANCE_MS)) == 0)
        eventfd_read(load->ended, &ignored);
    pthread_mutex_lock(&load->lock);
    size_t running = load->running;
    AUTO_FREE char *doing = xformat("step %d, %zu in flight", load->step + 1, running);
    progress_show(&load->progress, doing);
    pthread_mutex_unlock(&load->lock);
    return running;
}

/* A rate of INFINITY is a burst. */
static int drive(struct load *load, int sessions, double rate)
{
    double began = now_ms();
    int result = 0;

    for (int sent = 0; result == 0 && sent < sessions && !pipeline_stopped();) {
        double due = began + sent * 1e3 / rate;
        if (now_ms() < due)
            watch(load, due);
        else if ((result = launch(load, due)) == 0)
            sent++;
    }
    struct error cause = error_save();
    for (size_t running = watch(load, 0); running; running = watch(load, NO_DEADLINE))
        if (pipeline_stopped())
            child_kill(&load->server.process.stage[0]); /* which frees those in its queue */
    if (result < 0)
        return error_restore(&cause);
    return load->unrecorded ? fail(ERROR_SYSTEM, "cannot add to the record") : measure_go_on();
}

static int measure_step(struct load *load, int sessions, double rate)
{
    load->warming = true;
    if (load_server_start(&load->server, &load->env, load->limits) < 0 ||
        load_server_fill(&load->server, load->limits) < 0 || drive(load, 1, INFINITY) < 0 ||
        load_server_fill(&load->server, load->limits) < 0)
        return -1;
    load->warming = false;
    double cpu = process_tree_cpu_ms(), began = now_ms();
    if (drive(load, sessions, rate) < 0)
        return -1;

    /* The last arrival's own interval counts, or a server that keeps up would beat the rate. */
    double ms = MAX(now_ms() - began, sessions * 1e3 / rate);
    return recorder_add(
        &load->env, "step",
        json_make("{'step':%d,'rate':%f,'restores':%j,'sessions':%d,'ms':%f,'cpu_ms':%f}",
                  load->step++, rate, json_get(load->limits, "restores"), sessions, stats_round(ms),
                  stats_round(process_tree_cpu_ms() - cpu)));
}

/* Each step has a server of its own, so that none inherits another's backlog. */
static int step(struct load *load, int sessions, double rate, double restores)
{
    json_set_number(load->limits, "restores", restores);
    if (measure_step(load, sessions, rate) < 0)
        return -1;
    load_server_stop(&load->server);
    process_tree_end(NULL, SIGTERM, deadline_in(END_SECONDS));
    return 0;
}

static int perform(struct load *load, const cJSON *given)
{
    int sessions = json_int(given, "sessions", SESSIONS), burst = json_int(given, "burst", 0);
    int leases = json_int(given, "leases", LEASES), port = -1;
    AUTO_FREE char *all_at_once = xformat("%d", leases);
    AUTO_SAMPLE struct sample rates = {0};
    AUTO_SAMPLE struct sample restores = {0};

    if (measure_list(given, &each_rate, "1", &rates) < 0 ||
        measure_list(given, &each_restores, all_at_once, &restores) < 0)
        return -1;
    if (restores.count > 1 && !burst)
        return fail(ERROR_USAGE, "a sweep of --restores needs --burst");
    load->limits =
        json_make("{'sessions':%d,'leases':%d,'queue':%d,'prepared':%d}", sessions, leases,
                  json_int(given, "queue", 4096), json_int(given, "prepared", 0));
    if (environment_open(&load->env, given, NULL, true) < 0 || (port = load_proxy_start()) < 0 ||
        recorder_begin(&load->env, "load", json_copy(load->limits),
                       leases + json_int(given, "prepared", 0)) < 0)
        return -1;
    AUTO_FREE char *proxy = xformat("http://127.0.0.1:%d", port);
    json_set_string(load->limits, "proxy", proxy);
    load->progress.total =
        rates.count * (size_t)(sessions + 1) + (burst ? restores.count * (size_t)(burst + 1) : 0);
    for (size_t i = 0; i < rates.count; i++)
        if (step(load, sessions, rates.value[i], restores.value[0]) < 0)
            return -1;
    for (size_t i = 0; burst && i < restores.count; i++)
        if (step(load, burst, INFINITY, restores.value[i]) < 0)
            return -1;
    return recorder_end(&load->env) < 0 ? -1 : load->progress.failed ? STATUS_FAILED : STATUS_OK;
}

static int measure(const cJSON *given, const struct strings *operands)
{
    struct load load = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .ended = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

    (void)operands;
    limits_raise();
    int status = perform(&load, given);
    load_server_stop(&load.server);
    cJSON_Delete(load.limits);
    close_fd(&load.ended);
    environment_close(&load.env);
    return status;
}

static int start(const cJSON *given, const struct strings *operands)
{
    return measure_guarded(measure, given, operands);
}

const struct command command_load = {
    "load",
    "[OPTION...] -o DIR",
    "Measures leases at fixed arrival rates, and in bursts.",
    "  fc-reqbench load -o out --rate 5,10,20 --leases 16 --prepared 4\n"
    "  fc-reqbench load -o out --leases 32 --burst 64 --restores 8,2,32\n",
    {options, environment_options},
    0,
    0,
    start};
