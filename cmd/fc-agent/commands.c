/* Commands run for `fc-clone exec`, as root, on pipes or a terminal. */
#include "agent.h"

#include "base/child.h"

#include <pty.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

static struct command {
    unsigned stream; /* 0 when free */
    pid_t pid;
    int fd[FDS_PER_COMMAND];
    bool terminal;
    struct buf input;
} commands[COMMANDS_MAX];

static struct command *find(unsigned stream)
{
    for (size_t i = 0; i < COMMANDS_MAX; i++)
        if (commands[i].stream == stream)
            return &commands[i];
    return NULL;
}

static void release(struct command *command)
{
    for (int i = 0; i < FDS_PER_COMMAND; i++)
        close_fd(&command->fd[i]);
    buf_free(&command->input);
    *command = (struct command){0};
}

static int prepare(void *context)
{
    setenv("HOME", "/root", true);
    setenv("TERM", "xterm", true);
    if (((struct command *)context)->terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return fail_errno("cannot take the terminal");
    return 0;
}

static int open_streams(struct command *command, int theirs[FDS_PER_COMMAND],
                        struct exec_terminal size)
{
    struct winsize window = {.ws_row = size.rows, .ws_col = size.columns};

    if (command->terminal) {
        if (openpty(&command->fd[0], &theirs[0], NULL, NULL, &window) < 0)
            return fail_errno("cannot make a terminal");
        command->fd[1] = dup(command->fd[0]);
        theirs[1] = dup(theirs[0]);
        theirs[2] = dup(theirs[0]);
    }
    for (int i = 0; i < FDS_PER_COMMAND; i++) {
        int ends[2];
        if (!command->terminal && pipe2(ends, O_CLOEXEC) < 0)
            return fail_errno("cannot make a pipe");
        if (!command->terminal) {
            command->fd[i] = ends[i == STDIN_FILENO];
            theirs[i] = ends[i != STDIN_FILENO];
        }
        set_nonblocking(command->fd[i]);
    }
    return 0;
}

static int start(const struct frame *frame)
{
    struct command *command = find(0);
    int theirs[FDS_PER_COMMAND] = {-1, -1, -1};
    struct exec_terminal size;
    struct child child;

    if (!command)
        return fail(ERROR_SYSTEM, "more than %d commands at once", COMMANDS_MAX);
    if (frame->length <= sizeof size)
        return fail(ERROR_PROTOCOL, "no command");
    memcpy(&size, frame->payload, sizeof size);
    AUTO_STRINGS struct strings argv =
        frame_unpack(frame->payload + sizeof size, frame->length - sizeof size);
    struct child_plan plan = {.argv = argv.item,
                              .fds = theirs,
                              .fd_count = FDS_PER_COMMAND,
                              .detached = true,
                              .prepare = prepare,
                              .context = command};

    *command = (struct command){frame->stream, 0, {-1, -1, -1}, size.rows > 0};
    int result = open_streams(command, theirs, size) < 0 ? -1 : child_start(&child, &plan);
    for (int i = 0; i < FDS_PER_COMMAND; i++)
        close_fd(&theirs[i]);
    if (result < 0) {
        release(command);
        return -1;
    }
    close_fd(&child.pidfd);
    command->pid = child.pid;
    return 0;
}

void commands_handle(const struct frame *frame, struct buf *out)
{
    struct command *command = frame->stream ? find(frame->stream) : NULL;
    struct exec_terminal size;

    if (frame->type == FRAME_EXEC && start(frame) < 0) {
        AUTO_FREE char *line = xformat("%s\n", error_message());
        frame_add(out, FRAME_STDERR, frame->stream, line, strlen(line));
        frame_add(out, FRAME_EXIT, frame->stream, &(uint8_t){127}, 1);
    }
    if (!command)
        return;
    if (frame->type == FRAME_STDIN && frame->length) {
        buf_add(&command->input, frame->payload, frame->length);
    } else if (frame->type == FRAME_STDIN && command->terminal) {
        buf_add_text(&command->input, "\004");
    } else if (frame->type == FRAME_STDIN) {
        close_fd(&command->fd[STDIN_FILENO]);
    } else if (frame->type == FRAME_RESIZE && frame->length == sizeof size) {
        memcpy(&size, frame->payload, sizeof size);
        ioctl(command->fd[1], TIOCSWINSZ, &(struct winsize){size.rows, size.columns, 0, 0});
    } else if (frame->type == FRAME_KILL) {
        kill(-command->pid, SIGKILL);
    }
}

void commands_watch(struct pollfd *fds, bool may_read)
{
    for (const struct command *command = commands; command < commands + COMMANDS_MAX; command++) {
        for (int i = 0; i < FDS_PER_COMMAND; i++) {
            bool wanted = command->stream && (i ? may_read : command->input.length > 0);
            *fds++ = (struct pollfd){wanted ? command->fd[i] : -1, i ? POLLIN : POLLOUT, 0};
        }
    }
}

static bool forward(struct command *command, int which, struct buf *out)
{
    static char bytes[64 * KIB];
    ssize_t got = read(command->fd[which], bytes, sizeof bytes);

    if (got > 0)
        frame_add(out, which == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR, command->stream, bytes,
                  (size_t)got);
    else if (got == 0 || errno != EAGAIN)
        close_fd(&command->fd[which]);
    return got > 0;
}

void commands_serve(const struct pollfd *fds, struct buf *out)
{
    for (size_t i = 0; i < COMMANDS_MAX; i++, fds += FDS_PER_COMMAND) {
        struct command *command = &commands[i];
        if (fds[0].revents && buf_flush(&command->input, command->fd[0]) < 0)
            buf_free(&command->input); /* and no more is asked for */
        else if (fds[0].revents && !command->input.length)
            frame_add(out, FRAME_TAKEN, command->stream, NULL, 0);
        for (int which = 1; which < FDS_PER_COMMAND; which++)
            if (fds[which].revents)
                forward(command, which, out);
    }
}

void commands_reaped(pid_t pid, int status, struct buf *out)
{
    uint8_t code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);

    for (struct command *command = commands; command < commands + COMMANDS_MAX; command++) {
        if (!command->stream || command->pid != pid)
            continue;
        /* Drains its output, but with a limit, since a child of it may still be writing. */
        for (int which = 1; which < FDS_PER_COMMAND; which++)
            for (int reads = 0; reads < 32 && forward(command, which, out);)
                reads++;
        frame_add(out, FRAME_EXIT, command->stream, &code, 1);
        release(command);
    }
}
