/* A worker's channel carries lines of JSON: its descriptor, and messages as strings. */
#include "base/message.h"
#include "base/wait.h"
#include "cli/stage.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

enum { CHANNEL_FD = 3, ANSWER_SECONDS = 3600 };

static int send_line(struct job *job, const cJSON *json)
{
    return json_write_line(job->channel, json, deadline_in(ANSWER_SECONDS));
}

int job_answer(struct job *job)
{
    job->answered = true;
    return send_line(job, job->descriptor);
}

void job_warn(struct job *job, const char *message)
{
    AUTO_JSON cJSON *text = cJSON_CreateString(message);
    send_line(job, text);
}

void job_leave(struct job *job)
{
    close_fd(&job->channel);
}

struct start {
    const struct stage *stage;
    struct job *job;
};

static int be_worker(void *context)
{
    const struct start *start = context;
    struct job *job = start->job;

    job->channel = CHANNEL_FD;
    if (start->stage->work(job) < 0)
        descriptor_fail(job->descriptor, job->step);
    return job->answered ? 0 : job_answer(job);
}

int job_start(const struct stage *stage, struct job *job, struct child *worker)
{
    bool detached = stage->detached;
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = socket_pair(SOCK_STREAM, &ours);
    struct child_plan plan = {
        .fds = (int[]){-1, detached ? -1 : STDOUT_FILENO, detached ? -1 : STDERR_FILENO, theirs},
        .fd_count = CHANNEL_FD + 1,
        .detached = detached,
        .background = true,
        .prepare = be_worker,
        .context = &(struct start){stage, job}};
    return theirs < 0 || child_start(worker, &plan) < 0 ? -1 : take_fd(&ours);
}

cJSON *job_take_line(struct buf *said)
{
    const char *end = strchr(buf_text(said), '\n');

    if (!end)
        return NULL;
    size_t length = (size_t)(end - said->data);
    cJSON *json = json_parse(said->data, length);
    buf_drop(said, length + 1);
    return json ? json : cJSON_CreateNull();
}
