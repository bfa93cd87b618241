#include "cli/stage.h"

#include "base/child.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"
#include "cli/backlog.h"
#include "cli/progress.h"
#include "cli/source.h"
#include "descriptor/descriptor.h"
#include "descriptor/stage_marker.h"

#include <sys/socket.h>

/* Nothing else limits the backlog of lines that hold no clone, such as earlier failures. */
enum { BACKLOG_MAX = 16 * MIB };

struct worker {
    struct child child;
    int channel; /* -1 once it has left, until it is reaped */
    struct buf said;
    cJSON *request; /* NULL once answered */
    struct host *host;
    bool held;
};

struct run {
    const struct stage *stage;
    struct source source;
    struct stage_marker marker;
    struct worker *workers;
    size_t count, busy, unanswered;
    size_t begun, finished_before;
    struct batch batch;
    struct stage_progress progress;
    struct throttle throttle;
    struct backlog backlog;
    int output; /* see struct job */
    char *last_message;
    bool reader_gone, knows_room, warned_of_room;
};

static void warn(struct run *run, const char *message)
{
    backlog_add(&run->backlog, STDERR_FILENO, cli_warning_text(message));
}

/* A fault of the host fails every request alike, and is worth saying once. */
static void warn_once(struct run *run, const char *message)
{
    if (run->last_message && !strcmp(run->last_message, message))
        return;
    free(run->last_message);
    run->last_message = xstrdup(message);
    warn(run, message);
}

static void warn_of_room(struct run *run, char *message)
{
    if (!run->warned_of_room)
        warn(run, message);
    run->warned_of_room = true;
    free(message);
}

static int flush(struct run *run, bool all)
{
    if (backlog_flush(&run->backlog, all) < 0) {
        run->reader_gone = errno == EPIPE;
        return -1;
    }
    for (size_t i = 0; i < run->count && !run->backlog.bytes; i++) {
        if (run->workers[i].held)
            shutdown(run->workers[i].channel, SHUT_WR);
        run->workers[i].held = false;
    }
    return 0;
}

/* Writes a request's line, and frees it. */
static int emit(struct run *run, cJSON *given)
{
    AUTO_JSON cJSON *request = given;

    stage_progress_add(&run->progress, request);
    if (run->stage->last) {
        if (!json_get(request, "error")) /* a failed one needs it for --retry */
            json_remove(request, "first_origin");
        descriptor_tag_secrets(request);
        descriptor_redact(request);
        descriptor_ensure_evidence(request);
    }
    stage_marker_pass(&run->marker, request);
    if (!run->stage->quiet)
        backlog_add(&run->backlog, STDOUT_FILENO, cli_line_text(request));
    return flush(run, !run->stage->last);
}

static int emit_own(struct run *run, cJSON *request)
{
    const char *message = json_string(request, "error.message", NULL);
    const char *url = json_string(request, "url", NULL);

    /* A failure at a page is that page's own, and the reader needs to know which. */
    if (message && url && run->stage->last && json_get(request, "timing.navigate_ms") &&
        !starts_with(message, "http") && !starts_with(message, "file:")) {
        AUTO_FREE char *shown = url_without_password(url);
        AUTO_FREE char *whole = xformat("%.200s: %s", shown, message);
        warn(run, whole);
    } else if (message) {
        warn_once(run, message);
    }
    return emit(run, request);
}

static int start_worker(struct run *run, struct job *job, struct host *host)
{
    struct worker worker = {.request = job->descriptor, .host = host, .held = job->held};

    worker.channel = job_start(job, run->stage->work, run->stage->detached, &worker.child);
    if (worker.channel < 0)
        return -1;
    run->workers = xrealloc(run->workers, (run->count + 1) * sizeof worker);
    run->workers[run->count++] = worker;
    run->busy++;
    run->unanswered++;
    return 0;
}

/* After a shortage: takes over `request` if it is to be tried again. */
static bool put_back(struct run *run, cJSON *request, size_t others, const char *cause)
{
    if (!throttle_back_off(&run->throttle, others))
        return false;
    warn_of_room(run, xformat("%s; going on with fewer requests at once", cause));
    batch_put_back(&run->batch, request);
    run->begun--;
    return true;
}

