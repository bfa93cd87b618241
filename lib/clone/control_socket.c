#include "clone/control_socket.h"

#include "base/text.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"

#include <sys/socket.h>

enum { LOG_SHOWN = 60 * KIB, QUESTION_SECONDS = 2 };

static cJSON *describe(const struct clone *clone)
{
    cJSON *line = clone_describe(clone);

    /* A data: URL or a script can be longer than a message, and the clone must still be listed. */
    AUTO_FREE char *text = json_print(line);
    if (strlen(text) <= LOG_SHOWN)
        return line;
    cJSON *brief = json_make("{'v':%d,'url':null,'golden':%j,'clone':%j}", DESCRIPTOR_VERSION,
                             json_get(line, "golden"), json_get(line, "clone"));
    cJSON_Delete(line);
    return brief;
}

static cJSON *open_stream(struct clone *clone, struct fds *given)
{
    fds_close(given);
    given->fd[0] = exec_streams_open(&clone->streams);
    given->count = given->fd[0] >= 0;
    return given->count ? cJSON_CreateObject() : NULL;
}

static cJSON *save(struct clone *clone, const struct fds *files)
{
    if (!exec_streams_are_idle(&clone->streams)) {
        error_set(ERROR_INPUT, "a command of fc-clone exec is running in it; end that first");
        return NULL;
    }
    const char *hub = clone->clients.hub.id;
    AUTO_JSON cJSON *standby =
        standby_tab_describe(clone->clients.root.standby ?: clone->machine.standby);

    if (machine_save(&clone->machine, clone->golden, files) < 0)
        return NULL;
    return json_make("{'folder':%s,'session':%s,'standby':%j}", clone->golden->folder,
                     *hub ? hub : NULL, standby);
}

static cJSON *adopt(struct clone *clone, const cJSON *asked, int fd)
{
    gateway_adopt(&clone->gateway,
                  (struct visitor){.fd = fd,
                                   .acceptance = xstrdup(json_string(asked, "acceptance", "")),
                                   .page = xstrdup_or_null(json_string(asked, "page", NULL)),
                                   .is_local = json_true(asked, "local"),
                                   .is_view = json_true(asked, "view"),
                                   .takes_turns = json_true(asked, "turns")});
    return cJSON_CreateObject();
}

static cJSON *name_view(const struct clone *clone)
{
    AUTO_FREE char *url = clone_takes_several(clone) ? gateway_view_url(&clone->gateway) : NULL;

    if (!url)
        error_set(ERROR_INPUT,
                  "clone %s serves one request; only a lease, or a clone that --keep or "
                  "--keep-failed has kept, can be watched",
                  clone->machine.id);
    return url ? json_make("{'url':%s}", url) : NULL;
}

/* `fds` came with the question, and go back with the answer. */
static cJSON *answer(struct clone *clone, const cJSON *asked, struct fds *fds)
{
    if (json_is(asked, "ask", "describe"))
        return describe(clone);
    if (json_is(asked, "ask", "logs")) {
        AUTO_FREE char *text = vm_console_tail(&clone->machine.vm, LOG_SHOWN);
        return json_make("{'text':%s}", text);
    }
    if (clone->state == CLONE_PREPARED) {
        error_set(ERROR_INPUT,
                  "the clone is prepared, and stays untouched until a request takes it");
        return NULL;
    }
    if (json_is(asked, "ask", "exec"))
        return open_stream(clone, fds);
    if (json_is(asked, "ask", "save") && fds->count == SAVED_FILES)
        return save(clone, fds);
    if (json_is(asked, "ask", "adopt") && fds->count == 1)
        return adopt(clone, asked, fds->fd[--fds->count]);
    if (json_is(asked, "ask", "view"))
        return name_view(clone);
    error_set(ERROR_PROTOCOL, "the clone's keeper does not know this question");
    return NULL;
}

static void send_as_file(int caller, const cJSON *json)
{
    AUTO_CLOSE int file = json_to_file(json);

    if (file < 0)
        message_send_error(caller);
    else
        message_send(caller, cJSON_CreateObject(), &(struct fds){{file}, 1});
}

/* One reply serves all who wait. If the guest gives none and the list fills, they are dropped. */
static void ask_for_targets(struct clone *clone, int caller)
{
    if (clone->askers.count == MESSAGE_FDS_MAX)
        fds_close(&clone->askers);
    clone->askers.fd[clone->askers.count++] = caller;
    channel_post_cdp(&clone->machine.channel,
                     json_make("{'id':%d,'method':'Target.getTargets'}", KEEPER_COMMAND_ID));
}

static void leave_out(cJSON *targets, const char *id)
{
    cJSON *each;

    cJSON_ArrayForEach (each, targets) {
        if (json_is(each, "targetId", id)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(targets, each));
            return;
        }
    }
}

bool control_socket_hear_browser(struct clone *clone, const char *text)
{
    if (!starts_with(text, "{\"id\":-") ||
        strtol(text + strlen("{\"id\":"), NULL, 10) != KEEPER_COMMAND_ID)
        return false;
    AUTO_JSON cJSON *reply = clone->askers.count ? json_parse(text, strlen(text)) : NULL;
    cJSON *targets = json_get(reply, "result.targetInfos");
    if (targets && standby_tab_has_twin(&clone->golden->manifest.browser.standby))
        leave_out(targets, clone->golden->manifest.browser.standby.on_demand.target);
    for (size_t i = 0; targets && i < clone->askers.count; i++)
        send_as_file(clone->askers.fd[i], targets);
    if (targets)
        fds_close(&clone->askers);
    return true;
}

int control_socket_serve(struct clone *clone)
{
    AUTO_CLOSE int caller = socket_accept(clone->control);
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *asked =
        caller < 0 ? NULL : message_receive(caller, &fds, deadline_in(QUESTION_SECONDS));

    if (!asked)
        return 0;
    if (json_is(asked, "ask", "rm")) {
        clone->remover = take_fd(&caller);
        clone->ending = ENDING_REMOVED;
        return fail(ERROR_LOST, "%s", ending_message(clone->ending));
    }
    if (json_is(asked, "ask", "targets") && clone->state != CLONE_PREPARED) {
        ask_for_targets(clone, take_fd(&caller));
        return 0;
    }
    if (json_is(asked, "ask", "hold")) {
        clone->holders = xrealloc(clone->holders, (clone->holder_count + 1) * sizeof(int));
        clone->holders[clone->holder_count++] = take_fd(&caller);
        return 0;
    }
    if (json_is(asked, "ask", "downloads")) {
        AUTO_JSON cJSON *list =
            clone->filter ? clone->filter->list_downloads(clone) : cJSON_CreateArray();
        send_as_file(caller, list);
        return 0;
    }
    cJSON *reply = answer(clone, asked, &fds);
    if (reply)
        message_send(caller, reply, &fds);
    else
        message_send_error(caller);
    return 0;
}
