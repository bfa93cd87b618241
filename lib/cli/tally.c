#include "cli/tally.h"

#include "base/wait.h"
#include "cli/cli.h"

enum { CODES_MAX = 32 };

void tally_add(struct tally *tally, const cJSON *line)
{
    const char *code = json_string(line, "error.code", "unknown");
    enum status status = error_status(code);

    tally->lines++;
    if (!json_get(line, "error"))
        return;
    tally->failed++;

    /* One request's bad options are not a misuse of the program. */
    tally->status = MAX(tally->status, status == STATUS_USAGE ? STATUS_FAILED : status);
    if (!tally->codes)
        tally->codes = cJSON_CreateObject();
    if (json_get(tally->codes, code) || cJSON_GetArraySize(tally->codes) < CODES_MAX)
        json_set_number(tally->codes, code, json_number(tally->codes, code, 0) + 1);
}

static double seconds(const struct tally *tally)
{
    return (now_ms() - tally->began) / 1e3;
}

void tally_progress(const struct tally *tally, size_t running)
{
    AUTO_FREE char *text =
        xformat("%zu done, %zu failed, %zu running, %.0f a minute", tally->lines - tally->failed,
                tally->failed, running, (double)tally->lines * 60 / MAX(seconds(tally), 1));
    cli_progress(text);
}

void tally_summary(const struct tally *tally)
{
    AUTO_BUF struct buf causes = {0};
    const cJSON *code;

    cJSON_ArrayForEach (code, tally->codes)
        buf_printf(&causes, "%s%d %s%s", causes.length ? ", " : " (", code->valueint, code->string,
                   code->next ? "" : ")");
    if (tally->lines > 1 && isatty(STDERR_FILENO))
        cli_warn("%zu done, %zu failed%s, in %.1f s", tally->lines - tally->failed, tally->failed,
                 buf_text(&causes), seconds(tally));
}

void tally_free(struct tally *tally)
{
    cJSON_Delete(TAKE(tally->codes));
}
