/* What a VMM writes: its guest's console, and its own messages. */
#include "vmm/backend.h"

#include "base/text.h"
#include "base/wait.h"

enum { LOG_KEPT = 64 * KIB };

/* Even a flood is read to its end: Firecracker hangs if it writes to a pipe that was closed. */
static void read_log(struct vm_log *log)
{
    ssize_t got = log->fd < 0 ? 0 : buf_read(&log->text, log->fd);

    buf_drop(&log->text, log->text.length - MIN(log->text.length, LOG_KEPT));
    if (got == 0)
        close_fd(&log->fd);
}

void vm_read_console(struct vm *vm)
{
    read_log(&vm->console);
    read_log(&vm->messages);
}

/* It begins with a whole line, unless the last is longer than `length`. */
static char *tail_of(const struct buf *text, size_t length)
{
    const char *end = buf_text(text) + text->length;
    const char *start = end - MIN(text->length, length);
    const char *line = text->length > length ? memchr(start, '\n', length - 1) : NULL;

    start = line ? line + 1 : start;
    while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    return text_printable(start, (size_t)(end - start));
}

char *vm_console_tail(struct vm *vm, size_t length)
{
    AUTO_BUF struct buf marked = {0};

    vm_read_console(vm);
    AUTO_FREE char *said = tail_of(&vm->messages.text, LOG_KEPT);
    for (char *rest = said, *line; *said && (line = strsep(&rest, "\n"));)
        buf_printf(&marked, "[%s] %s\n", vm->plan.vmm->name, line);
    AUTO_FREE char *messages = tail_of(&marked, length / 2);
    AUTO_FREE char *console = tail_of(&vm->console.text, length - strlen(messages));
    return xformat("%s%s%s", console, *console && *messages ? "\n" : "", messages);
}

int vm_await_text(struct vm *vm, struct vm_log *log, const char *text, double silence,
                  double deadline)
{
    while (!memmem(buf_text(&log->text), log->text.length, text, strlen(text))) {
        struct pollfd watched[] = {{log->fd, POLLIN, 0}, {vm->process.pidfd, POLLIN, 0}};
        if (now_ms() > deadline)
            return fail(ERROR_TIMEOUT, "it made no progress");
        if (wait_ready(watched, 2, MIN(deadline, deadline_in(silence)), "it made no progress") < 0)
            return -1;
        if (!watched[0].revents)
            return fail(ERROR_VMM, "it stopped");
        read_log(log);
    }
    return 0;
}
