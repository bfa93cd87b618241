#include "descriptor/request.h"
#include "base/text.h"
#include "base/wait.h"
#include "cdp/endpoint.h"
#include "crawl/bounds.h"
#include "descriptor/descriptor.h"
#include "program.h"
#include "secret/scrub.h"
#include "shot/keeper_status.h"

enum { TIMEOUT_SECONDS = 30, KEEPER_SECONDS = 5 };

static int claim(const struct request_clone *clone, struct shot *shot)
{
    if (!clone->cdp)
        return fail(ERROR_USAGE,
                    "the request has no clone: pipe it through fc-clone, or give --cdp URL");
    AUTO_FREE char *url =
        xformat("%s%s", clone->cdp, shot->settings->tab.is_current ? WEBSOCKET_BESIDE : "");
    if (cdp_connect(shot->cdp, url, clone->proof, shot->deadline) == 0)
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

static int check_secrets(const struct secrets *secrets, const cJSON *descriptor,
                         const struct request *request)
{
    const char *first = json_string(descriptor, "first_origin", NULL);

    if (first && secrets_follow_first_request(secrets))
        return fail(ERROR_DENIED,
                    "the secrets on the command line belong to the first request's origin, %.200s; "
                    "name those that may have them with --secret-origin, or give --secret-origin "
                    "'*' for a header that is no secret",
                    first);
    if (!secrets->count && !request->clone.kept && descriptor_lost_secrets(descriptor))
        return fail(ERROR_USAGE, "the request had secrets of its own, which its result does not "
                                 "hold; run the whole list again, with --skip-done");
    return 0;
}

/* The crawl's bounds do not apply if the user's own steps or scripts may navigate. */
static void keep_to_crawl(struct shot *shot, struct shot_settings *settings)
{
    settings->capture.all_links = crawl_bounds_apply(shot->descriptor);
    if (settings->capture.all_links && !settings->steps.count && !settings->script_after)
        shot->may_lead_to = crawl_bounds_allow;
}

static int apply_own_options(struct job *job, const struct request *request)
{
    struct program *program = job->context;
    const cJSON *own = request->options;

    if (program->output && job->number > 1)
        return fail(ERROR_USAGE, "-o takes one request; use -d DIR for more");
    if (program->cdp && (request->has_proxy || request->has_clone))
        return fail(ERROR_USAGE, "--cdp cannot serve a request that has a clone or a proxy");
    if (program->cdp && (request->wants_contacts || request->wants_pcap))
        return fail(ERROR_USAGE, "--contacts and --pcap need a clone, and not --cdp");
    for (const cJSON *member = cJSON_IsObject(own) ? own->child : NULL; member;
         member = member->next) {
        AUTO_FREE char *warning = xformat("ignoring the unknown option \"%.100s\"", member->string);
        if (!options_find(shot_options, member->string) && strcmp(member->string, "proxy") != 0)
            job_warn(job, warning);
    }
    if (shot_settings_apply(&program->settings, own, SHOT_FROM_REQUEST) < 0 ||
        check_secrets(&program->settings.tab.secrets, job->descriptor, request) < 0)
        return -1;
    STRINGS_EACH (note, program->settings.notes)
        job_warn(job, note);
    if (program->settings.tab.is_current && !program->cdp && !request->clone.kept)
        return fail(ERROR_USAGE,
                    "--current needs a kept clone, a lease or --cdp; a new clone shows nothing");
    return output_check(program, request->wants_pcap);
}

/* A kept clone outlives the connection, and would gather tabs. */
static void close_tab(struct shot *shot, const char *tab)
{
    cdp_do(shot->cdp, NULL, "Target.closeTarget", json_make("{'targetId':%s}", tab),
           deadline_in(KEEPER_SECONDS));
}

static void show_warnings(struct job *job)
{
    AUTO_STRINGS struct strings warnings = {0};

    json_to_strings(json_get(job->descriptor, "shot.warnings"), &warnings);
    STRINGS_EACH (warning, warnings)
        job_warn(job, warning);
    if (json_true(job->descriptor, "contacts_cut") || json_true(job->descriptor, "pcap_cut"))
        job_warn(job, "the record of a clone's traffic is not whole; see fc-netslot(1)");
}

/* Once the shot has been taken, or has failed. */
static void conclude(struct job *job, const struct request *request, struct shot *shot)
{
    static const char *const from_the_page[] = {"shot", "error", "contacts"};
    const struct program *program = job->context;
    cJSON *error = json_get(job->descriptor, "error");
    AUTO_BUF struct buf pcap = {0};
    int result = program->cdp ? 0 : keeper_consult(shot, request, &pcap);

    if (error && shot->evidence) {
        json_set(error, "evidence", TAKE(shot->evidence));
        if (output_write_evidence(program, shot, &pcap) < 0)
            result = -1;
    }
    if (error && result < 0)
        job_warn(job, error_message());
    if (!error && result == 0) {
        shot->phase = "write";
        result = output_write(program, shot, &pcap);
    }
    if (!error && result < 0)
        descriptor_fail(job->descriptor, shot->phase);
    AUTO_SCRUBBER struct scrubber *scrubber = scrubber_open(&shot->needles);
    for (size_t i = 0; i < COUNT(from_the_page); i++)
        scrub_json(scrubber, json_get(job->descriptor, from_the_page[i]));
    show_warnings(job);
    if (program->cdp && descriptor_retry_after(job->descriptor) > 0)
        job_slow_host(job, descriptor_retry_after(job->descriptor));
}

/* A result may come back as a request, for its kept clone. */
static void forget_last_use(cJSON *request)
{
    if (json_get(request, "timing.attach_ms"))
        json_remove(request, "timing");
    descriptor_forget_result(request);
}

int request_work(struct job *job)
{
    struct program *program = job->context;
    AUTO_REQUEST struct request request = request_read(job->descriptor);
    int slowdown = request.clone.emulated ? SHOT_EMULATION_FACTOR : 1;
    AUTO_CDP struct cdp cdp = {0};
    AUTO_SHOT struct shot shot = {&cdp,
                                  job->descriptor,
                                  &program->settings,
                                  request.clone.target,
                                  standby_tab_or_null(&request.clone.standby),
                                  .own_context = program->cdp,
                                  .grace = SHOT_GRACE_SECONDS * slowdown,
                                  .clock = now_ms()};
    bool valid = apply_own_options(job, &request) == 0;

    program->number = job->number;
    keep_to_crawl(&shot, &program->settings);
    forget_last_use(job->descriptor);
    if (!valid)
        descriptor_fail(job->descriptor, "options");
    shot.deadline =
        deadline_in(valid && program->settings.timeout > 0 ? program->settings.timeout
                                                           : TIMEOUT_SECONDS * slowdown);

    /* Even a request that cannot be served claims its clone, which releases it. */
    bool connected = (program->cdp ? connect_to_browser(program->cdp, &shot)
                                   : claim(&request.clone, &shot)) == 0;
    if (connected && request.clone.kept && shot.target && keeper_had_other_clients(&cdp))
        shot.target = NULL;
    if (valid && (!connected || shot_take(&shot) < 0))
        descriptor_fail(job->descriptor, connected ? shot.phase : "attach");
    if (connected)
        conclude(job, &request, &shot);
    AUTO_FREE char *last_step = xformat("%s_ms", shot.phase ? shot.phase : "attach");
    const char *tab = shot.opened ? shot.opened : shot.target;
    descriptor_time(job->descriptor,
                    strcmp(last_step, "script_ms") != 0 && strcmp(last_step, "steps_ms") != 0
                        ? last_step
                        : "wait_ms",
                    &shot.clock);
    json_remove(json_get(job->descriptor, "clone"), "standby"); /* it serves once */
    job_answer(job);
    if (connected && request.clone.kept && tab && !program->settings.tab.is_current)
        close_tab(&shot, tab);
    return 0;
}
