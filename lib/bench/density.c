#include "bench/density.h"

#include "base/wait.h"
#include "bench/host_browser.h"
#include "bench/record.h"
#include "bench/stats.h"
#include "job/pipeline.h"
#include "shot/shot.h"

#include <signal.h>

enum { END_SECONDS = 30, READINGS = 50, READING_GAP_MS = 10 };

static double meminfo_mib(const char *label)
{
    return (double)file_number("/proc/meminfo", label, 0) / 1024;
}

/* These lists can hold hundreds of MiB, and would pass for memory in use. */
static double per_cpu_free_mib(void)
{
    AUTO_BUF struct buf zones = {0};
    double pages = 0;

    file_read(AT_FDCWD, "/proc/zoneinfo", 16 * MIB, &zones);
    for (const char *at = buf_text(&zones); (at = strstr(at, " count:")); at++)
        pages += strtod(at + strlen(" count:"), NULL);
    return pages * (double)sysconf(_SC_PAGESIZE) / MIB;
}

static struct host_memory read_host_memory(void)
{
    return (struct host_memory){meminfo_mib("MemAvailable:") + per_cpu_free_mib(),
                                meminfo_mib("\nShmem:"),
                                meminfo_mib("\nPageTables:") + meminfo_mib("SecPageTables:") +
                                    meminfo_mib("KernelStack:") + meminfo_mib("SUnreclaim:")};
}

/*
 * A virtual machine's kernel tells its hypervisor which pages are free, and meanwhile takes them
 * off its lists, 128 MiB at a time. No event says when, so the best of many readings counts.
 */
static struct host_memory host_memory(void)
{
    struct host_memory best = read_host_memory();

    for (int i = 0; i < READINGS; i++) {
        wait_any(NULL, 0, now_ms() + READING_GAP_MS);
        struct host_memory now = read_host_memory();
        best = now.available > best.available ? now : best;
    }
    return best;
}

void density_begin(struct density *density, const struct environment *env, bool clones)
{
    process_tree_end(&env->outside, SIGTERM, deadline_in(END_SECONDS));
    *density = (struct density){env, clones, host_memory()};
}

/* The line of a browser that is ready for `page`, with its address in "clone.cdp" or "cdp". */
static cJSON *start_browser(const struct density *density, const cJSON *page)
{
    const struct environment *env = density->env;

    if (density->clones) {
        AUTO_PIPELINE struct pipeline pipeline = {0};
        const char *const *stages[] = {(const char *[]){"fc-clone", NULL}, NULL};
        AUTO_JSON cJSON *line = pipeline_start(&pipeline, stages, page) < 0
                                    ? NULL
                                    : pipeline_line(&pipeline, environment_deadline(env));
        return pipeline_check(line) < 0 ? NULL : TAKE(line);
    }
    AUTO_FREE char *name = xformat("profiles/%zu", density->count);
    AUTO_FREE char *profile = environment_path(env, name);
    AUTO_FREE char *address = host_browser_start(env, profile);
    cJSON *line = address ? host_browser_request(env, page) : NULL;
    if (line)
        json_set_string(line, "cdp", address);
    return line;
}

/* fc-cdp-shot would close the page, so its library is used, and the connection held. */
static int show_page(struct density *density, struct cdp *cdp, const cJSON *page)
{
    AUTO_JSON cJSON *line = start_browser(density, page);

    if (!line)
        return -1;
    AUTO_REQUEST struct request request = request_read(line);
    AUTO_SHOT_SETTINGS struct shot_settings settings = shot_settings_default();
    AUTO_SHOT struct shot shot = {cdp,
                                  line,
                                  &settings,
                                  request.clone.target,
                                  standby_tab_or_null(&request.clone.standby),
                                  .deadline = deadline_in(environment_timeout(density->env)),
                                  .clock = now_ms()};
    settings.fail_on_status = true;
    if (shot_settings_apply(&settings, request.options, SHOT_FROM_REQUEST) < 0 ||
        cdp_connect(cdp, density->clones ? request.clone.cdp : json_string(line, "cdp", ""),
                    request.clone.proof, shot.deadline) < 0)
        return -1;
    return shot_take(&shot);
}

/* A browser that has died would make the rest look cheap. */
static int check_all_alive(const struct density *density)
{
    for (size_t i = 0; i < density->count; i++) {
        AUTO_JSON cJSON *version = cdp_call(density->held[i], NULL, "Browser.getVersion", NULL,
                                            environment_deadline(density->env));
        if (!version)
            return fail_context("browser %zu", i + 1);
    }
    return 0;
}

/* The guests' part of the PSS, apart from the VMMs' own: an emulator's translated code is large. */
static double guests_private_mib(const struct density *density)
{
    double mib = 0;

    for (size_t i = 0; i < density->count; i++) {
        AUTO_JSON cJSON *status = cdp_ask_keeper(density->held[i], json_make("{'fcvm':'status'}"),
                                                 environment_deadline(density->env));
        mib += json_number(status, "usage.private_mib", NAN);
    }
    return mib;
}

/*
 * PSS counts mapped file pages, which MemAvailable takes to be free; it misses shared memory that
 * nobody has mapped, and the kernel's own. What is left over after those is unexplained.
 */
static void add_figures(cJSON *point, const struct density *density)
{
    struct host_memory now = host_memory();
    AUTO_JSON cJSON *pss = process_tree_memory(&density->env->outside);
    double taken = density->empty.available - now.available;
    double shmem = now.shmem - density->empty.shmem, kernel = now.kernel - density->empty.kernel;

    json_merge(point, pss);
    if (density->clones)
        json_set_number(point, "guest_private_mib", stats_round(guests_private_mib(density)));
    json_set_number(point, "available_mib", stats_round(taken));
    json_set_number(point, "shmem_mib", stats_round(shmem));
    json_set_number(point, "kernel_mib", stats_round(kernel));
    json_set_number(point, "unexplained_mib",
                    stats_round(taken - json_number(pss, "pss_anon_mib", 0) - shmem - kernel));
}

cJSON *density_add(struct density *density)
{
    const cJSON *pages = density->env->requests;
    int site = (int)density->count % cJSON_GetArraySize(pages);
    struct cdp *cdp = xalloc(sizeof *cdp);

    density->held = xrealloc(density->held, (density->count + 1) * sizeof(struct cdp *));
    density->held[density->count++] = cdp;
    cJSON *point = json_make("{'side':%s,'n':%d,'site':%d}", density->clones ? "clones" : "host",
                             (int)density->count, site);
    if (show_page(density, cdp, cJSON_GetArrayItem(pages, site)) < 0 ||
        check_all_alive(density) < 0)
        json_set(point, "error", record_error("render"));
    else
        add_figures(point, density);
    return point;
}

void density_end(struct density *density)
{
    AUTO_FREE char *profiles = environment_path(density->env, "profiles");

    for (size_t i = 0; i < density->count; i++) {
        cdp_close(density->held[i]);
        free(density->held[i]);
    }
    free(density->held);
    process_tree_end(&density->env->outside, SIGTERM, deadline_in(END_SECONDS));
    remove_tree(AT_FDCWD, profiles);
    *density = (struct density){0};
}
