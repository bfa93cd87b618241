#include "bench/arm.h"

#include "bench/host_browser.h"
#include "job/pipeline.h"

enum { REQUESTS_MAX = 1000000 };

static const struct arm_kind arm_kinds[] = {
    {"screenshot"},
    {"html", .work = WORK_HTML},
    {"no-render", .work = WORK_NONE},
    {"prepared", BROWSER_PREPARED},
    {"exec", .work = WORK_EXEC},
    {"file", .memory_mode = "file"},
    {"file-no-replay", .memory_mode = "file", .no_replay = true},
    {"minor", .memory_mode = "minor"},
    {"minor-no-replay", .memory_mode = "minor", .no_replay = true},
    {"copy", .memory_mode = "copy"},
    {"copy-no-replay", .memory_mode = "copy", .no_replay = true},
    {"user", .network_mode = "user"},
    {"veth", .network_mode = "veth"},
    {"running", BROWSER_RUNNING},
    {"cold-boot", BROWSER_BOOTED},
    {"host-warm", BROWSER_HOST_WARM},
    {"host-cold", BROWSER_HOST_NEW},
    {0}};

static void add_kind(struct arms *arms, const struct arm_kind *kind, int count)
{
    size_t at = 0;

    _Static_assert(COUNT(arm_kinds) <= COUNT(arms->arm), "room for every arm");
    while (at < arms->count && arms->arm[at].kind != kind)
        at++;
    arms->arm[at] = (struct arm){kind, count};
    arms->count += at == arms->count;
}

static int add_named(struct arms *arms, char *item, long count)
{
    const char *name = strsep(&item, ":");
    AUTO_BUF struct buf known = {0};
    bool found = false;

    if (item)
        count = item[strspn(item, "0123456789")] ? 0 : strtol(item, NULL, 10);
    if (count < 1 || count > REQUESTS_MAX)
        return fail(ERROR_USAGE, "--arms: the count of %s must be from 1 to %d", name,
                    REQUESTS_MAX);
    for (const struct arm_kind *kind = arm_kinds; kind->name; kind++) {
        buf_printf(&known, "%s, ", kind->name);
        if (!strcmp(name, kind->name) || !strcmp(name, "all")) {
            add_kind(arms, kind, (int)count);
            found = true;
        }
    }
    return found ? 0
                 : fail(ERROR_USAGE, "there is no arm \"%s\"; choose from %sall", name, known.data);
}

int arms_add(struct arms *arms, const char *list, int count)
{
    AUTO_FREE char *copy = xstrdup(list);

    for (char *rest = copy, *item; (item = strsep(&rest, ","));)
        if (add_named(arms, item, count) < 0)
            return -1;
    return 0;
}

void arms_free(struct arms *arms)
{
    while (arms->count) {
        struct arm *arm = &arms->arm[--arms->count];
        cJSON_Delete(arm->guest);
        free(arm->endpoint);
        process_tree_free(&arm->residents);
    }
}

cJSON *arm_request(const struct arm *arm, const struct environment *env, const cJSON *page)
{
    const struct arm_kind *kind = arm->kind;

    if (kind->browser >= BROWSER_HOST_WARM)
        return host_browser_request(env, page);
    cJSON *request = json_copy(page);
    if (arm->guest)
        json_set(request, "clone", json_copy(json_get(arm->guest, "clone")));
    if (kind->memory_mode)
        json_set_string(json_get(request, "mem"), "mode", kind->memory_mode);
    if (kind->no_replay)
        json_set(json_get(request, "mem"), "no_replay", cJSON_CreateTrue());
    if (kind->network_mode)
        json_set_string(json_get(request, "net"), "mode", kind->network_mode);
    return request;
}

static int pass_through(const char *const *argv, const struct environment *env,
                        const cJSON *request)
{
    AUTO_JSON cJSON *line = pipeline_filter(argv, request, environment_deadline(env));
    return line ? 0 : -1;
}

int arm_fill(const struct environment *env, const cJSON *request)
{
    return pass_through((const char *[]){ARM_PREPARED_ARGV, "--fill", NULL}, env, request);
}

static int start_residents(struct arm *arm, const struct environment *env)
{
    AUTO_JSON cJSON *request = arm_request(arm, env, env->requests->child);
    AUTO_FREE char *profile = environment_path(env, arm->kind->name);

    if (arm->kind->browser == BROWSER_HOST_WARM)
        return (arm->endpoint = host_browser_start(env, profile)) ? 0 : -1;
    if (arm->kind->browser == BROWSER_RUNNING) {
        arm->guest = pipeline_filter((const char *[]){"fc-clone", "--keep", NULL}, request,
                                     environment_deadline(env));
        return arm->guest ? 0 : -1;
    }
    if (arm->kind->memory_mode)
        return pass_through((const char *[]){"fc-memserve", NULL}, env, request);
    if (arm->kind->network_mode)
        return pass_through((const char *[]){"fc-netslot", "--mode", arm->kind->network_mode, NULL},
                            env, request);
    return 0;
}

int arm_set_up(struct arm *arm, const struct environment *env)
{
    AUTO_PROCESS_TREE struct process_tree before = process_tree_take();

    if (start_residents(arm, env) < 0)
        return fail_context("the arm %s", arm->kind->name);
    process_tree_add_newcomers(&arm->residents, &before);
    return 0;
}
