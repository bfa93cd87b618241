#include "bench/host_browser.h"

#include "bake/browser.h"
#include "base/child.h"
#include "base/text.h"
#include "base/wait.h"

#define PROGRAM "chromium-headless-shell"
#define ANNOUNCEMENT "DevTools listening on "

enum { VERSION_SECONDS = 60, QUOTED_MAX = 300 };

static char *find_browser(void)
{
    char *program = find_program(PROGRAM);

    if (!program)
        program = find_program("chromium");
    if (!program)
        error_set(ERROR_UNSUPPORTED, "the host's baselines need " PROGRAM " or chromium on PATH");
    return program;
}

char *host_browser_version(void)
{
    AUTO_FREE char *program = find_browser();
    AUTO_BUF struct buf said = {0};

    if (!program ||
        child_run((char *[]){program, "--version", NULL}, &said, deadline_in(VERSION_SECONDS)) < 0)
        return NULL;
    return xstrndup(buf_text(&said), strcspn(buf_text(&said), "\n"));
}

static void add_flags(struct strings *argv, const struct environment *env, const char *profile)
{
    AUTO_STRINGS struct strings guest =
        browser_argv(PROGRAM, &env->golden.manifest.options.chromium_flags);

    for (size_t i = 1; i < guest.count; i++)
        if (!starts_with(guest.item[i], "--remote-debugging"))
            strings_add(argv, xstrdup(guest.item[i]));
    strings_add(argv, xstrdup("--remote-debugging-port=0"));
    strings_add(argv, xformat("--user-data-dir=%s", profile));
    if (geteuid() == 0)
        strings_add(argv, xstrdup("--no-sandbox"));
    if (!env->replay)
        return;
    strings_add(argv, xstrdup("--no-proxy-server"));
    strings_add(argv, xformat("--host-resolver-rules=MAP *:443 127.0.0.1:%d,MAP * 127.0.0.1:%d",
                              json_int(env->replay, "https", 0), json_int(env->replay, "http", 0)));
}

static char *read_address(int from, double deadline)
{
    AUTO_BUF struct buf said = {0};

    while (said.length < MIB && wait_read(from, &said, deadline) > 0) {
        const char *found = strstr(said.data, ANNOUNCEMENT);
        if (found && strchr(found, '\n')) {
            found += strlen(ANNOUNCEMENT);
            return xstrndup(found, strcspn(found, "\r\n"));
        }
    }
    buf_drop(&said, said.length - MIN(said.length, QUOTED_MAX));
    error_set(ERROR_BROWSER, "the host's Chromium did not start: %s", buf_text(&said));
    return NULL;
}

char *host_browser_start(const struct environment *env, const char *profile)
{
    AUTO_STRINGS struct strings argv = {0};
    char *program = find_browser();
    struct child browser;
    int ends[2];

    if (!program)
        return NULL;
    strings_add(&argv, program);
    add_flags(&argv, env, profile);
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set_errno("cannot make a pipe");
        return NULL;
    }
    AUTO_CLOSE int from = ends[0];
    int started = child_start(
        &browser,
        &(struct child_plan){.argv = argv.item, .fds = (int[]){-1, -1, ends[1]}, .fd_count = 3});
    close(ends[1]);
    close_fd(&browser.pidfd);
    return started < 0 ? NULL : read_address(from, environment_deadline(env));
}

cJSON *host_browser_request(const struct environment *env, const cJSON *request)
{
    return json_make("{'url':%s,'options':{'insecure':%b}}", json_string(request, "url", ""),
                     env->replay != NULL);
}
