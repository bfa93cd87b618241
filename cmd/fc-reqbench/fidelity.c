#include "commands.h"

#include "base/service.h"
#include "descriptor/descriptor.h"
#include "replay/client.h"
#include "replay/compare.h"
#include "replay/har.h"
#include "replay/original.h"

#include <math.h>

static const struct option_spec own_options[] = {
    {"cdp", 0, OPTION_TEXT, "URL", "use this Chromium, which must lead to the replay server"}, {0}};

struct check {
    struct replay replay;
    const char *cdp;
    int status;
};

static int compare(const struct rendering *was, const struct rendering *is, cJSON *line)
{
    double similarity = dom_similarity(&was->dom, &is->dom), changed;

    if (pictures_differ(&was->picture, &is->picture, &changed) < 0)
        return -1;
    json_set_number(line, "dom_similarity", floor(similarity * 1e4) / 1e4);
    json_set_number(line, "pixels_changed", floor(changed * 1e4) / 1e4);
    json_set(line, "passed", cJSON_CreateBool(is_faithful(similarity, changed)));
    return 0;
}

static int replay_page(struct check *check, const cJSON *page, cJSON *line)
{
    AUTO_RENDERING struct rendering was = {0};
    AUTO_RENDERING struct rendering is = {0};
    AUTO_JSON cJSON *request = original_recall(page, &was);
    AUTO_JSON cJSON *before = request ? replay_counts(&check->replay) : NULL;

    if (!before || replay_direct(&check->replay, request) < 0 ||
        render(request, check->cdp, false, &is) < 0)
        return -1;
    AUTO_JSON cJSON *after = replay_counts(&check->replay);
    if (!after)
        return -1;
    for (const char *const *key = (const char *[]){"hits", "misses", NULL}; *key; key++)
        json_set_number(line, *key, json_number(after, *key, 0) - json_number(before, *key, 0));
    if (!json_number(line, "hits", 0))
        return fail(ERROR_INPUT, "the browser did not get this page from the replay server");
    return compare(&was, &is, line);
}

static int check_page(struct check *check, const char *path, const cJSON *page)
{
    const char *url = json_string(page, ORIGINAL_KEY ".url", "");
    AUTO_JSON cJSON *line = json_make("{'v':1,'url':%s,'file':%s,'passed':false}", url, path);

    cli_progress(url);
    if (replay_page(check, page, line) < 0) {
        descriptor_fail(line, "fidelity");
        cli_warn("%.200s: %s", url, error_message());
        check->status = MAX(check->status, (int)error_status(error_code()));
    } else if (!json_true(line, "passed")) {
        cli_warn("%.200s: the replay is not faithful: DOM similarity %.3f (at least %.2f), %.1f%% "
                 "of pixels changed (under %.0f%%)",
                 url, json_number(line, "dom_similarity", 0), DOM_SIMILARITY_LEAST,
                 json_number(line, "pixels_changed", 0) * 100, PIXELS_CHANGED_LIMIT * 100);
        check->status = STATUS_REFUSED;
    }
    return cli_print(line);
}

static int check_file(struct check *check, const char *path)
{
    AUTO_JSON cJSON *har = har_read(path, NULL, NULL);
    const cJSON *page;
    bool any = false;

    if (!har)
        return -1;
    cJSON_ArrayForEach (page, json_get(har, "log.pages")) {
        if (!json_get(page, ORIGINAL_KEY))
            continue;
        any = true;
        if (check_page(check, path, page) < 0)
            return -1;
    }
    return any ? 0
               : fail(ERROR_INPUT,
                      "%s has no original to compare with; fc-reqbench capture keeps one", path);
}

static int run(const cJSON *options, const struct strings *operands)
{
    struct check check = {.cdp = json_string(options, "cdp", NULL)};
    int result = replay_open(&check.replay, operands, NULL, SERVICE_LINGER_SECONDS);

    for (size_t i = 0; i < operands->count && result == 0; i++)
        result = check_file(&check, operands->item[i]);
    replay_close(&check.replay);
    return result < 0 ? -1 : check.status;
}

const struct command command_fidelity = {"fidelity",
                                         "[OPTION...] FILE...",
                                         "Compares each captured page's replay with its original.",
                                         "  fc-reqbench fidelity corpus/*.har.gz\n",
                                         {own_options},
                                         1,
                                         ANY_NUMBER,
                                         run};
