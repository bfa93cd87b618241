#include "clone/control_socket.h"

#include "base/home.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

enum { LOG_SHOWN = 60 * KIB, QUESTION_SECONDS = 2 };

static cJSON *describe(const struct clone *clone)
{
    cJSON *line = clone_describe(clone);

    /* A data: URL or a script can be longer than a message, and the clone must still be listed. */
    AUTO_FREE char *text = json_print(line);
    if (strlen(text) <= LOG_SHOWN)
        return line;
    cJSON *brief = json_make("{'v':%d,'url':null,'golden':%j,'clone':%j}", DESCRIPTOR_VERSION,
                             json_get(line, "golden"), json_get(line, "clone"));
    cJSON_Delete(line);
    return brief;
}

static cJSON *open_stream(struct clone *clone, struct fds *given)
{
    fds_close(given);
    given->fd[0] = exec_streams_open(&clone->streams);
    given->count = given->fd[0] >= 0;
    return given->count ? cJSON_CreateObject() : NULL;
}

static cJSON *save(struct clone *clone, const struct fds *files)
{
    if (!exec_streams_are_idle(&clone->streams)) {
        error_set(ERROR_INPUT, "a command of fc-clone exec is running in it; end that first");
        return NULL;
    }
    AUTO_JSON cJSON *standby =
        standby_tab_describe(clone->session.standby ?: clone->machine.standby);
    return machine_save(&clone->machine, clone->golden, files) < 0
               ? NULL
               : json_make("{'folder':%s,'session':%s,'standby':%j}", clone->golden->folder,
                           clone->session.id, standby);
}

/* `fds` came with the question, and go back with the answer. */
static cJSON *answer(struct clone *clone, const cJSON *asked, struct fds *fds)
{
    if (json_is(asked, "ask", "describe"))
        return describe(clone);
    if (json_is(asked, "ask", "logs")) {
        AUTO_FREE char *text = vm_console_tail(&clone->machine.vm, LOG_SHOWN);
        return json_make("{'text':%s}", text);
    }
    if (clone->state == CLONE_PREPARED) {
        error_set(ERROR_INPUT,
                  "the clone is prepared, and stays untouched until a request takes it");
        return NULL;
    }
    if (json_is(asked, "ask", "exec"))
        return open_stream(clone, fds);
    if (json_is(asked, "ask", "save") && fds->count == SAVED_FILES)
        return save(clone, fds);
    if (json_is(asked, "ask", "adopt") && fds->count == 1) {
        gateway_adopt(&clone->gateway, fds->fd[--fds->count], json_string(asked, "acceptance", ""));
        return cJSON_CreateObject();
    }
    error_set(ERROR_PROTOCOL, "the clone's keeper does not know this question");
    return NULL;
}

int control_socket_serve(struct clone *clone)
{
    AUTO_CLOSE int caller = socket_accept(clone->control);
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *asked =
        caller < 0 ? NULL : message_receive(caller, &fds, deadline_in(QUESTION_SECONDS));

    if (!asked)
        return 0;
    if (json_is(asked, "ask", "rm")) {
        clone->remover = take_fd(&caller);
        return fail(ERROR_LOST, "the clone was removed");
    }
    cJSON *reply = answer(clone, asked, &fds);
    if (reply)
        message_send(caller, reply, &fds);
    else
        message_send_error(caller);
    return 0;
}

int control_socket_ask(const char *id, cJSON *question, const struct fds *fds)
{
    AUTO_JSON cJSON *asked = question;
    AUTO_FREE char *name = xformat(CLONE_SOCKET_PREFIX "%s", id);
    AUTO_CLOSE int run = home_open("run");

    if (run < 0)
        return -1;
    AUTO_CLOSE int fd = strchr(id, '/') ? fail(ERROR_INPUT, "not an id")
                                        : socket_connect(run, name, SOCK_SEQPACKET);
    if (fd >= 0 && message_send(fd, TAKE(asked), fds) == 0)
        return take_fd(&fd);
    return error_is_shortage()
               ? fail_context("cannot reach clone %s", id)
               : fail(ERROR_INPUT, "there is no clone \"%s\"; see: fc-clone ls", id);
}
