/* Copy mode for any Firecracker, by its own handshake: a userfaultfd and an unframed JSON array. */
#include "mem/server.h"

#include "base/message.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wait.h"
#include "mem/session_loop.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { HANDSHAKE_MAX = 64 * KIB, HANDSHAKE_SECONDS = 5, EXIT_SECONDS = 5 };

static struct {
    struct memory_state *state;
    struct shared_memory *shared;
    bool prefault;
    void (*report)(const cJSON *figures);
    int stopping;             /* readable once a signal has come */
    pthread_rwlock_t running; /* each session holds it for reading */
} server = {.running = PTHREAD_RWLOCK_INITIALIZER};

static bool is_userfaultfd(int fd)
{
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);
    char target[64] = "";

    return readlink(path, target, sizeof target - 1) > 0 &&
           !strcmp(target, "anon_inode:[userfaultfd]");
}

static cJSON *read_handshake(int peer, struct fds *fds)
{
    AUTO_FREE char *text = xalloc(HANDSHAKE_MAX);
    double deadline = deadline_in(HANDSHAKE_SECONDS);
    AUTO_JSON cJSON *regions = NULL;

    for (size_t length = 0; !regions && length < HANDSHAKE_MAX;) {
        ssize_t got = socket_receive(peer, text + length, HANDSHAKE_MAX - length, fds, deadline);
        if (got < 0)
            break;
        length += (size_t)got;
        regions = json_parse(text, length);
    }
    if (regions && fds->count == 1 && is_userfaultfd(fds->fd[0]))
        return TAKE(regions);
    error_set(ERROR_PROTOCOL, "malformed handshake: %s",
              regions ? "no userfaultfd came with it" : "not JSON");
    return NULL;
}

/* Returns when the peer has gone or the server is stopping. */
static int serve_session(struct session *session, int peer)
{
    AUTO_CLOSE int either = epoll_create1(EPOLL_CLOEXEC);

    if (epoll_ctl(either, EPOLL_CTL_ADD, session->pidfd >= 0 ? session->pidfd : peer,
                  &(struct epoll_event){.events = EPOLLIN}) < 0 ||
        epoll_ctl(either, EPOLL_CTL_ADD, server.stopping,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        return fail_errno("cannot watch the VMM");
    memory_state_admit(server.state, session, server.prefault);
    int result = session_serve(session, either);
    memory_state_dismiss(server.state, session);

    /* Without us it would hang at its next fault, for ever. */
    pidfd_send_signal(session->pidfd, SIGKILL, NULL, 0);
    return result;
}

/* Its memory is gone by the time we know it has ended, so only its faults can teach. */
static void learn(const struct session *session)
{
    struct memory_state *state = server.state;
    AUTO_FREE unsigned char *seen = xalloc(state->sources.pages);

    for (size_t i = 0; i < session->order->length / sizeof(uint32_t); i++)
        seen[((const uint32_t *)session->order->data)[i]] = SEEN_PRESENT;
    pthread_mutex_lock(&state->lock);
    working_set_merge(&state->set, session->plan, seen, true);
    pthread_mutex_unlock(&state->lock);
}

static void *attend(void *argument)
{
    AUTO_CLOSE int peer = thread_fd(argument);
    AUTO_FDS struct fds fds = {0};
    AUTO_BUF struct buf order = {0};
    struct ucred who = {0};

    pthread_rwlock_rdlock(&server.running);
    getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who});
    AUTO_CLOSE int pidfd = pidfd_open(who.pid, 0);
    AUTO_JSON cJSON *regions = read_handshake(peer, &fds);
    struct session session = {server.shared, MEMORY_COPY, who.pid, pidfd, -1, fds.fd[0], &order};
    int result = regions ? session_begin(&session, regions) : -1;

    if (result == 0) {
        set_nonblocking(session.faults);
        result = serve_session(&session, peer);
    } else if (fds.count && is_userfaultfd(fds.fd[0])) {
        pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
    }
    AUTO_JSON cJSON *figures = json_make("{'v':1,'pid':%d,'faults':%f,'replayed':%f}", who.pid,
                                         session.counts.faults, session.counts.prefaulted);
    if (result < 0)
        json_set(figures, "error",
                 json_make("{'code':%s,'message':%s}", error_name(error_code()), error_message()));
    else if (server.prefault)
        learn(&session);
    server.report(figures);
    session_end(&session);
    pthread_rwlock_unlock(&server.running);
    return NULL;
}

int memory_listen(struct memory_state *state, const char *path, bool prefault,
                  void (*report)(const cJSON *figures))
{
    AUTO_CLOSE int probe = socket_connect(AT_FDCWD, path, SOCK_DGRAM);
    struct stat status;

    if (probe < 0 && errno == ECONNREFUSED && lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        unlink(path); /* a killed server's */
    server.state = state;
    server.shared = sources_copy(&state->sources);
    if (!server.shared)
        return -1;
    server.prefault = prefault;
    server.report = report;
    server.stopping = stop_signals();
    mode_t mask = umask(0177);
    AUTO_CLOSE int listener = socket_listen(AT_FDCWD, path, SOCK_STREAM);
    umask(mask);
    if (listener < 0)
        return -1;

    struct pollfd watched[] = {{listener, POLLIN, 0}, {server.stopping, POLLIN, 0}};
    int ready;
    while ((ready = wait_any(watched, COUNT(watched), NO_DEADLINE)) > 0 && !watched[1].revents) {
        /* The socket's mode admits only its owner, who may give it to a jailed VMM's user. */
        int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (peer >= 0)
            thread_attend(attend, peer);
    }
    unlink(path);
    pthread_rwlock_timedwrlock(&server.running, &(struct timespec){time(NULL) + EXIT_SECONDS, 0});
    return MIN(ready, 0);
}
