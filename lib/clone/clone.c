#include "clone/clone.h"

#include "base/service.h"
#include "base/wait.h"
#include "clone/control_client.h"
#include "descriptor/descriptor.h"

void clone_move(struct clone *clone, enum clone_event event)
{
    clone->state = clone_state_after(clone->state, event);
}

int clone_open(struct clone *clone)
{
    clone->stop = stop_signals();
    clone->remover = -1;
    clone->socket_name = xformat(CLONE_SOCKET_PREFIX "%s", clone->machine.id);
    clone->control = service_listen(clone->socket_name);
    if (chdir("/") < 0) /* a keeper must not pin the file system it was started on */
        return fail_errno("cannot leave the working directory");
    gateway_open(&clone->gateway);
    return MIN(clone->control, 0);
}

static void mark_if_kept(const struct clone *clone, cJSON *about)
{
    if (!clone_state_is_kept(clone->state))
        return;
    AUTO_FREE char *url = xformat("devtools://devtools/bundled/inspector.html?ws=%s" GATEWAY_PAGE,
                                  clone->gateway.url + strlen("ws://"));
    json_set(about, "kept", cJSON_CreateTrue());
    json_set_string(about, "devtools", url);
}

/* Returns the descriptor's new "clone". */
static cJSON *introduce(struct clone *clone, cJSON *descriptor)
{
    const struct vm_plan *plan = &clone->machine.vm.plan;
    cJSON *about = json_make("{'id':%s,'vmm':%s,'accel':%s,'start':%s,'cdp':%s,'proof':%s}",
                             clone->machine.id, plan->vmm->name, plan->emulated ? "tcg" : "kvm",
                             clone->state == CLONE_PREPARED ? "prepared" : "cold",
                             clone->gateway.url, clone->gateway.proof);

    json_set(descriptor, "clone", about);
    clone->descriptor = descriptor;
    clone->born = clone->heard = now_ms();
    return about;
}

void clone_set_prepared(struct clone *clone, cJSON *descriptor)
{
    clone_move(clone, CLONE_PREPARE);
    introduce(clone, descriptor);
}

void clone_offer(struct clone *clone, const struct job *job, const char *target,
                 const struct clone_terms *terms)
{
    cJSON *about = introduce(clone, job->descriptor);

    clone->terms = *terms;
    clone->job = job;
    clients_open(&clone->clients, &clone->machine.channel, TAKE(clone->machine.standby),
                 !terms->for_shot && (terms->keep || terms->leased || terms->keep_failed));
    const struct standby_tab *standby = clone->clients.root.standby;
    clone_move(clone, CLONE_OFFER);
    if (terms->keep)
        clone_move(clone, CLONE_KEEP);
    if (target)
        json_set_string(about, "target", target);
    if (standby)
        json_set(about, "standby", standby_tab_describe(standby));
    mark_if_kept(clone, about);
    if (terms->usage)
        json_set(about, "usage", cJSON_CreateTrue());
}

bool clone_takes_several(const struct clone *clone)
{
    return clone_state_is_kept(clone->state) || (clone->terms.leased && !clone->terms.for_shot);
}

void clone_tell_client(struct clone *clone, const cJSON *message)
{
    AUTO_FREE char *text = json_print(message);
    clients_hear(&clone->clients, text, strlen(text));
}

void clone_tell_browser(struct clone *clone, struct clone_client *from, const cJSON *command)
{
    AUTO_FREE char *text = json_print(command);
    clients_send(&clone->clients, from, text);
}

const char *clone_share(const struct clone *clone, const struct clone_client *client)
{
    return client->is_local ? clone->terms.share : NULL;
}

cJSON *clone_describe(const struct clone *clone)
{
    cJSON *line = json_copy(clone->descriptor), *about = json_get(line, "clone");

    descriptor_redact(line);
    json_remove(line, "timing");
    if (clone_state_is_used(clone->state)) {
        json_remove(about, "target");
        json_remove(about, "standby");
    }
    if (clone->state == CLONE_PREPARED)
        json_remove(about, "cdp");
    mark_if_kept(clone, about);
    json_set_string(about, "state", clone_state_name(clone->state));
    json_set_number(about, "age_s", (double)(long)((now_ms() - clone->born) / 1e3));
    json_set_number(about, "pid", clone->machine.vm.process.pid);
    json_set_number(about, "keeper_pid", getpid());
    return line;
}

void clone_close(struct clone *clone)
{
    clone_move(clone, CLONE_END);
    gateway_close(&clone->gateway);
    clients_close(&clone->clients);
    if (clone->socket_name) {
        service_unlisten(clone->socket_name);
        close_fd(&clone->control);
    }
    machine_release(&clone->machine, clone->state == CLONE_RELEASED);
    if (clone->socket_name && clone->remover >= 0)
        message_send(clone->remover, cJSON_CreateObject(), NULL);
    free(TAKE(clone->socket_name));
    strings_free(&clone->refused);
    fds_close(&clone->askers);
    while (clone->holder_count)
        close(clone->holders[--clone->holder_count]);
    free(TAKE(clone->holders));
    if (clone->filter)
        clone->filter->end(clone);
}
