#include "base/message.h"

#include "base/wait.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { MESSAGE_MAX = 128 * KIB, SEND_SECONDS = 10 };

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * MESSAGE_FDS_MAX)];
};

void fds_close(struct fds *fds)
{
    while (fds->count)
        close_fd(&fds->fd[--fds->count]);
}

static int socket_at(int dir, const char *name, int type, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    int length = dir == AT_FDCWD
                     ? snprintf(address.sun_path, room, "%s", name)
                     : snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", dir, name);

    if (length >= (int)room)
        return fail(ERROR_USAGE, "the socket name %s is too long", name);
    AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr *generic = (struct sockaddr *)&address;
    if (fd < 0)
        return fail_errno("cannot make a socket");
    if (listening && (bind(fd, generic, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0))
        return fail_errno("cannot listen on %s", name);
    if (!listening && connect(fd, generic, sizeof address) < 0)
        return fail_errno("cannot connect to %s", name);
    return take_fd(&fd);
}

int socket_listen(int dir, const char *name, int type)
{
    return socket_at(dir, name, type, true);
}

int socket_connect(int dir, const char *name, int type)
{
    return socket_at(dir, name, type, false);
}

int socket_pair(int type, int *ours)
{
    int ends[2];

    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return fail_errno("cannot make a socket");
    *ours = ends[0];
    return ends[1];
}

int socket_accept(int listener)
{
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return fail_errno("cannot accept a connection");
    if (peer.uid != geteuid())
        return fail(ERROR_SYSTEM, "refused a connection from user %u", peer.uid);
    return take_fd(&fd);
}

/* A server that cannot take a client says why, and hangs up. */
static int why_gone(int fd)
{
    AUTO_JSON cJSON *last_word = message_receive(fd, NULL, 0);
    return !last_word && error_is_shortage() ? -1 : fail(ERROR_LOST, "it has gone");
}

int socket_send(int fd, const void *bytes, size_t length, const struct fds *fds)
{
    union control control = {0};
    struct iovec body = {(void *)bytes, length};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    double deadline = deadline_in(SEND_SECONDS);

    if (fds && fds->count) {
        size_t size = fds->count * sizeof(int);
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), fds->fd, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    while (sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
        if (errno == EPIPE || errno == ECONNRESET)
            return why_gone(fd);
        if (errno != EAGAIN)
            return fail_errno("cannot send a message");
        if (wait_fd(fd, POLLOUT, deadline) < 0)
            return -1;
    }
    return 0;
}

ssize_t socket_receive(int fd, void *bytes, size_t length, struct fds *fds, double deadline)
{
    union control control;
    struct iovec body = {bytes, length};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = fds ? &control : NULL,
                             .msg_controllen = fds ? sizeof control : 0};

    if (wait_fd(fd, POLLIN, deadline) < 0)
        return -1;
    ssize_t got = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    if (got < 0 && errno == ECONNRESET) /* reported ahead of a last message */
        got = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0)
        return fail(ERROR_LOST, "it has gone");
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (fds && header && header->cmsg_type == SCM_RIGHTS) {
        fds_close(fds);
        fds->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds->fd, CMSG_DATA(header), fds->count * sizeof(int));
    }
    if (fds && (message.msg_flags & MSG_CTRUNC)) {
        fds_close(fds);
        errno = EMFILE;
        return fail_errno("cannot receive descriptors");
    }
    return got;
}

int message_send(int fd, cJSON *json, const struct fds *fds)
{
    AUTO_FREE char *text = json_print(json);

    cJSON_Delete(json);
    if (strlen(text) > MESSAGE_MAX)
        return fail(ERROR_INPUT, "settings take more than %d bytes", MESSAGE_MAX);
    return socket_send(fd, text, strlen(text), fds);
}

cJSON *message_of_error(void)
{
    return json_make("{'error':{'code':%s,'errno':%d,'message':%s}}", error_name(error_code()),
                     error_number(), error_message());
}

int message_send_error(int fd)
{
    return message_send(fd, message_of_error(), NULL);
}

cJSON *message_receive(int fd, struct fds *fds, double deadline)
{
    if (wait_fd(fd, POLLIN, deadline) < 0)
        return NULL;
    AUTO_FREE char *text = xrealloc(NULL, MESSAGE_MAX);
    ssize_t got = socket_receive(fd, text, MESSAGE_MAX, fds, deadline);
    AUTO_JSON cJSON *json = got < 0 ? NULL : json_parse(text, (size_t)got);

    if (json_get(json, "error")) {
        struct error cause = {error_named(json_string(json, "error.code", "")),
                              json_int(json, "error.errno", 0)};
        snprintf(cause.message, sizeof cause.message, "%s", json_string(json, "error.message", ""));
        error_restore(&cause);
        return NULL;
    }
    return TAKE(json);
}
