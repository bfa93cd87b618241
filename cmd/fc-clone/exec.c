#include "commands.h"

#include "agent/channel.h"
#include "base/wait.h"
#include "clone/control_client.h"
#include "clone/remote.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

enum { RUNNING = 256 };

static const struct option_spec options[] = {
    {"tty", 't', OPTION_FLAG, NULL, "give it a terminal (the default when run from one)"},
    {"no-tty", 'T', OPTION_FLAG, NULL, "give it pipes"},
    {0}};

struct remote {
    struct channel stream;
    int signals;
    bool wants_input, input_ended;
};

static struct exec_terminal window_size(void)
{
    struct winsize window = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    return window.ws_row ? (struct exec_terminal){window.ws_row, window.ws_col}
                         : (struct exec_terminal){24, 80};
}

static void send_input(struct remote *remote)
{
    char bytes[32 * KIB];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);

    frame_add(&remote->stream.out, FRAME_STDIN, 0, bytes, got > 0 ? (size_t)got : 0);
    remote->wants_input = false;
    remote->input_ended = got <= 0;
}

static int take_frames(struct remote *remote)
{
    struct frame frame;

    while (frame_take(&remote->stream.in, &frame) > 0) {
        if (frame.type == FRAME_EXIT && frame.length)
            return (unsigned char)frame.payload[0];
        remote->wants_input |= frame.type == FRAME_TAKEN && !remote->input_ended;
        if ((frame.type == FRAME_STDOUT || frame.type == FRAME_STDERR) &&
            write_all(frame.type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO, frame.payload,
                      frame.length, NO_DEADLINE) < 0)
            return errno == EPIPE ? 128 + SIGPIPE : -1;
    }
    return RUNNING;
}

static int turn(struct remote *remote)
{
    struct pollfd watched[] = {{remote->stream.fd, channel_events(&remote->stream), 0},
                               {remote->wants_input ? STDIN_FILENO : -1, POLLIN, 0},
                               {remote->signals, POLLIN, 0}};
    struct signalfd_siginfo signal;

    if (wait_any(watched, COUNT(watched), NO_DEADLINE) < 0)
        return -1;
    if (watched[1].revents)
        send_input(remote);
    if (read(remote->signals, &signal, sizeof signal) > 0) {
        struct exec_terminal size = window_size();
        if (signal.ssi_signo != SIGWINCH)
            return 128 + (int)signal.ssi_signo;
        frame_add(&remote->stream.out, FRAME_RESIZE, 0, &size, sizeof size);
    }
    return channel_pump(&remote->stream) < 0 ? fail(ERROR_LOST, "the clone has ended")
                                             : take_frames(remote);
}

/* Signals are taken in the loop, so that the terminal is always put back. */
static int converse(struct remote *remote, bool terminal)
{
    struct termios before, raw;
    bool restore = terminal && tcgetattr(STDIN_FILENO, &before) == 0;
    int status = RUNNING;
    sigset_t taken;

    close(stop_signals());
    sigprocmask(SIG_BLOCK, NULL, &taken);
    sigaddset(&taken, SIGWINCH);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    remote->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (restore) {
        raw = before;
        cfmakeraw(&raw);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    }
    while (status == RUNNING)
        status = turn(remote);
    if (restore)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &before);
    return status;
}

static int run(const cJSON *given, const struct strings *operands)
{
    bool terminal = json_true(given, "tty") ||
                    (!json_true(given, "no_tty") && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO));
    struct exec_terminal size = terminal ? window_size() : (struct exec_terminal){0};
    AUTO_BUF struct buf command = {0};

    buf_add(&command, &size, sizeof size);
    frame_pack(&command, operands->count > 1 ? operands->item + 1 : (char *[]){"sh", NULL});
    if (command.length > FRAME_PAYLOAD_MAX)
        return fail(ERROR_USAGE, "the command is longer than %d bytes", FRAME_PAYLOAD_MAX);
    AUTO_FREE char *id = control_find(operands->item[0]);
    struct remote remote = {.stream.fd = id ? remote_open(id) : -1, .wants_input = true};
    if (remote.stream.fd < 0)
        return -1;
    frame_add(&remote.stream.out, FRAME_EXEC, 0, command.data, command.length);
    int status = converse(&remote, terminal);
    channel_close(&remote.stream);
    return status;
}

const struct command command_exec = {
    "exec",
    "[OPTION...] ID [-- COMMAND...]",
    "Runs a command, or a shell, as root in a clone.",
    "  fc-clone exec \"$id\" -- ps\n  fc-clone exec \"$id\" -- tar c /tmp > tmp.tar\n",
    {options},
    1,
    ANY_NUMBER,
    run};
