#include "base/service.h"

#include "base/cgroup.h"
#include "base/child.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/home.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wait.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { ANSWER_SECONDS = 30, FULL_SECONDS = 1 };

static struct {
    pthread_mutex_t lock;
    int clients;
    double leave_at;
    int changed; /* an eventfd */
    void (*serve)(int client, const cJSON *first);
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int lock_run_folder(void)
{
    AUTO_CLOSE int run = home_open("run");

    if (run < 0 || file_lock(run, LOCK_EX, deadline_in(ANSWER_SECONDS)) < 0)
        return -1;
    return take_fd(&run);
}

static int orphan(void *unused)
{
    (void)unused;
    pid_t pid = fork();
    if (pid > 0)
        _exit(0);
    return pid < 0 ? fail_errno("cannot start a server") : 0;
}

int service_spawn(const char *program, const char *flag, const char *name, int socket)
{
    AUTO_FREE char *path = find_sibling(program);
    struct child child;

    if (!path)
        return -1;
    struct child_plan plan = {.argv = (char *[]){path, (char *)flag, (char *)name, NULL},
                              .fds = (int[]){-1, -1, -1, socket},
                              .fd_count = SERVICE_LISTENER_FD + 1,
                              .detached = true,
                              .prepare = orphan};
    return child_start(&child, &plan) < 0 ? -1 : child_wait(&child, deadline_in(ANSWER_SECONDS));
}

int service_connect(const char *program, const char *key)
{
    struct stat net = {0}, pids = {0};

    stat("/proc/self/ns/net", &net);
    stat("/proc/self/ns/pid", &pids);
    /* A server ends with the unit that started it, and counts against that unit's limits. */
    AUTO_FREE char *unit = own_cgroup_unit();
    AUTO_FREE char *limits = limits_describe();
    AUTO_FREE char *whole = xformat("%s %ju %ju %s %s %s", FCVM_VERSION, (uintmax_t)net.st_ino,
                                    (uintmax_t)pids.st_ino, unit, limits, key);
    AUTO_FREE char *sum = digest_text(whole);
    AUTO_FREE char *name = xformat("%s.%.24s", program, sum);
    AUTO_CLOSE int run = lock_run_folder();
    if (run < 0)
        return -1;
    AUTO_CLOSE int fd = socket_connect(run, name, SOCK_SEQPACKET);
    if (fd >= 0 || (errno != ENOENT && errno != ECONNREFUSED))
        return take_fd(&fd);

    unlinkat(run, name, 0);
    AUTO_CLOSE int listener = socket_listen(run, name, SOCK_SEQPACKET);
    if (listener < 0 || service_spawn(program, "--server", name, listener) < 0)
        return -1;
    return socket_connect(run, name, SOCK_SEQPACKET);
}

cJSON *service_ask_all(const char *prefix, cJSON *question)
{
    AUTO_JSON cJSON *asked = question;
    AUTO_CLOSE int run = home_open("run");
    AUTO_STRINGS struct strings names = {0};
    AUTO_JSON cJSON *answers = cJSON_CreateArray();

    if (run < 0 || folder_list(run, ".", &names) < 0)
        return NULL;
    STRINGS_EACH (name, names) {
        if (!starts_with(name, prefix))
            continue;
        AUTO_CLOSE int fd = socket_connect(run, name, SOCK_SEQPACKET);
        if (fd < 0 && error_is_shortage())
            return NULL;
        if (fd >= 0 && message_send(fd, json_copy(asked), NULL) == 0)
            cJSON_AddItemToArray(answers, message_receive(fd, NULL, deadline_in(ANSWER_SECONDS)));
    }
    return TAKE(answers);
}

int service_listen(const char *name)
{
    AUTO_CLOSE int run = lock_run_folder();
    return run < 0 ? -1 : socket_listen(run, name, SOCK_SEQPACKET);
}

void service_unlisten(const char *name)
{
    AUTO_CLOSE int run = home_open("run");
    unlinkat(run, name, 0);
}

static bool is_stale(int run, const char *name)
{
    struct stat status;

    if (fstatat(run, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if (S_ISSOCK(status.st_mode)) {
        /* The wrong type on purpose: a live listener refuses it differently, and is not woken. */
        AUTO_CLOSE int fd = socket_connect(run, name, SOCK_DGRAM);
        return fd < 0 && errno == ECONNREFUSED;
    }
    return file_is_abandoned(run, name);
}

/* Removes what killed processes left behind. */
static void sweep(void)
{
    AUTO_CLOSE int run = lock_run_folder();
    AUTO_STRINGS struct strings names = folder_names(run, ".");

    for (size_t i = 0; i < names.count; i++)
        if (is_stale(run, names.item[i]))
            unlinkat(run, names.item[i], 0);
    close_fd(&run);
    cgroup_sweep();
}

/* It reads no input, and ignores the signals that ask the server to stop. */
static int sweep_after_server(void *unused)
{
    if (orphan(unused) < 0)
        return -1;
    prctl(PR_SET_NAME, "fc-sweep");
    stop_signals();
    wait_fd(STDIN_FILENO, POLLIN, NO_DEADLINE);
    cgroup_sweep();
    return 0;
}

static void leave_a_sweeper(void)
{
    AUTO_CLOSE int self = pidfd_open(getpid(), 0);
    struct child_plan plan = {.fds = &self,
                              .fd_count = 1,
                              .detached = true,
                              .background = true,
                              .prepare = sweep_after_server};
    struct child child;

    if (self >= 0 && chdir("/") == 0 && child_start(&child, &plan) == 0)
        child_wait(&child, deadline_in(ANSWER_SECONDS));
}

int service_keep_only(const cap_value_t *kept, size_t count)
{
    if (cgroup_sweep_needs_privilege())
        leave_a_sweeper();
    return keep_only_capabilities(kept, count);
}

static void count_client(int change, double linger)
{
    pthread_mutex_lock(&server.lock);
    server.clients += change;
    server.leave_at = MAX(server.leave_at, deadline_in(linger));
    pthread_mutex_unlock(&server.lock);
    eventfd_write(server.changed, 1);
}

static void *attend(void *argument)
{
    int client = thread_fd(argument);
    AUTO_JSON cJSON *first = message_receive(client, NULL, deadline_in(ANSWER_SECONDS));

    if (first)
        server.serve(client, first);
    close(client);
    count_client(-1, json_number(first, "linger", 0));
    return NULL;
}

/* Returns false if a shortage, as of descriptors, leaves the client in the listener's backlog. */
static bool admit(void)
{
    int client = socket_accept(SERVICE_LISTENER_FD);

    if (client < 0)
        return !error_is_shortage() || errno == EAGAIN;
    count_client(1, 0);
    if (thread_detach(attend, thread_argument(client)) < 0) {
        message_send_error(client);
        close(client);
        count_client(-1, 0);
    }
    return true;
}

/* Removes and closes the listener, unless a client is waiting to be accepted. */
static bool leave(int run, const char *name, bool regardless)
{
    int locked = file_lock(run, LOCK_EX, deadline_in(ANSWER_SECONDS));
    bool leaving = regardless || !fd_is_ready(SERVICE_LISTENER_FD, POLLIN);

    if (leaving) {
        unlinkat(run, name, 0);
        close(SERVICE_LISTENER_FD);
    }
    if (locked == 0)
        flock(run, LOCK_UN);
    return leaving;
}

int service_run(const char *name, void (*serve)(int client, const cJSON *first))
{
    AUTO_CLOSE int run = home_open("run");
    AUTO_CLOSE int stop = stop_signals();

    if (run < 0 || chdir("/") < 0)
        return -1;
    limits_raise();
    /* Threads come and go, and a heap for each would creep up to the most that any ever held. */
    mallopt(M_ARENA_MAX, 1);
    fcntl(SERVICE_LISTENER_FD, F_SETFD, FD_CLOEXEC);
    server.serve = serve;
    server.changed = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server.leave_at = deadline_in(1);

    for (bool left = false, full = false; !left;) {
        struct pollfd watched[] = {{full ? -1 : SERVICE_LISTENER_FD, POLLIN, 0},
                                   {server.changed, POLLIN, 0},
                                   {stop, POLLIN, 0}};
        eventfd_t ignored;

        pthread_mutex_lock(&server.lock);
        double deadline = server.clients ? NO_DEADLINE : server.leave_at;
        pthread_mutex_unlock(&server.lock);
        int ready = wait_any(watched, COUNT(watched), full ? deadline_in(FULL_SECONDS) : deadline);
        if ((ready == 0 && !full) || ready < 0 || watched[2].revents)
            left = leave(run, name, ready < 0 || watched[2].revents);
        else
            full = watched[0].revents && !admit();
        eventfd_read(server.changed, &ignored);
    }
    if (faccessat(run, "../run", F_OK, 0) == 0) /* a home that was removed stays removed */
        sweep();
    return 0;
}
