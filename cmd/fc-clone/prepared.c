/* Both ends of a prepared clone's handover: the worker that takes it, and the keeper that waits. */
#include "worker.h"

#include "base/service.h"
#include "base/wait.h"
#include "clone/prepared_pool.h"
#include "descriptor/descriptor.h"

enum { ANSWER_SECONDS = 60, FILL_SECONDS = 3600, TAKER = SERVICE_LISTENER_FD };

/* What a taker sends. The job is in a file, since a request can be longer than a message. */
enum { JOB_FILE, JOB_CHANNEL, JOB_POOL, JOB_FDS };

const struct option_spec prepared_options[] = {
    {"prepared", 0, OPTION_INTEGER, "N", "keep N clones restored ahead, and paused", 0, 1024},
    {"linger", 0, OPTION_DURATION, "TIME", "keep what is prepared this long after its last use", 0,
     1e7},
    {0}};

bool prepared_are_wanted(const cJSON *options)
{
    return json_int(options, "prepared", json_get(options, "linger") != NULL) > 0;
}

static int hand_over(int keeper, const struct job *job, double since, int pool)
{
    AUTO_JSON cJSON *whole = json_make("{'request':%j,'options':%j}", job->request, job->options);
    AUTO_CLOSE int file = json_to_file(whole);

    if (file < 0 || message_send(keeper, json_make("{'since':%f}", since),
                                 &(struct fds){{file, job->channel, pool}, JOB_FDS}) < 0)
        return -1;
    AUTO_JSON cJSON *awake = message_receive(keeper, NULL, deadline_in(ANSWER_SECONDS));

    /* Only this word lets it answer, so one that we gave up on never does. */
    return awake ? message_send(keeper, cJSON_CreateObject(), NULL) : -1;
}

/* Whatever goes wrong here, a clone restored on the spot is the remedy, or says why it is not. */
bool prepared_take(struct job *job, const struct machine_order *wanted, double since, int *pool)
{
    AUTO_FDS struct fds keeper = {0};

    /* A pool for each request's own proxy would never be used again. */
    if (!prepared_are_wanted(job->options) || json_true(job->options, "cold_boot") ||
        json_get(job->request, "options.proxy") || json_get(job->request, "mem.trace"))
        return false;
    AUTO_JSON cJSON *order = prepared_pool_order(wanted);
    *pool = order ? prepared_pool_connect(order, job->options, "take") : -1;
    if (*pool >= 0)
        cJSON_Delete(message_receive(*pool, &keeper, deadline_in(ANSWER_SECONDS)));
    job->answered = keeper.count && hand_over(keeper.fd[0], job, since, *pool) == 0;
    return job->answered;
}

int prepared_fill(const struct machine_order *wanted)
{
    AUTO_JSON cJSON *order = prepared_pool_order(wanted);
    AUTO_CLOSE int pool = order ? prepared_pool_connect(order, wanted->options, "fill") : -1;
    AUTO_JSON cJSON *full =
        pool < 0 ? NULL : message_receive(pool, NULL, deadline_in(FILL_SECONDS));

    return full ? 0 : fail_context("cannot prepare a clone");
}

static int prepare(struct keeper *keeper, struct golden *golden, const cJSON *order, char **target)
{
    struct machine *machine = &keeper->machine;
    cJSON *request = json_get(order, "request");
    double since = now_ms();

    if (golden_open_for(golden, request) < 0)
        return -1;
    if (!json_is(order, "folder", golden->folder))
        return fail(ERROR_GOLDEN, "golden \"%s\" has been replaced", golden->name);
    bool has_browser = json_get(golden->manifest, "browser.argv");
    if (machine_restore(machine,
                        &(struct machine_order){golden, request, json_get(order, "options"),
                                                json_true(order, "closed")},
                        &since) < 0 ||
        machine_wake(machine) < 0 || (has_browser && !(*target = machine_prepare_tab(machine))) ||
        machine_pause(machine) < 0)
        return machine_explain(machine);
    if (keeper_open(keeper) < 0)
        return -1;
    slot_announce(&machine->slot);
    keeper->prepared = true;
    keeper_assign(keeper, request, NULL);
    return 0;
}

static cJSON *await_taker(struct keeper *keeper, struct fds *fds)
{
    struct pollfd watched[] = {{keeper->stop, POLLIN, 0},
                               {keeper->machine.vm.process.pidfd, POLLIN, 0},
                               {TAKER, POLLIN, 0},
                               {keeper->control, POLLIN, 0}};

    for (keeper->waiting = true;;) {
        if (wait_any(watched, COUNT(watched), NO_DEADLINE) < 0)
            return NULL;
        if (watched[0].revents || watched[1].revents)
            return NULL;
        if (watched[2].revents)
            return message_receive(TAKER, fds, 0);
        if (keeper_hear_operator(keeper) < 0)
            return NULL;
    }
}

static void serve_taker(struct keeper *keeper, const cJSON *settings, const char *target,
                        struct fds *fds, double since)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fds->fd[JOB_FILE]);
    AUTO_JSON cJSON *whole = json_load(AT_FDCWD, path);
    struct job job = {json_get(whole, "request"), json_get(whole, "options"), "clone", -1};
    double deadline = deadline_in(ANSWER_SECONDS);

    keeper->waiting = false;
    if (!job.request || machine_resume(&keeper->machine) < 0)
        return;
    descriptor_time(job.request, "restore_ms", &since);
    if (machine_wake(&keeper->machine) < 0 || message_send(TAKER, cJSON_CreateObject(), NULL) < 0)
        return;
    AUTO_JSON cJSON *confirmed = message_receive(TAKER, NULL, deadline);
    if (!confirmed)
        return;
    json_set(job.request, "mem", json_copy(json_get(settings, "mem")));
    json_set(job.request, "net", json_copy(json_get(settings, "net")));
    job.channel = take_fd(&fds->fd[JOB_CHANNEL]);
    worker_keep(keeper, &job, target, &fds->fd[JOB_POOL], &since);
}

int prepared_wait(void)
{
    AUTO_JSON cJSON *order = message_receive(TAKER, NULL, deadline_in(ANSWER_SECONDS));
    AUTO_GOLDEN struct golden golden = {0};
    struct keeper keeper = {.golden = &golden};
    AUTO_FDS struct fds fds = {0};
    AUTO_FREE char *target = NULL;

    if (!order || prepare(&keeper, &golden, order, &target) < 0) {
        message_send_error(TAKER);
    } else if (message_send(TAKER, cJSON_CreateObject(), NULL) == 0) {
        AUTO_JSON cJSON *taken = await_taker(&keeper, &fds);
        if (taken && fds.count == JOB_FDS)
            serve_taker(&keeper, json_get(order, "request"), target, &fds,
                        json_number(taken, "since", 0));
    }
    close(TAKER);
    keeper_close(&keeper);
    return STATUS_OK;
}
