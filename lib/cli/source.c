#include "cli/source.h"

#include "base/url_compare.h"
#include "cli/cli.h"
#include "cli/skip_done.h"
#include "crawl/crawl.h"

int source_open(struct source *source, const cJSON *options, const struct strings *operands)
{
    if (reader_open(&source->reader, options, operands) < 0)
        return -1;
    source->reader.input.on_cut = source->reader.retry ? skip_done_warn_of_cut : NULL;
    return 0;
}

int source_follow(struct source *source, const cJSON *options)
{
    return crawl_open(&source->crawl, options, cli_warn);
}

void source_close(struct source *source)
{
    crawl_close(source->crawl);
    reader_close(&source->reader);
    free(source->first_origin);
}

bool source_had_nothing_to_do(const struct source *source)
{
    return source->reader.skipped || crawl_has_begun(source->crawl);
}

/* In a crawl the input is only where it starts, and all of that comes first. */
static cJSON *next_request(struct source *source, struct stage_marker *marker)
{
    if (!source->crawl)
        return reader_next(&source->reader);
    for (cJSON *start; (start = reader_next(&source->reader));) {
        stage_marker_take(marker, start);
        crawl_add_start(source->crawl, start);
    }
    return source->reader.fd < 0 ? crawl_next(source->crawl) : NULL;
}

/*
 * The last stage's secrets belong to the origin of the first request. That line may reach it late
 * or never, so each line for another origin carries the first one in "first_origin".
 */
static void note_origin(struct source *source, cJSON *request)
{
    const char *url = json_string(request, "url", NULL),
               *said = json_string(request, "first_origin", NULL);

    if (!url || json_is(request, "error.stage", "input"))
        return;
    AUTO_FREE char *origin = url_origin(url) ?: xstrndup(url, strcspn(url, ":") + 1);
    const char *start =
        source->crawl && !source->first_origin ? crawl_first_url(source->crawl) : NULL;
    if (!source->first_origin)
        source->first_origin = start ? url_origin(start) : xstrdup(said ?: origin);
    if (!said && strcmp(origin, source->first_origin) != 0)
        json_set_string(request, "first_origin", source->first_origin);
}

cJSON *source_next(struct source *source, struct stage_marker *marker)
{
    cJSON *request = next_request(source, marker);

    if (request)
        note_origin(source, request);
    return request;
}
