#include "replay/client.h"

#include "base/service.h"
#include "base/wait.h"

#include <sys/stat.h>

enum { LOAD_SECONDS = 300, ANSWER_SECONDS = 30 };

static int identify(const char *path, bool log, struct buf *key)
{
    AUTO_CLOSE int fd =
        open(path, (log ? O_WRONLY | O_CREAT : O_RDONLY) | O_NONBLOCK | O_CLOEXEC, 0666);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail(ERROR_USAGE, "cannot %s %s: %s", log ? "write" : "read", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(ERROR_USAGE, "%s is not a plain file", path);
    buf_printf(key, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (!log)
        buf_printf(key, " %jd %jd.%ld", (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
    buf_add_text(key, "\n");
    return 0;
}

int replay_hold(const struct replay_settings *settings, cJSON **server)
{
    const char *log = settings->log;
    AUTO_JSON cJSON *files = json_of_strings(&settings->captures);
    AUTO_BUF struct buf key = {0};

    STRINGS_EACH (file, settings->captures)
        if (identify(file, false, &key) < 0)
            return -1;
    if (log && identify(log, true, &key) < 0)
        return -1;
    AUTO_CLOSE int held = service_connect("fc-reqbench", buf_text(&key));
    if (held < 0 || message_send(held,
                                 json_make("{'ask':'hold','files':%j,'log':%s,'linger':%f}", files,
                                           log, settings->linger),
                                 NULL) < 0)
        return fail_context("the replay server");
    *server = message_receive(held, NULL, deadline_in(LOAD_SECONDS));
    if (!*server)
        return error_code() != ERROR_INPUT ? fail_context("the replay server") : -1;
    return take_fd(&held);
}

/* The server, and later stages, have other working directories and other streams. */
static cJSON *anchored(const char *path, bool log)
{
    AUTO_BUF struct buf ignored = {0};

    if (identify(path, log, &ignored) < 0)
        return NULL;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        error_set(ERROR_USAGE, "cannot find %s: %s", path, strerror(errno));
    return real ? cJSON_CreateString(real) : NULL;
}

static void release(struct replay_hold *hold)
{
    close_fd(&hold->connection);
    strings_free(&hold->ports.tls);
}

static struct replay_hold take(const struct replay_settings *settings)
{
    AUTO_JSON cJSON *ports = NULL;
    int connection = replay_hold(settings, &ports);

    return (struct replay_hold){connection, replay_ports_read(ports)};
}

int replay_net_hold(const struct net_settings *net)
{
    if (!net->replay.captures.count)
        return net_hold(net, NULL);
    __attribute__((cleanup(release))) struct replay_hold hold = take(&net->replay);
    return hold.connection < 0 ? -1 : net_hold(net, &hold);
}

int replay_slot_request(struct slot *slot, const struct net_settings *net, bool closed)
{
    if (!net->replay.captures.count)
        return slot_request(slot, net, closed, NULL);
    __attribute__((cleanup(release))) struct replay_hold hold = take(&net->replay);
    return hold.connection < 0 ? -1 : slot_request(slot, net, closed, &hold);
}

int replay_open(struct replay *replay, const struct strings *files, const char *log, double linger)
{
    *replay = (struct replay){-1, json_make("{'replay_linger':%f}", linger)};
    AUTO_JSON cJSON *log_path = log ? anchored(log, true) : NULL;

    if (log && !log_path)
        return -1;
    for (size_t i = 0; i < files->count; i++) {
        AUTO_JSON cJSON *path = anchored(files->item[i], false);
        if (!path)
            return -1;
        if (cJSON_Compare(path, log_path, true))
            return fail(ERROR_USAGE, "%s cannot be both a capture and the log", log);
        json_append(replay->net, "replay", TAKE(path));
    }
    if (log)
        json_set(replay->net, "replay_log", TAKE(log_path));
    AUTO_NET_SETTINGS struct net_settings settings = {0};
    if (net_settings_read(&settings, replay->net, NULL) == 0)
        replay->held = replay_hold(&settings.replay, &replay->server);
    return replay->held < 0 ? -1 : 0;
}

void replay_close(struct replay *replay)
{
    close_fd(&replay->held);
    cJSON_Delete(TAKE(replay->net));
    cJSON_Delete(TAKE(replay->server));
}

int replay_direct(const struct replay *replay, cJSON *request)
{
    if (json_get(request, "clone"))
        return fail(ERROR_USAGE, "the request has its clone already: put replay before fc-clone");
    if (json_string(request, "net.proxy", NULL) || json_string(request, "options.proxy", NULL))
        return fail(ERROR_USAGE, "a replayed request cannot have a proxy");
    cJSON *net = json_object(request, "net");
    json_remove(net, "replay_log");
    json_merge(net, replay->net);
    json_set(json_object(request, "options"), "insecure", cJSON_CreateTrue());
    json_set(request, "replay", json_copy(replay->server));
    json_remove(json_get(request, "replay"), "tls");
    return 0;
}

cJSON *replay_counts(const struct replay *replay)
{
    return message_send(replay->held, cJSON_CreateObject(), NULL) < 0
               ? NULL
               : message_receive(replay->held, NULL, deadline_in(ANSWER_SECONDS));
}
