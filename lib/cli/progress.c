#include "cli/progress.h"

#include "base/wait.h"
#include "cli/cli.h"

void stage_progress_add(struct stage_progress *progress, const cJSON *line)
{
    enum error_code code = error_named(json_string(line, "error.code", ""));
    enum status status = error_status(code);

    progress->lines++;
    if (!json_get(line, "error"))
        return;
    progress->failed++;

    /* One request's bad options are not a misuse of the program. */
    progress->status = MAX(progress->status, status == STATUS_USAGE ? STATUS_FAILED : status);
    progress->by_code[code]++;
}

static double seconds(const struct stage_progress *progress)
{
    return (now_ms() - progress->began) / 1e3;
}

void stage_progress_show(const struct stage_progress *progress, size_t running)
{
    AUTO_FREE char *text = xformat("%zu done, %zu failed, %zu running, %.0f a minute",
                                   progress->lines - progress->failed, progress->failed, running,
                                   (double)progress->lines * 60 / MAX(seconds(progress), 1));
    cli_progress(text);
}

void stage_progress_summary(const struct stage_progress *progress)
{
    AUTO_BUF struct buf causes = {0};

    for (int code = 0; code < ERROR_CODES; code++)
        if (progress->by_code[code])
            buf_printf(&causes, "%s%zu %s", causes.length ? ", " : " (", progress->by_code[code],
                       error_name(code));
    buf_add_text(&causes, causes.length ? ")" : "");
    if (progress->lines > 1 && isatty(STDERR_FILENO))
        cli_warn("%zu done, %zu failed%s, in %.1f s", progress->lines - progress->failed,
                 progress->failed, buf_text(&causes), seconds(progress));
}
