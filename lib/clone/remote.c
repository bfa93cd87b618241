#include "clone/remote.h"

#include "agent/channel.h"
#include "base/wait.h"
#include "clone/control_client.h"

enum { ANSWER_SECONDS = 60, QUOTED_MAX = 300, RUNNING = 256 };

int remote_open(const char *id)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_CLOSE int keeper = control_ask(id, json_make("{'ask':'exec'}"), NULL);
    AUTO_JSON cJSON *reply =
        keeper < 0 ? NULL : message_receive(keeper, &fds, deadline_in(ANSWER_SECONDS));

    if (reply && !fds.count)
        return fail(ERROR_PROTOCOL, "the clone's keeper gave no stream");
    return reply ? take_fd(&fds.fd[0]) : -1;
}

struct conversation {
    const struct remote_command *command;
    struct channel channel;
    struct buf input;
    bool input_ended;
    size_t unanswered; /* bytes of output since the last line of its pace */
};

static int send_input(struct conversation *talk)
{
    const struct remote_command *command = talk->command;

    if (talk->input_ended || command->pace)
        return 0;
    if (!talk->input.length && command->source &&
        command->source(command->context, &talk->input) < 0)
        return -1;
    size_t length = MIN(talk->input.length, FRAME_PAYLOAD_MAX);
    frame_add(&talk->channel.out, FRAME_STDIN, 0, talk->input.data, length);
    buf_drop(&talk->input, length);
    talk->input_ended = !length;
    return 0;
}

static int take_frames(struct conversation *talk)
{
    const struct remote_command *command = talk->command;
    struct frame frame;

    while (frame_take(&talk->channel.in, &frame) > 0) {
        remote_sink *sink = frame.type == FRAME_STDOUT   ? command->output
                            : frame.type == FRAME_STDERR ? command->errors
                                                         : NULL;
        if (frame.type == FRAME_EXIT && frame.length)
            return (unsigned char)frame.payload[0];
        /* A guest that asks for input and does not read it must not fill our memory. */
        if (frame.type == FRAME_TAKEN && !talk->channel.out.length && send_input(talk) < 0)
            return -1;
        if (sink && frame.length && sink(command->context, frame.payload, frame.length) < 0)
            return -1;
        talk->unanswered += frame.type == FRAME_STDOUT ? frame.length : 0;
    }
    if (command->pace && talk->unanswered >= command->pace && !talk->channel.out.length) {
        talk->unanswered -= command->pace;
        frame_add(&talk->channel.out, FRAME_STDIN, 0, "\n", 1);
    }
    return RUNNING;
}

static int turn(struct conversation *talk)
{
    const struct remote_command *command = talk->command;
    struct pollfd stream = {talk->channel.fd, channel_events(&talk->channel), 0};

    if (wait_ready(&stream, 1, MIN(command->deadline, deadline_in(command->silence)),
                   "the command in the guest did not end in time") < 0)
        return -1;
    return channel_pump(&talk->channel) < 0 ? fail(ERROR_LOST, "the clone has ended")
                                            : take_frames(talk);
}

int remote_run(int stream, const struct remote_command *command)
{
    struct conversation talk = {command, {stream}};
    AUTO_BUF struct buf payload = {0};
    int status = stream < 0 ? -1 : RUNNING;

    buf_add(&payload, &(struct exec_terminal){0}, sizeof(struct exec_terminal));
    frame_pack(&payload, command->argv);
    if (payload.length > FRAME_PAYLOAD_MAX)
        status = fail(ERROR_USAGE, "the command is longer than %d bytes", FRAME_PAYLOAD_MAX);
    frame_add(&talk.channel.out, FRAME_EXEC, 0, payload.data, payload.length);
    if (command->pace)
        frame_add(&talk.channel.out, FRAME_STDIN, 0, "\n", 1);
    if (status == RUNNING && send_input(&talk) < 0)
        status = -1;
    while (status == RUNNING)
        status = turn(&talk);
    channel_close(&talk.channel);
    buf_free(&talk.input);
    return status;
}

