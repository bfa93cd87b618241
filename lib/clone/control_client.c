#include "clone/control_client.h"

#include <sys/socket.h>

#include "base/home.h"
#include "base/service.h"
#include "base/wait.h"

enum { ANSWER_SECONDS = 60, ID_DIGITS = 12 };

/* Clients choose names, so the id of a clone that has just ended must never be taken for one. */
static bool looks_like_id(const char *word)
{
    return strlen(word) == ID_DIGITS && strspn(word, "0123456789abcdef") == ID_DIGITS;
}

char *control_find(const char *word)
{
    AUTO_JSON cJSON *answers =
        looks_like_id(word)
            ? cJSON_CreateArray()
            : service_ask_all(SERVER_SOCKET_PREFIX, json_make("{'ask':'find','name':%s}", word));
    AUTO_BUF struct buf choices = {0};
    const cJSON *answer, *lease;
    const char *id = word;
    size_t count = 0;

    cJSON_ArrayForEach (answer, answers) {
        cJSON_ArrayForEach (lease, json_get(answer, "leases")) {
            id = json_string(lease, "id", "");
            buf_printf(&choices, "%s%s (%s)", count++ ? ", " : "", id,
                       json_string(lease, "name", ""));
        }
    }
    if (count > 1)
        error_set(ERROR_INPUT, "several leases are called \"%s\"; choose one of: %s", word,
                  choices.data);
    return !answers || count > 1 ? NULL : xstrdup(id);
}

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

int control_hold(const char *id)
{
    return control_ask(id, json_make("{'ask':'hold'}"), NULL);
}

cJSON *control_query(const char *word, const char *what)
{
    AUTO_FREE char *id = control_find(word);
    AUTO_CLOSE int keeper = id ? control_ask(id, json_make("{'ask':%s}", what), NULL) : -1;

    return keeper < 0 ? NULL : message_receive(keeper, NULL, deadline_in(ANSWER_SECONDS));
}

cJSON *control_list(const char *id, const char *what)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_CLOSE int keeper = control_ask(id, json_make("{'ask':%s}", what), NULL);
    AUTO_JSON cJSON *reply =
        keeper < 0 ? NULL : message_receive(keeper, &fds, deadline_in(ANSWER_SECONDS));

    return reply ? json_from_file(fds.count ? fds.fd[0] : -1) : NULL;
}
