#include "replay/server.h"

#include "base/child.h"
#include "base/service.h"
#include "base/wait.h"
#include "replay/site.h"

#include <pthread.h>
#include <sys/socket.h>

enum { LOAD_SECONDS = 300, ANSWER_SECONDS = 20 };

static struct {
    pthread_mutex_t lock;
    struct child site;
    int channel;
    cJSON *order, *ports; /* NULL until the site runs */
} server = {.lock = PTHREAD_MUTEX_INITIALIZER, .channel = -1};

static void stop_site(void)
{
    child_kill(&server.site);
    close_fd(&server.channel);
    cJSON_Delete(TAKE(server.order));
    cJSON_Delete(TAKE(server.ports));
}

/* It is detached because it would otherwise die with this thread. The channel ends it instead. */
static int start_site(const cJSON *order)
{
    stop_site();
    AUTO_CLOSE int theirs = socket_pair(SOCK_SEQPACKET, &server.channel);
    if (theirs < 0)
        return -1;
    server.order = json_copy(order);
    if (child_start(&server.site, &(struct child_plan){.fds = (int[]){-1, -1, -1, theirs},
                                                       .fd_count = SITE_CHANNEL_FD + 1,
                                                       .detached = true,
                                                       .background = true,
                                                       .prepare = site_run,
                                                       .context = server.order}) < 0)
        return -1;
    close_fd(&theirs);
    server.ports = message_receive(server.channel, NULL, deadline_in(LOAD_SECONDS));
    return server.ports ? 0 : -1;
}

static cJSON *ports_for(const cJSON *order)
{
    pthread_mutex_lock(&server.lock);
    bool running = server.ports && !fd_is_ready(server.site.pidfd, POLLIN);
    cJSON *ports = running || start_site(order) == 0 ? json_copy(server.ports) : NULL;
    pthread_mutex_unlock(&server.lock);
    return ports;
}

static cJSON *statistics(void)
{
    pthread_mutex_lock(&server.lock);
    AUTO_JSON cJSON *counts =
        server.ports && message_send(server.channel, cJSON_CreateObject(), NULL) == 0
            ? message_receive(server.channel, NULL, deadline_in(ANSWER_SECONDS))
            : NULL;
    cJSON *report = counts
                        ? json_make("{'v':1,'files':%j,'log':%j}", json_get(server.order, "files"),
                                    json_get(server.order, "log"))
                        : NULL;
    if (report) {
        json_merge(report, server.ports);
        json_merge(report, counts);
    }
    pthread_mutex_unlock(&server.lock);
    if (!report)
        error_set(ERROR_LOST, "the replay server has stopped answering");
    return report;
}

static int reply(int client, cJSON *answer)
{
    if (answer)
        return message_send(client, answer, NULL);
    message_send_error(client);
    return -1;
}

static void serve(int client, const cJSON *first)
{
    if (reply(client, json_is(first, "ask", "hold") ? ports_for(first) : statistics()) < 0)
        return;
    for (cJSON *question; (question = message_receive(client, NULL, NO_DEADLINE));) {
        cJSON_Delete(question);
        reply(client, statistics());
    }
}

int replay_serve(const char *name)
{
    int result = service_run(name, serve);

    pthread_mutex_lock(&server.lock); /* for good: the process is about to end */
    stop_site();
    return result;
}
