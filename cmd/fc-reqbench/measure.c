#include "measure.h"

#include "base/wait.h"
#include "commands.h"
#include "job/pipeline.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { LOG_EVERY_MS = 60000 };

static int guard(pid_t worker, int stop)
{
    struct child child = {worker, pidfd_open(worker, 0)};
    struct pollfd watched[] = {{stop, POLLIN, 0}, {child.pidfd, POLLIN, 0}};

    if (wait_any(watched, COUNT(watched), NO_DEADLINE) < 0 || watched[0].revents)
        kill(worker, SIGTERM);
    if (child_wait(&child, NO_DEADLINE) < 0 && !WIFEXITED(child.status))
        return fail_context("the measurement");
    return WEXITSTATUS(child.status);
}

int measure_guarded(int (*measure)(const cJSON *options, const struct strings *operands),
                    const cJSON *options, const struct strings *operands)
{
    AUTO_CLOSE int stop = stop_signals();
    pid_t worker = fork();

    if (worker)
        return worker < 0 ? fail_errno("cannot start a process") : guard(worker, stop);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pipeline_stop_on(stop);
    int status = measure(options, operands);
    if (status >= 0 || error_code() != ERROR_BUSY)
        return status;
    cli_warn("%s", error_message());
    return STATUS_REFUSED;
}

int measure_list(const cJSON *options, const struct option_spec *item, const char *otherwise,
                 struct sample *numbers)
{
    AUTO_FREE char *list = xstrdup(json_string(options, item->name, otherwise));

    for (char *rest = list, *text; (text = strsep(&rest, ","));) {
        AUTO_JSON cJSON *value = json_make("{%s:%s}", item->name, text);
        AUTO_JSON cJSON *read = cJSON_CreateObject();
        if (options_apply((struct option_spec[]){*item, {0}}, value, read) < 0)
            return -1;
        sample_add(numbers, json_number(read, item->name, NAN));
    }
    return 0;
}

int measure_go_on(void)
{
    return pipeline_stopped() ? fail(ERROR_STOPPED, "stopped; the record keeps what was measured")
                              : 0;
}

void progress_show(struct progress *progress, const char *doing)
{
    AUTO_BUF struct buf text = {0};
    double now = now_ms();

    if (progress->began == 0)
        progress->began = progress->logged = now;
    buf_printf(&text, "%zu of %zu done, %zu failed", progress->done, progress->total,
               progress->failed);
    if (progress->done) {
        long left = lround((now - progress->began) / 1e3 / (double)progress->done *
                           (double)(progress->total - progress->done));
        buf_printf(&text, ", about %ld min %02ld s left", left / 60, left % 60);
    }
    buf_printf(&text, ": %s", doing);
    cli_progress(text.data);
    if (!isatty(STDERR_FILENO) && now - progress->logged >= LOG_EVERY_MS) {
        cli_warn("%s", text.data);
        progress->logged = now;
    }
}

void progress_count(struct progress *progress, const cJSON *line, const char *what)
{
    progress->done++;
    if (!json_get(line, "error"))
        return;
    progress->failed++;
    cli_warn("%s failed at %s: %s", what, json_string(line, "error.stage", ""),
             json_string(line, "error.message", ""));
}
