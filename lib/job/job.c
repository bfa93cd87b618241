#include "job/job.h"

#include "base/file.h"
#include "base/message.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum { CHANNEL_FD = 3, OUTPUT_FD, ANSWER_SECONDS = 3600 };

static int send_line(const struct job *job, const cJSON *json)
{
    return json_write_line(job->channel, json, deadline_in(ANSWER_SECONDS));
}

int job_answer(struct job *job)
{
    AUTO_JSON cJSON *wrapped = job->ran_short ? json_make("[%j]", job->descriptor) : NULL;

    job->answered = true;
    if (send_line(job, wrapped ?: job->descriptor) < 0)
        return -1;
    return job->held ? wait_fd(job->channel, POLLRDHUP, NO_DEADLINE) : 0;
}

void job_fail(struct job *job, const char *phase)
{
    job->ran_short = error_is_shortage();
    descriptor_fail(job->descriptor, phase);
}

void job_tell(const struct job *job, cJSON *line)
{
    send_line(job, line);
    cJSON_Delete(line);
}

void job_warn(const struct job *job, const char *message)
{
    job_tell(job, cJSON_CreateString(message));
}

void job_slow_host(const struct job *job, double seconds)
{
    AUTO_JSON cJSON *number = cJSON_CreateNumber(seconds);

    if (job->channel >= 0)
        send_line(job, number);
}

void job_leave(struct job *job)
{
    close_fd(&job->channel);
    close_fd(&job->output);
}

static bool is_stopped(pid_t pid)
{
    AUTO_FREE char *path = xformat("/proc/%d/status", pid);
    AUTO_BUF struct buf status = {0};

    file_read(AT_FDCWD, path, 64 * KIB, &status);
    return strcasestr(buf_text(&status), "\nState:\tT");
}

static bool has_bytes(int fd, unsigned long queue)
{
    int bytes = 0;
    return ioctl(fd, queue, &bytes) == 0 && bytes > 0;
}

/* The pipe is opened for writing only briefly, or its reader would never see the end of file. */
bool job_is_held_up(const struct job *job)
{
    AUTO_CLOSE int pipe = job->output < 0 ? -1 : fd_reopen(job->output, O_WRONLY | O_NONBLOCK);
    struct ucred stage;
    socklen_t size = sizeof stage;

    if (pipe >= 0 && !fd_is_ready(pipe, 0) && has_bytes(pipe, FIONREAD))
        return true;
    return !fd_is_ready(job->channel, POLLRDHUP) &&
           getsockopt(job->channel, SOL_SOCKET, SO_PEERCRED, &stage, &size) == 0 &&
           (has_bytes(job->channel, SIOCOUTQ) || is_stopped(stage.pid));
}

struct start {
    struct job *job;
    int (*work)(struct job *job);
    bool detached;
};

static int be_worker(void *context)
{
    const struct start *start = context;
    struct job *job = start->job;

    job->channel = CHANNEL_FD;
    job->output = job->output < 0 ? -1 : OUTPUT_FD;
    if (start->detached)
        clock_skip_stops(false);
    if (start->work(job) < 0)
        job_fail(job, job->phase);
    return job->answered ? 0 : job_answer(job);
}

int job_start(struct job *job, int (*work)(struct job *job), bool detached, struct child *worker)
{
    AUTO_CLOSE int ours = -1;
    AUTO_CLOSE int theirs = socket_pair(SOCK_STREAM, &ours);
    struct child_plan plan = {.fds = (int[]){-1, detached ? -1 : STDOUT_FILENO,
                                             detached ? -1 : STDERR_FILENO, theirs, job->output},
                              .fd_count = OUTPUT_FD + 1,
                              .detached = detached,
                              .background = true,
                              .prepare = be_worker,
                              .context = &(struct start){job, work, detached}};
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
