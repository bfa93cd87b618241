#include "clone/control_client.h"

#include <sys/socket.h>

#include "base/home.h"
#include "base/wait.h"

enum { ANSWER_SECONDS = 60 };

int control_ask(const char *id, cJSON *question, const struct fds *fds)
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

cJSON *control_list(const char *id, const char *what)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_CLOSE int keeper = control_ask(id, json_make("{'ask':%s}", what), NULL);
    AUTO_JSON cJSON *reply =
        keeper < 0 ? NULL : message_receive(keeper, &fds, deadline_in(ANSWER_SECONDS));

    return reply ? json_from_file(fds.count ? fds.fd[0] : -1) : NULL;
}
