#include "cli/backlog.h"

#include "base/file.h"
#include "base/wait.h"
#include "cli/cli.h"

#include <sys/stat.h>

struct piece {
    int stream;
    struct buf text;
    struct piece *next;
};

/* O_NONBLOCK would affect every process that shares the stream, so a pipe is opened anew. */
static int unblocked(int stream)
{
    int fd = fd_is_pipe(stream) && (fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY
                 ? fd_reopen(stream, O_WRONLY | O_NONBLOCK)
                 : -1;
    return fd < 0 ? stream : fd;
}

void backlog_open(struct backlog *backlog)
{
    *backlog = (struct backlog){{-1, unblocked(STDOUT_FILENO), unblocked(STDERR_FILENO)},
                                .last = &backlog->first};
}

/* Whether standard output appends to a file that a crash or a full disk left in mid-line. */
static bool appends_to_cut_line(void)
{
    struct stat file;
    char last;

    if (!(fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) || fstat(STDOUT_FILENO, &file) < 0 ||
        !S_ISREG(file.st_mode) || !file.st_size)
        return false;
    AUTO_CLOSE int readable = fd_reopen(STDOUT_FILENO, O_RDONLY);
    return pread(readable, &last, 1, file.st_size - 1) == 1 && last != '\n';
}

void backlog_add(struct backlog *backlog, int stream, char *text)
{
    struct piece *piece = xalloc(sizeof *piece);

    piece->stream = stream;
    if (stream == STDOUT_FILENO && !backlog->has_written && appends_to_cut_line())
        buf_add_text(&piece->text, "\n");
    backlog->has_written |= stream == STDOUT_FILENO;
    buf_add_text(&piece->text, text);
    free(text);
    backlog->bytes += piece->text.length;
    *backlog->last = piece;
    backlog->last = &piece->next;
}

int backlog_fd(const struct backlog *backlog)
{
    return backlog->first ? backlog->streams[backlog->first->stream] : -1;
}

static void drop_first(struct backlog *backlog)
{
    AUTO_FREE struct piece *piece = backlog->first;

    backlog->first = piece->next;
    if (!backlog->first)
        backlog->last = &backlog->first;
    backlog->bytes -= piece->text.length;
    buf_free(&piece->text);
}

int backlog_flush(struct backlog *backlog, bool all)
{
    for (struct piece *piece; (piece = backlog->first);) {
        size_t before = piece->text.length;

        cli_progress("");
        int result = buf_flush(&piece->text, backlog_fd(backlog));
        backlog->bytes -= before - piece->text.length;
        if (result < 0 && piece->stream == STDOUT_FILENO)
            return fail_errno("standard output: write");
        if (result < 0 || !piece->text.length)
            drop_first(backlog);
        else if (!all)
            break;
        else if (wait_fd(backlog_fd(backlog), POLLOUT, NO_DEADLINE) < 0)
            return -1;
    }
    return 0;
}

void backlog_close(struct backlog *backlog)
{
    while (backlog->first)
        drop_first(backlog);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (backlog->streams[stream] != stream)
            close(backlog->streams[stream]);
}
