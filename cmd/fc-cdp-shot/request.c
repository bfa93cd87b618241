#include "descriptor/request.h"
#include "base/text.h"
#include "base/wait.h"
#include "cdp/endpoint.h"
#include "descriptor/descriptor.h"
#include "program.h"
#include "shot/origin.h"

enum { TIMEOUT_SECONDS = 30, GRACE_SECONDS = 10, KEEPER_SECONDS = 5, EMULATION_FACTOR = 6 };

static int claim(const struct request_clone *clone, struct shot *shot)
{
    if (!clone->cdp)
        return fail(ERROR_USAGE,
                    "the request has no clone: pipe it through fc-clone, or give --cdp URL");
    if (cdp_connect(shot->cdp, clone->cdp, clone->proof, shot->deadline) == 0)
        return 0;
    if (error_code() == ERROR_TIMEOUT || error_is_shortage())
        return fail_context("cannot claim the clone");
    if (clone->kept)
        return fail(ERROR_LOST, "the kept clone has ended (%s); see: fc-clone ls", error_message());
    return fail(ERROR_LOST,
                "the clone has ended (%s). A clone serves one request and must be claimed within "
                "10 s: is a filter before fc-cdp-shot buffering its lines? Try jq --unbuffered",
                error_message());
}

static int connect_to_browser(const char *endpoint, struct shot *shot)
{
    AUTO_FREE char *url = endpoint_find(endpoint, shot->deadline);

    return !url || cdp_connect(shot->cdp, url, NULL, shot->deadline) < 0
               ? fail_within(ERROR_BROWSER, "--cdp")
               : 0;
}

static int apply_own_options(struct job *job, const struct request *request)
{
    struct program *program = job->context;
    const cJSON *own = request->options;

    if (program->output && job->number > 1)
        return fail(ERROR_USAGE, "-o takes one request; use -d DIR for more");
    if (program->cdp && (request->has_proxy || request->has_clone))
        return fail(ERROR_USAGE, "--cdp cannot serve a request that has a clone or a proxy");
    for (const cJSON *member = cJSON_IsObject(own) ? own->child : NULL; member;
         member = member->next) {
        AUTO_FREE char *warning = xformat("ignoring the unknown option \"%.100s\"", member->string);
        if (!options_find(shot_options, member->string) && strcmp(member->string, "proxy") != 0)
            job_warn(job, warning);
    }
    return shot_settings_apply(&program->settings, own);
}

/* The browser sees only a failed connection. The keeper knows if the policy or the proxy did it. */
static void blame_network(cJSON *error, const cJSON *status, const char *url)
{
    AUTO_FREE char *origin =
        url && error_named(json_string(error, "code", "")) == ERROR_CONNECT ? origin_of(url) : NULL;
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
        json_set_string(error, "code", error_name(chosen ? ERROR_BLOCKED : ERROR_PROXY));
        json_set_string(error, "message", message);
    }
}

static void consult_keeper(struct job *job, const struct request *request, struct shot *shot)
{
    cJSON *clone = json_get(job->descriptor, "clone"), *error = json_get(job->descriptor, "error");

    if (!error && !request->clone.wants_usage)
        return;
    AUTO_JSON cJSON *status = cdp_ask_keeper(shot->cdp, error, deadline_in(KEEPER_SECONDS));
    if (request->clone.wants_usage && json_get(status, "usage"))
        json_set(job->descriptor, "usage", json_copy(json_get(status, "usage")));
    if (!error)
        return;
    blame_network(error, status, shot->unreached);
    if (*json_string(status, "console", ""))
        json_set(error, "console", json_copy(json_get(status, "console")));
    if (json_true(status, "kept") && !request->clone.kept) {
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
    AUTO_STRINGS struct strings warnings = {0};

    if (shot_take(shot) < 0)
        return -1;
    json_to_strings(json_get(job->descriptor, "shot.warnings"), &warnings);
    STRINGS_EACH (warning, warnings)
        job_warn(job, warning);
    shot->step = "write";
    return output_write(job->context, shot);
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
    const struct program *program = job->context;
    AUTO_REQUEST struct request request = request_read(job->descriptor);
    int patience = request.clone.emulated ? EMULATION_FACTOR : 1;
    AUTO_CDP struct cdp cdp = {0};
    AUTO_SHOT struct shot shot = {&cdp,
                                  job->descriptor,
                                  &program->settings,
                                  request.clone.target,
                                  standby_tab_or_null(&request.clone.standby),
                                  .own_context = program->cdp,
                                  .grace = GRACE_SECONDS * patience,
                                  .clock = now_ms()};
    bool valid = apply_own_options(job, &request) == 0;

    forget_last_use(job->descriptor);
    if (!valid)
        descriptor_fail(job->descriptor, "options");
    shot.deadline =
        deadline_in(valid && program->settings.timeout > 0 ? program->settings.timeout
                                                           : TIMEOUT_SECONDS * patience);

    /* Even a request that cannot be served claims its clone, which releases it. */
    bool connected = (program->cdp ? connect_to_browser(program->cdp, &shot)
                                   : claim(&request.clone, &shot)) == 0;
    if (valid && (!connected || capture(job, &shot) < 0))
        descriptor_fail(job->descriptor, connected ? shot.step : "attach");
    AUTO_FREE char *last_step = xformat("%s_ms", shot.step ? shot.step : "attach");
    const char *tab = shot.opened ? shot.opened : shot.target;
    if (connected && !program->cdp)
        consult_keeper(job, &request, &shot);
    descriptor_time(job->descriptor, strcmp(last_step, "script_ms") ? last_step : "wait_ms",
                    &shot.clock);
    json_remove(json_get(job->descriptor, "clone"), "standby"); /* it serves once */
    job_answer(job);
    if (connected && request.clone.kept && tab)
        close_tab(&shot, tab);
    return 0;
}
