/* What a keeper answers on its socket in the run folder, and how to ask it. */
#include "base/home.h"
#include "base/wait.h"
#include "clone/keeper.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

enum { LOG_SHOWN = 60 * KIB, OPERATOR_SECONDS = 2 };

static cJSON *describe(const struct keeper *keeper)
{
    cJSON *line = json_copy(keeper->descriptor), *clone = json_get(line, "clone");

    descriptor_redact(line);
    json_remove(line, "timing");
    if (keeper->claimed) {
        json_remove(clone, "target");
        json_remove(clone, "standby");
    }
    if (keeper->waiting)
        json_remove(clone, "cdp");
    if (keeper->kept)
        keeper_mark_kept(keeper, clone);
    json_set_string(clone, "state",
                    keeper->gateway.client.fd >= 0 ? "claimed"
                    : keeper->waiting              ? "prepared"
                    : keeper->kept                 ? "kept"
                                                   : "ready");
    json_set_number(clone, "age_s", (double)(long)((now_ms() - keeper->born) / 1e3));
    json_set_number(clone, "pid", keeper->machine.vm.process.pid);
    json_set_number(clone, "keeper_pid", getpid());

    /* A data: URL or a script can be longer than a message, and the clone must still be listed. */
    AUTO_FREE char *text = json_print(line);
    if (strlen(text) <= LOG_SHOWN)
        return line;
    cJSON *brief = json_make("{'v':%d,'url':null,'golden':%j,'clone':%j}", DESCRIPTOR_VERSION,
                             json_get(line, "golden"), clone);
    cJSON_Delete(line);
    return brief;
}

static cJSON *open_stream(struct keeper *keeper, struct fds *given)
{
    fds_close(given);
    given->fd[0] = exec_streams_open(&keeper->streams);
    given->count = given->fd[0] >= 0;
    return given->count ? cJSON_CreateObject() : NULL;
}

static cJSON *save(struct keeper *keeper, const struct fds *files)
{
    if (!exec_streams_are_idle(&keeper->streams))
        error_set(ERROR_INPUT, "a command of fc-clone exec is running in it; end that first");
    else if (machine_save(&keeper->machine, keeper->golden, files) == 0)
        return json_make("{'folder':%s,'session':%s,'standby':%j}", keeper->golden->folder,
                         keeper->session.id, keeper->session.standby);
    return NULL;
}

/* `fds` came with the question, and go back with the answer. */
static cJSON *answer(struct keeper *keeper, const cJSON *asked, struct fds *fds)
{
    if (json_is(asked, "ask", "describe"))
        return describe(keeper);
    if (json_is(asked, "ask", "logs")) {
        AUTO_FREE char *text = vm_console_tail(&keeper->machine.vm, LOG_SHOWN);
        return json_make("{'text':%s}", text);
    }
    if (keeper->waiting) {
        error_set(ERROR_INPUT,
                  "the clone is prepared, and stays untouched until a request takes it");
        return NULL;
    }
    if (json_is(asked, "ask", "exec"))
        return open_stream(keeper, fds);
    if (json_is(asked, "ask", "save") && fds->count == SAVED_FILES)
        return save(keeper, fds);
    if (json_is(asked, "ask", "adopt") && fds->count == 1) {
        gateway_adopt(&keeper->gateway, fds->fd[--fds->count],
                      json_string(asked, "acceptance", ""));
        return cJSON_CreateObject();
    }
    error_set(ERROR_PROTOCOL, "the clone's keeper does not know this question");
    return NULL;
}

int keeper_hear_operator(struct keeper *keeper)
{
    AUTO_CLOSE int caller = socket_accept(keeper->control);
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *asked =
        caller < 0 ? NULL : message_receive(caller, &fds, deadline_in(OPERATOR_SECONDS));

    if (!asked)
        return 0;
    if (json_is(asked, "ask", "rm")) {
        keeper->remover = take_fd(&caller);
        return fail(ERROR_LOST, "the clone was removed");
    }
    cJSON *reply = answer(keeper, asked, &fds);
    if (reply)
        message_send(caller, reply, &fds);
    else
        message_send_error(caller);
    return 0;
}

int clone_ask(const char *id, cJSON *question, const struct fds *fds)
{
    AUTO_JSON cJSON *asked = question;
    AUTO_FREE char *name = xformat(CLONE_SOCKET_PREFIX "%s", id);
    AUTO_CLOSE int run = home_open("run");

    if (run < 0)
        return -1;
    AUTO_CLOSE int fd = strchr(id, '/') ? -1 : socket_connect(run, name, SOCK_SEQPACKET);
    if (fd < 0 || message_send(fd, TAKE(asked), fds) < 0)
        return fail(ERROR_INPUT, "there is no clone \"%s\"; see: fc-clone ls", id);
    return take_fd(&fd);
}