struct script {
    remote_source *source;
    remote_sink *sink;
    void *context;
    struct buf complaint;
};

static ssize_t script_input(void *context, struct buf *into)
{
    const struct script *script = context;
    return script->source ? script->source(script->context, into) : 0;
}

static int script_output(void *context, const char *bytes, size_t length)
{
    const struct script *script = context;
    return script->sink ? script->sink(script->context, bytes, length) : 0;
}

static int script_errors(void *context, const char *bytes, size_t length)
{
    struct buf *complaint = &((struct script *)context)->complaint;

    buf_add(complaint, bytes, MIN(length, QUOTED_MAX - complaint->length));
    return 0;
}

static int run_script(int stream, const char *script, const char *argument, struct script state,
                      size_t pace)
{
    AUTO_FREE char *draft = xformat(".fcvm.%d", getpid());
    char *argv[] = {"sh", "-ec", (char *)script, "sh", (char *)argument, draft, NULL};
    int status = remote_run(stream, &(struct remote_command){argv, script_input, script_output,
                                                             script_errors, &state, NO_DEADLINE,
                                                             ANSWER_SECONDS, pace});
    AUTO_FREE char *said = buf_take(&state.complaint);

    return status <= 0 ? status
                       : fail(ERROR_INPUT, "in the guest: %.*s", (int)strcspn(said, "\n"), said);
}

int remote_script(int stream, const char *script, const char *argument, remote_source *source,
                  remote_sink *sink, void *context)
{
    return run_script(stream, script, argument, (struct script){source, sink, context}, 0);
}

/* A piece is sent only once the last was taken, or a slow sink would hold up the whole clone. */
int remote_get(int stream, const char *path, remote_sink *sink, void *context)
{
    return run_script(
        stream,
        "[ -f \"$1\" ] || { echo \"there is no file $1\" >&2; exit 1; }; "
        "exec 3<\"$1\" 4>&1; while read -r _; do "
        "said=$(dd bs=1M count=1 iflag=fullblock <&3 2>&1 >&4) || :; "
        "case $said in 1+0*) ;; 0+*) exit ;; *) echo \"$said\" >&2; exit 1 ;; esac; done",
        path, (struct script){NULL, sink, context}, MIB);
}

int remote_put(int stream, const char *path, remote_source *source, void *context)
{
    return remote_script(
        stream,
        "[ ! -d \"$1\" ] || { echo \"$1 is a folder\" >&2; exit 1; }; "
        "umask 022; folder=$(dirname \"$1\"); mkdir -p \"$folder\"; cat >\"$folder/$2\"; "
        "[ ! -f \"$1\" ] || chmod \"$(stat -Lc %a \"$1\")\" \"$folder/$2\"; "
        "mv \"$folder/$2\" \"$1\"",
        path, source, NULL, context);
}

void remote_discard(const char *id, const char *path)
{
    struct error cause = error_save();

    remote_script(remote_open(id), "rm -f \"$(dirname \"$1\")/$2\"", path, NULL, NULL, NULL);
    error_restore(&cause);
}

ssize_t remote_from_fd(void *fd, struct buf *into)
{
    ssize_t got = buf_read(into, *(int *)fd);
    return got < 0 ? fail_errno("cannot read") : got;
}

int remote_to_fd(void *fd, const char *bytes, size_t length)
{
    return write_all(*(int *)fd, bytes, length, NO_DEADLINE);
}

int remote_to_buf(void *buf, const char *bytes, size_t length)
{
    if (((struct buf *)buf)->length + length > REMOTE_BUF_MAX)
        return fail(ERROR_TOO_LARGE, "the output is larger than %zu MiB", REMOTE_BUF_MAX / MIB);
    buf_add(buf, bytes, length);
    return 0;
}
