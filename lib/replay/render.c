#include "replay/render.h"

#include "base/file.h"
#include "base/wait.h"
#include "cdp/endpoint.h"
#include "job/pipeline.h"

/* The programs keep to the page's own timeout; this is for what comes before and after it. */
enum { SPARE_SECONDS = 900, OUTPUT_MAX = 512 * MIB };

static cJSON *run_pipeline(const cJSON *request, const char *cdp, const char *folder)
{
    double deadline = deadline_in(json_number(request, "options.timeout", 0) + SPARE_SECONDS);
    const char *const *stages[] = {
        (const char *[]){"fc-clone", NULL},
        (const char *[]){"fc-cdp-shot", "-d", folder, cdp ? "--cdp" : NULL, cdp, NULL}, NULL};
    bool has_browser = cdp || json_get(request, "clone");
    AUTO_PIPELINE struct pipeline pipeline = {0};

    if (pipeline_start(&pipeline, stages + has_browser, request) < 0)
        return NULL;
    AUTO_JSON cJSON *result = pipeline_line(&pipeline, deadline);
    /* The stages tidy up after the answer, which tells more than their status does. */
    if (result)
        pipeline_wait(&pipeline, deadline);
    return pipeline_check(result) < 0 ? NULL : TAKE(result);
}

static int collect(const cJSON *result, bool with_har, struct rendering *rendering)
{
    const char *paths[] = {"shot.files.html", "shot.files.png", "shot.files.har"};
    AUTO_BUF struct buf har = {0};
    struct buf *into[] = {&rendering->dom, &rendering->picture, &har};

    for (size_t i = 0; i < COUNT(paths) - !with_har; i++)
        if (file_read(AT_FDCWD, json_string(result, paths[i], ""), OUTPUT_MAX, into[i]) < 0)
            return -1;
    if (with_har && !(rendering->har = json_parse(har.data, har.length)))
        return fail_context("the page's HAR");
    return 0;
}

int render(cJSON *request, const char *cdp, bool with_har, struct rendering *rendering)
{
    AUTO_JSON cJSON *order = json_copy(request);
    AUTO_FREE char *folder = xformat("%s/fcvm-render.XXXXXX", getenv("TMPDIR") ?: "/tmp");

    if (cdp && endpoint_check(cdp) < 0)
        return -1;
    if (!mkdtemp(folder))
        return fail_errno("cannot make %s", folder);
    json_set(json_object(order, "options"), "format",
             json_make("[%s]", with_har ? "html,png,har" : "html,png"));
    AUTO_JSON cJSON *result = run_pipeline(order, cdp, folder);
    int outcome = result ? collect(result, with_har, rendering) : -1;
    remove_tree(AT_FDCWD, folder);
    if (outcome < 0)
        return -1;
    json_remove(json_get(result, "shot"), "files");
    json_set(request, "shot", json_copy(json_get(result, "shot")));
    json_set(request, "timing", json_copy(json_get(result, "timing")));
    return 0;
}

void rendering_free(struct rendering *rendering)
{
    buf_free(&rendering->dom);
    buf_free(&rendering->picture);
    cJSON_Delete(TAKE(rendering->har));
}