static int begin(struct run *run, cJSON *request, struct host *host)
{
    struct job job = {
        request, run->stage->context,   run->stage->phase,
        -1,      .output = run->output, .held = run->stage->last && run->backlog.bytes};
    bool passed_on = json_get(request, "fcvm_stage");

    stage_marker_take(&run->marker, request);
    if (json_get(request, "error"))
        return passed_on ? emit(run, request) : emit_own(run, request);
    job.number = ++run->begun;
    int result = run->stage->jobs ? start_worker(run, &job, host) : run->stage->work(&job);
    if (result == 0 && run->stage->jobs)
        return 0;
    batch_leave(host);
    if (result < 0 && error_is_shortage() && put_back(run, request, run->busy, error_message()))
        return 0;
    if (result < 0)
        descriptor_fail(request, job.phase);
    return emit_own(run, request);
}

/* `line` is as job_take_line() gave it, or NULL for the last error. It is freed. */
static int answer(struct run *run, struct worker *worker, cJSON *line)
{
    AUTO_JSON cJSON *request = TAKE(worker->request);
    AUTO_JSON cJSON *wrapper = cJSON_IsArray(line) ? line : NULL;

    run->unanswered--;
    if (wrapper && put_back(run, request, run->busy - 1,
                            json_string(wrapper->child, "error.message", "a shortage"))) {
        request = NULL;
        return 0;
    }
    if (!line)
        descriptor_fail(request, run->stage->phase);
    else if (!wrapper)
        throttle_succeed(&run->throttle);
    return emit_own(run, wrapper ? json_copy(wrapper->child) : line ?: TAKE(request));
}

static int hear(struct run *run, struct worker *worker)
{
    ssize_t got = buf_read_snug(&worker->said, worker->channel);

    for (cJSON *line; (line = job_take_line(&worker->said));) {
        AUTO_JSON cJSON *json = line;
        if (cJSON_IsString(json))
            warn_once(run, json->valuestring);
        else if (cJSON_IsNumber(json))
            batch_slow(worker->host, json->valuedouble);
        else if (worker->request && answer(run, worker, json->child ? TAKE(json) : NULL) < 0)
            return -1;
    }
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return 0;
    close_fd(&worker->channel);
    buf_free(&worker->said);
    batch_leave(worker->host);
    run->busy--;
    if (!worker->request)
        return 0;
    if (child_wait(&worker->child, deadline_in(5)) == 0)
        error_set(ERROR_LOST, "gave no answer");
    error_set(ERROR_LOST, "the process for this request %s", error_message());
    return answer(run, worker, NULL);
}

static void forget_ended(struct run *run)
{
    for (size_t i = run->count; i--;)
        if (run->workers[i].channel < 0 && !run->workers[i].child.pid)
            run->workers[i] = run->workers[--run->count];
}

/* Waits for the input, a worker or the reader. Workers bound their own waits. */
static int turn(struct run *run, double wake)
{
    size_t count = run->count;
    AUTO_FREE struct pollfd *watched = xalloc((count + 3) * sizeof *watched);

    for (size_t i = 0; i < count; i++) {
        const struct worker *worker = &run->workers[i];
        watched[i].fd = worker->channel >= 0 ? worker->channel : worker->child.pidfd;
        watched[i].events = POLLIN;
    }
    watched[count] =
        (struct pollfd){batch_has_room(&run->batch) ? run->source.reader.fd : -1, POLLIN, 0};
    watched[count + 1] = (struct pollfd){STDOUT_FILENO, 0, 0};
    watched[count + 2] = (struct pollfd){backlog_fd(&run->backlog), POLLOUT, 0};
    if (run->stage->last && !run->backlog.bytes && (run->unanswered || run->progress.lines))
        stage_progress_show(&run->progress, run->unanswered);
    if (wait_any(watched, count + 3, wake) < 0)
        return -1;

    if (watched[count + 1].revents && !watched[count].revents) {
        run->reader_gone = true;
        return -1;
    }
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents && run->workers[i].channel < 0)
            child_wait(&run->workers[i].child, 0);
        else if (watched[i].revents && hear(run, &run->workers[i]) < 0)
            return -1;
    }
    forget_ended(run);
    if (flush(run, false) < 0)
        return -1;
    return watched[count].revents ? reader_read(&run->source.reader) : 0;
}

