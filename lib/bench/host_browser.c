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
        error_set("unsupported", "the host's baselines need " PROGRAM " or chromium on PATH");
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

static void add_flags(struct names *argv, const struct rig *rig, const char *profile)
{
    AUTO_JSON cJSON *settings = json_make("{'browser':%s,'chromium_flag':%j}", PROGRAM,
                                          json_get(rig->golden.manifest, "options.chromium_flag"));
    AUTO_JSON cJSON *browser = cJSON_CreateObject();

    browser_describe(browser, settings);
    for (const cJSON *flag = json_get(browser, "argv")->child->next; flag; flag = flag->next)
        if (!starts_with(flag->valuestring, "--remote-debugging"))
            names_add(argv, xstrdup(flag->valuestring));
    names_add(argv, xstrdup("--remote-debugging-port=0"));
    names_add(argv, xformat("--user-data-dir=%s", profile));
    if (geteuid() == 0)
        names_add(argv, xstrdup("--no-sandbox"));
    if (!rig->replay)
        return;
    names_add(argv, xstrdup("--no-proxy-server"));
    names_add(argv, xformat("--host-resolver-rules=MAP *:443 127.0.0.1:%d,MAP * 127.0.0.1:%d",
                            json_int(rig->replay, "https", 0), json_int(rig->replay, "http", 0)));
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
    error_set("browser", "the host's Chromium did not start: %s", buf_text(&said));
    return NULL;
}

char *host_browser_start(const struct rig *rig, const char *profile)
{
    AUTO_NAMES struct names argv = {0};
    char *program = find_browser();
    struct child browser;
    int ends[2];

    if (!program)
        return NULL;
    names_add(&argv, program);
    add_flags(&argv, rig, profile);
    if (pipe2(ends, O_CLOEXEC) < 0) {
        error_set_errno("cannot make a pipe");
        return NULL;
    }
    AUTO_CLOSE int from = ends[0];
    int started = child_start(
        &browser,
        &(struct child_plan){.argv = argv.name, .fds = (int[]){-1, -1, ends[1]}, .fd_count = 3});
    close(ends[1]);
    close_fd(&browser.pidfd);
    return started < 0 ? NULL : read_address(from, rig_deadline(rig));
}

cJSON *host_browser_request(const struct rig *rig, const cJSON *request)
{
    return json_make("{'url':%s,'options':{'insecure':%b}}", json_string(request, "url", ""),
                     rig->replay != NULL);
}
