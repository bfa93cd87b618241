#include "clone/handover.h"

#include "base/wait.h"

enum { ANSWER_SECONDS = 60 };

/* The descriptor is in a file, since it can be longer than a message. */
enum { JOB_FILE, JOB_CHANNEL, JOB_POOL, JOB_OUTPUT /* if it has one */ };

static int await_word(int peer)
{
    AUTO_JSON cJSON *word = message_receive(peer, NULL, deadline_in(ANSWER_SECONDS));
    return word ? 0 : -1;
}

int handover_give(int keeper, const struct job *job, const struct clone_terms *terms, double since,
                  int pool)
{
    AUTO_CLOSE int file = json_to_file(job->descriptor);

    if (file < 0 ||
        message_send(
            keeper,
            json_make(
                "{'since':%f,'keep':%b,'keep_failed':%b,'usage':%b,'leased':%b,'ttl':%f,'idle':%f,"
                "'for_shot':%b,'share':%s}",
                since, terms->keep, terms->keep_failed, terms->usage, terms->leased,
                isinf(terms->ttl) ? 0 : terms->ttl, isinf(terms->idle) ? 0 : terms->idle,
                terms->for_shot, terms->share),
            &(struct fds){{file, job->channel, pool, job->output},
                          JOB_OUTPUT + (job->output >= 0)}) < 0)
        return -1;
    return await_word(keeper) < 0 ? -1 : message_send(keeper, cJSON_CreateObject(), NULL);
}

static double limit_at(const cJSON *message, const char *key)
{
    double seconds = json_number(message, key, 0);
    return seconds > 0 ? seconds : INFINITY;
}

int handover_receive(int worker, struct handover *handover)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *message = message_receive(worker, &fds, 0);

    if (!message || fds.count < JOB_OUTPUT)
        return message ? fail(ERROR_PROTOCOL, "malformed handover") : -1;
    *handover = (struct handover){
        .job = {json_from_file(fds.fd[JOB_FILE]), .phase = "clone",
                .channel = take_fd(&fds.fd[JOB_CHANNEL]),
                .output = fds.count > JOB_OUTPUT ? take_fd(&fds.fd[JOB_OUTPUT]) : -1},
        .terms = {json_true(message, "keep"), json_true(message, "keep_failed"),
                  json_true(message, "usage"), json_true(message, "leased"),
                  limit_at(message, "ttl"), limit_at(message, "idle"),
                  json_true(message, "for_shot"),
                  xstrdup_or_null(json_string(message, "share", NULL))},
        .since = json_number(message, "since", 0),
        .pool = take_fd(&fds.fd[JOB_POOL])};
    return handover->job.descriptor ? 0 : -1;
}

int handover_confirm(int worker)
{
    return message_send(worker, cJSON_CreateObject(), NULL) < 0 ? -1 : await_word(worker);
}