/* At least one request is read ahead, to know when the input is over without waiting for room. */
static void read_ahead(struct run *run)
{
    for (cJSON *request;
         batch_has_room(&run->batch) && (request = source_next(&run->source, &run->marker));) {
        if (json_get(request, "error") || !skip_done_has(&run->batch.done, request)) {
            batch_add(&run->batch, request);
            continue;
        }
        stage_marker_take(&run->marker, request);
        cJSON_Delete(request);
        run->finished_before++;
    }
}

static bool has_room(struct run *run, double *wake)
{
    const struct room *room = &run->throttle.room;

    if (!run->batch.count || run->backlog.bytes > BACKLOG_MAX)
        return false;
    if (run->busy && run->stage->room && !run->knows_room) {
        run->throttle = throttle_for(run->stage->room(run->stage->jobs));
        run->knows_room = true;
    }
    if (room->limit && run->busy >= room->most)
        warn_of_room(run, xformat("%s leaves room for only %zu requests at once, not %zu",
                                  room->limit, room->most, room->wanted));
    return throttle_has_room(&run->throttle, run->busy, wake);
}

static int answer_all(struct run *run)
{
    for (int result = 0; result == 0;) {
        double wake = NO_DEADLINE;
        struct host *host = NULL;

        read_ahead(run);
        cJSON *next = has_room(run, &wake) ? batch_next(&run->batch, &host, &wake) : NULL;
        if (next)
            result = begin(run, next, host);
        else if (!run->batch.count && run->source.reader.fd < 0 && !run->unanswered)
            return flush(run, true);
        else
            result = turn(run, wake);
    }
    struct error cause = error_save();
    backlog_flush(&run->backlog, true);
    return error_restore(&cause);
}

/* Workers that die with the stage get the time to tidy up after their answers. */
static void dismiss_workers(struct run *run, bool patiently)
{
    for (size_t i = 0; i < run->count; i++) {
        if (patiently && !run->stage->detached)
            child_wait(&run->workers[i].child, deadline_in(10));
        close_fd(&run->workers[i].channel);
        buf_free(&run->workers[i].said);
        cJSON_Delete(run->workers[i].request);
    }
    free(run->workers);
}

static int conclude(struct run *run)
{
    bool idle = run->finished_before || source_had_nothing_to_do(&run->source);
    AUTO_JSON cJSON *notice = json_make("{'v':%d,%s:true}", DESCRIPTOR_VERSION, READER_IDLE);

    if (run->finished_before && isatty(STDERR_FILENO))
        cli_warn("skipped %zu that were done before", run->finished_before);
    if (run->stage->last)
        stage_progress_summary(&run->progress);
    if (stage_marker_check(&run->marker) < 0)
        return -1;
    if (run->progress.lines)
        return 0;
    if (idle)
        return run->marker.name ? cli_print(notice) : 0;
    return run->stage->last ? fail(ERROR_INPUT, "no requests came in") : 0;
}

int stage_run(const struct stage *stage, const cJSON *options, const struct strings *operands)
{
    size_t jobs = MAX(stage->jobs, 1);
    struct run run = {.stage = stage,
                      .progress.began = now_ms(),
                      .throttle = throttle_for((struct room){jobs, jobs})};

    limits_raise();
    clock_skip_stops(true);
    if (source_open(&run.source, options, operands) < 0)
        return -1;
    run.output =
        stage->detached && fd_is_pipe(STDOUT_FILENO) ? fd_reopen(STDOUT_FILENO, O_PATH) : -1;
    backlog_open(&run.backlog);
    int result = batch_open(&run.batch, options, stage->paces) < 0
                     ? -1
                     : source_follow(&run.source, options);
    stage_marker_begin(&run.marker, result == 0 && !stage->last);
    if (result == 0)
        result = answer_all(&run);
    dismiss_workers(&run, result == 0);
    if (result == 0)
        result = conclude(&run);
    stage_marker_end(&run.marker, result == 0 || run.reader_gone);
    batch_close(&run.batch);
    backlog_close(&run.backlog);
    close_fd(&run.output);
    source_close(&run.source);
    free(run.last_message);
    return run.reader_gone ? STATUS_FAILED : result < 0 ? -1 : (int)run.progress.status;
}
