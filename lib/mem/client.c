#include "mem/client.h"

#include "base/service.h"
#include "base/wait.h"

enum { ANSWER_SECONDS = 30 };

static int blame_server(struct memory *memory)
{
    memory->trusted = false;
    if (error_code() == ERROR_LOST)
        error_recode(ERROR_MEMORY);
    return fail_context("the memory server");
}

int memory_request(struct memory *memory, const struct golden *golden,
                   const struct mem_settings *settings, const char *clone_id)
{
    const char *trace = clone_id ? settings->trace : NULL;

    *memory = (struct memory){.server = -1, .fd = -1, .trace = -1};
    if (trace && (memory->trace = open(trace, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0)
        return fail_errno("cannot write %s", trace);
    memory->server = service_connect("fc-memserve", golden->folder);
    if (memory->server < 0 ||
        message_send(
            memory->server,
            json_make("{'ask':'open','folder':%s,'clone':%s,'mode':%s,'replay':%b,'trace':%b,"
                      "'trial':%b,'copy_first':%b,'linger':%f}",
                      golden->folder, clone_id, memory_mode_names[settings->mode],
                      !settings->no_prefault, trace != NULL, settings->is_trial,
                      settings->copy_first, settings->linger),
            NULL) < 0)
        return blame_server(memory);
    return 0;
}

int memory_await(struct memory *memory, double deadline)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *reply = message_receive(memory->server, &fds, deadline);

    if (!reply || !fds.count)
        return blame_server(memory);
    memory->fd = take_fd(&fds.fd[0]);
    memory->trusted = true;
    memory->is_own_file = json_true(reply, "own_file");
    if (json_string(reply, "warning", NULL))
        memory->warning = xstrdup(json_string(reply, "warning", ""));
    return 0;
}

static cJSON *ask(struct memory *memory, cJSON *question, const struct fds *fds, double deadline)
{
    return message_send(memory->server, question, fds) < 0
               ? NULL
               : message_receive(memory->server, NULL, deadline);
}

cJSON *memory_attach(struct memory *memory, const struct child *vmm,
                     const struct memory_layout *layout, double deadline)
{
    AUTO_FREE char *path = xformat("/proc/%d/pagemap", vmm->pid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    struct fds fds = {{vmm->pidfd, pagemap, layout->faults}, layout->faults < 0 ? 2 : 3};

    if (pagemap < 0) {
        error_set_errno("cannot open %s", path);
        return NULL;
    }
    AUTO_JSON cJSON *reply = ask(memory,
                                 json_make("{'ask':'attach','pid':%d,'regions':%j,'staging':%f}",
                                           vmm->pid, layout->regions, (double)layout->staging),
                                 &fds, deadline);
    memory->attached = reply;
    if (!reply)
        blame_server(memory);
    return cJSON_DetachItemFromObject(reply, "moves");
}

cJSON *memory_usage(struct memory *memory)
{
    if (!memory->attached)
        return NULL;
    return ask(memory, json_make("{'ask':'usage'}"), NULL, deadline_in(ANSWER_SECONDS));
}

int memory_check(struct memory *memory)
{
    if (!memory->trusted || !fd_is_ready(memory->server, POLLRDHUP))
        return 0;
    memory->trusted = memory->attached = false;
    cJSON_Delete(message_receive(memory->server, NULL, 0));
    return fail_within(ERROR_MEMORY, "the memory server");
}

void memory_review(struct memory *memory, bool learn)
{
    if (memory->attached)
        cJSON_Delete(ask(memory, json_make("{'ask':'review','learn':%b}", learn),
                         &(struct fds){{memory->trace}, memory->trace >= 0},
                         deadline_in(ANSWER_SECONDS)));
    memory->trusted = memory->attached = false;
}

void memory_release(struct memory *memory)
{
    close_fd(&memory->server);
    close_fd(&memory->fd);
    close_fd(&memory->trace);
    free(TAKE(memory->warning));
}
