#include "base/text.h"
#include "base/wait.h"
#include "cdp/endpoint.h"
#include "descriptor/descriptor.h"
#include "program.h"
#include "shot/origin.h"
#include "shot/settings.h"

enum { TIMEOUT_SECONDS = 30, GRACE_SECONDS = 10, KEEPER_SECONDS = 5, EMULATION_FACTOR = 6 };

static bool in_clone(const struct job *job)
{
    return !json_get(job->options, "cdp");
}

static int connect_to_browser(struct job *job, struct shot *shot)
{
    const char *clone = json_string(job->request, "clone.cdp", NULL);

    if (!in_clone(job)) {
        AUTO_FREE char *url = endpoint_find(json_string(job->options, "cdp", ""), shot->deadline);
        if (!url || cdp_connect(shot->cdp, url, NULL, shot->deadline) < 0)
            return fail_within(ERROR_BROWSER, "--cdp");
        return 0;
    }
    if (!clone)
        return fail(ERROR_USAGE,
                    "the request has no clone: pipe it through fc-clone, or give --cdp URL");
    if (cdp_connect(shot->cdp, clone, json_string(shot->request, "clone.proof", NULL),
                    shot->deadline) == 0)
        return 0;
    if (error_code() == ERROR_TIMEOUT)
        return fail_context("cannot claim the clone");
    if (json_true(job->request, "clone.kept"))
        return fail(ERROR_LOST, "the kept clone has ended (%s); see: fc-clone ls", error_message());
    return fail(ERROR_LOST,
                "the clone has ended (%s). A clone serves one request and must be claimed within "
                "10 s: is a filter before fc-cdp-shot buffering its lines? Try jq --unbuffered",
                error_message());
}

static cJSON *read_settings(struct job *job)
{
    const cJSON *own = json_get(job->request, "options"), *member;

    if (json_get(job->options, "output") && job->number > 1) {
        error_set(ERROR_USAGE, "-o takes one request; use -d DIR for more");
        return NULL;
    }
    if (!in_clone(job) && (json_string(own, "proxy", NULL) || json_get(job->request, "clone"))) {
        error_set(ERROR_USAGE, "--cdp cannot serve a request that has a clone or a proxy");
        return NULL;
    }
    for (member = cJSON_IsObject(own) ? own->child : NULL; member; member = member->next) {
        AUTO_FREE char *warning = xformat("ignoring the unknown option \"%.100s\"", member->string);
        if (!options_find(settings_options, member->string) && strcmp(member->string, "proxy") != 0)
            job_warn(job, warning);
    }
    return settings_make(json_get(job->options, "settings"), own);
}

/* The browser sees only a failed connection. The keeper knows if the policy or the proxy did it. */
static void blame_network(cJSON *error, const cJSON *status, const char *url)
{
    AUTO_FREE char *origin = url && json_is(error, "code", "connect") ? origin_of(url) : NULL;
    const char *proxy_error = json_string(status, "proxy_error", NULL);
    AUTO_FREE char *message = NULL;
    const char *chosen = NULL;
    const cJSON *each;

    if (!origin)
        return;
    cJSON_ArrayForEach (each, json_get(status, "refused")) {
        const char *address = cJSON_IsString(each) ? each->valuestring : "";
        if (ends_with(address, strrchr(origin, ':')) &&
            (!chosen || *chosen == '[' || ends_with(origin, address)))
            chosen = address;
    }
    if (chosen)
        message =
            xformat("%.200s: the network policy refused %s; to open it, use: fc-netslot --allow %s",
                    url, chosen, chosen);
    else if (proxy_error)
        message = xformat("%.200s: %s", url, proxy_error);
    if (message) {
        json_set_string(error, "code", chosen ? "blocked" : "proxy");
        json_set_string(error, "message", message);
    }
}

static void consult_keeper(struct job *job, struct shot *shot)
{
    cJSON *clone = json_get(job->request, "clone"), *error = json_get(job->request, "error");

    if (!error && !json_true(clone, "usage"))
        return;
    AUTO_JSON cJSON *status = cdp_ask_keeper(shot->cdp, error, deadline_in(KEEPER_SECONDS));
    if (json_true(clone, "usage") && json_get(status, "usage"))
        json_set(job->request, "usage", json_copy(json_get(status, "usage")));
    if (!error)
        return;
    blame_network(error, status, shot->unreached);
    if (*json_string(status, "console", ""))
        json_set(error, "console", json_copy(json_get(status, "console")));
    if (json_true(status, "kept") && !json_true(clone, "kept")) {
        json_set(clone, "kept", cJSON_CreateTrue());
        json_remove(clone, "target");
    }
}

/* A kept clone outlives the connection, and would gather tabs. */
static void close_tab(struct shot *shot, const char *tab)
{
    cdp_do(shot->cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", tab),
           deadline_in(KEEPER_SECONDS));
}

static int capture(struct job *job, struct shot *shot)
{
    if (shot_take(shot) < 0)
        return -1;
    shot->step = "write";
    return output_write(job->options, shot);
}

/* A result may come back as a request, for its kept clone. */
static void forget_last_use(cJSON *request)
{
    if (json_get(request, "timing.attach_ms"))
        json_remove(request, "timing");
    json_remove(request, "shot");
    json_remove(request, "usage");
}

int request_work(struct job *job)
{
    int patience = json_is(job->request, "clone.accel", "tcg") ? EMULATION_FACTOR : 1;
    AUTO_CDP struct cdp cdp = {0};
    AUTO_SHOT struct shot shot = {&cdp, job->request, .own_context = !in_clone(job),
                                  .grace = GRACE_SECONDS * patience, .clock = now_ms()};
    AUTO_JSON cJSON *settings = read_settings(job);

    forget_last_use(job->request);
    if (!settings)
        descriptor_fail(job->request, "options");
    shot.settings = settings;
    shot.target = json_string(job->request, "clone.target", NULL);
    shot.standby = json_get(job->request, "clone.standby");
    shot.deadline = deadline_in(json_number(settings, "timeout", TIMEOUT_SECONDS * patience));

    /* Even a request that cannot be served claims its clone, which releases it. */
    bool connected = connect_to_browser(job, &shot) == 0;
    if (settings && (!connected || capture(job, &shot) < 0))
        descriptor_fail(job->request, connected ? shot.step : "attach");
    AUTO_FREE char *last_step = xformat("%s_ms", shot.step ? shot.step : "attach");
    bool kept = json_true(job->request, "clone.kept");
    const char *tab = shot.opened ? shot.opened : shot.target;
    if (connected && in_clone(job))
        consult_keeper(job, &shot);
    descriptor_time(job->request, strcmp(last_step, "script_ms") ? last_step : "wait_ms",
                    &shot.clock);
    json_remove(json_get(job->request, "clone"), "standby"); /* it serves once */
    job_answer(job);
    if (connected && kept && tab)
        close_tab(&shot, tab);
    return 0;
}
