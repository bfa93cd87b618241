#include "cli/progress.h"

#include "base/wait.h"
#include "cli/cli.h"

#include <stdio.h>

void stage_progress_add(struct stage_progress *progress, const cJSON *line)
{
    const char *code = json_string(line, "error.code", "unknown");
    enum status status = error_status(error_named(code));

    progress->lines++;
    if (!json_get(line, "error"))
        return;
    progress->failed++;

    /* One request's bad options are not a misuse of the program. */
    progress->status = MAX(progress->status, status == STATUS_USAGE ? STATUS_FAILED : status);
    for (size_t i = 0; i < COUNT(progress->failures); i++) {
        char *known = progress->failures[i].code;
        if (!progress->failures[i].lines)
            snprintf(known, sizeof progress->failures[i].code, "%s", code);
        if (!strncmp(known, code, sizeof progress->failures[i].code - 1)) {
            progress->failures[i].lines++;
            break;
        }
    }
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

    for (size_t i = 0; i < COUNT(progress->failures) && progress->failures[i].lines; i++)
        buf_printf(&causes, "%s%zu %s", i ? ", " : " (", progress->failures[i].lines,
                   progress->failures[i].code);
    buf_add_text(&causes, causes.length ? ")" : "");
    if (progress->lines > 1 && isatty(STDERR_FILENO))
        cli_warn("%zu done, %zu failed%s, in %.1f s", progress->lines - progress->failed,
                 progress->failed, buf_text(&causes), seconds(progress));
}
