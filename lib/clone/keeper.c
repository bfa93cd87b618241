#include "clone/keeper.h"

#include "base/service.h"
#include "base/wait.h"
#include "clone/control_socket.h"
#include "clone/event_loop.h"
#include "clone/handover.h"
#include "clone/prepared_pool.h"
#include "descriptor/descriptor.h"
#include "net/strangers_proxy.h"

enum { BOOT_SILENCE_SECONDS = 120, CONSOLE_TAIL = 1000, ORDER_SECONDS = 60 };

/* A prepared keeper hears first the pool on this socket, and then the worker that takes it. */
enum { PEER = SERVICE_LISTENER_FD };

/*
 * From OFFERED to the end. `pool` keeps the pool of prepared clones, which refills when that is
 * closed. A clone that may last for hours must not keep the pool alive, or hold up its refill.
 */
static void serve(struct clone *clone, struct job *job, const struct clone_terms *terms,
                  const char *target, int *pool, double *since)
{
    int result = 0;

    clone_offer(clone, job, target, terms);
    if (terms->leased)
        close_fd(pool);
    descriptor_time(job->descriptor, "ready_ms", since);
    if (clone->machine.warning)
        job_warn(job, clone->machine.warning);
    if (clone->machine.memory.warning)
        job_warn(job, clone->machine.memory.warning);
    if (job_answer(job) < 0)
        return;
    slot_announce(&clone->machine.slot);
    clone->born = clone->heard = now_ms();
    clone->look_at = deadline_in(1);
    while (!clone_state_is_over(clone->state)) {
        if (clone->state != CLONE_OFFERED)
            close_fd(&job->output);
        if (clone_state_is_kept(clone->state) && !terms->leased) {
            close_fd(pool);
            job_leave(job);
        }
        result = clone_turn(clone);
        if (result < 0 && error_code() == ERROR_UNCLAIMED)
            job_warn(job, error_message());
    }
    if (terms->leased) {
        enum ending ending = result < 0 ? clone->ending : ENDING_DISCONNECTED;
        job_tell(job, json_make("{'ended':%s,'message':%s}", ending_name(ending),
                                result < 0 ? error_message() : ending_message(ending)));
    }
}

static int choose_tab(struct machine *machine, const struct clone_terms *terms, char **target)
{
    if (terms->keep && !terms->leased) {
        machine_close_standby(machine);
        return 0;
    }
    *target = machine->standby ? xstrdup(machine->standby->target) : machine_open_tab(machine);
    return *target ? 0 : -1;
}

/* A clone for an HTTP capture needs no port, since it is handed its one client's socket. */
static int open_port(struct clone *clone, const struct clone_terms *terms)
{
    return terms->for_shot ? 0 : gateway_listen(&clone->gateway);
}

static int start(struct clone *clone, const struct machine_order *order,
                 const struct clone_settings *settings, char **target, double *since)
{
    struct machine *machine = &clone->machine;
    const struct manifest_browser *browser = &order->golden->manifest.browser;
    bool has_browser = browser->argv.count;

    if ((settings->boot ? machine_boot(machine, order, BOOT_SILENCE_SECONDS, since)
                        : machine_restore(machine, order, since)) < 0 ||
        machine_wake(machine) < 0 || machine_fit_network(machine, order->golden) < 0 ||
        (has_browser && settings->boot && machine_start_browser(machine, browser) < 0) ||
        (has_browser && choose_tab(machine, &settings->terms, target) < 0))
        return machine_explain(machine);
    return clone_open(clone) < 0 ? -1 : open_port(clone, &settings->terms);
}

static void answer_failure(struct job *job, struct machine *machine)
{
    job_fail(job, machine->phase);
    AUTO_FREE char *console =
        machine->vm.plan.vmm ? vm_console_tail(&machine->vm, CONSOLE_TAIL) : NULL;
    if (console && *console)
        json_set_string(json_get(job->descriptor, "error"), "console", console);
    job_answer(job);
}

static int read_order(struct machine_order *order, const struct request *request, struct job *job)
{
    static const struct option_spec own_proxy[] = {{"proxy", 0, OPTION_TEXT}, {0}};
    const struct clone_settings *settings = job->context;
    AUTO_JSON cJSON *own = cJSON_CreateObject();

    order->limits = settings->limits;
    order->closed = request->is_local && !settings->terms.keep;
    order->descriptor = job->descriptor;
    job->phase = "mem";
    if ((!settings->boot || settings->fill) &&
        mem_settings_read(&order->mem, request->mem, order->golden) < 0)
        return -1;
    job->phase = "net";
    if (!settings->fill && options_apply(own_proxy, request->options, own) < 0)
        return -1;
    if (net_settings_read(&order->net, request->net, own) < 0)
        return -1;
    return settings->terms.leased && request->has_proxy ? strangers_proxy_admit(&order->net) : 0;
}

/* Whatever goes wrong here, a clone restored on the spot is the remedy, or says why it is not. */
static bool hand_to_prepared(struct job *job, const struct machine_order *order,
                             const struct request *request, double since, int *pool)
{
    const struct clone_settings *settings = job->context;

    /* A pool for each request's own proxy would never be used again. */
    if (!settings->prepared || settings->boot || request->has_proxy || order->mem.trace)
        return false;
    AUTO_CLOSE int keeper = prepared_pool_take(order, settings, pool);
    job->answered = keeper >= 0 && handover_give(keeper, job, &settings->terms, since, *pool) == 0;
    return job->answered;
}

int keeper_work(struct job *job)
{
    const struct clone_settings *settings = job->context;
    double since = now_ms();
    AUTO_REQUEST struct request request = request_read(job->descriptor);
    AUTO_GOLDEN struct golden golden = {0};
    AUTO_MACHINE_ORDER struct machine_order order = {&golden};
    struct clone clone = {&golden, .filter = settings->filter};
    AUTO_FREE char *target = NULL;
    AUTO_CLOSE int pool = -1;

    job->phase = "golden";
    if (golden_open_for(&golden, &request, job->descriptor) < 0)
        return -1;
    if (!settings->fill)
        descriptor_time(job->descriptor, "golden_ms", &since);
    if (read_order(&order, &request, job) < 0)
        return -1;
    job->phase = "clone";
    if (settings->fill)
        return prepared_pool_fill(&order, settings);
    if (order.mem.described)
        json_set(job->descriptor, "mem", json_copy(order.mem.described));
    json_set(job->descriptor, "net", json_copy(order.net.described));
    if (hand_to_prepared(job, &order, &request, since, &pool))
        return 0;
    if (start(&clone, &order, settings, &target, &since) < 0)
        answer_failure(job, &clone.machine);
    else
        serve(&clone, job, &settings->terms, target, &pool, &since);
    clone_close(&clone);
    return 0;
}

/* From STARTING to PREPARED. */
static int prepare(struct clone *clone, const struct machine_order *order, char **target)
{
    struct machine *machine = &clone->machine;
    bool has_browser = order->golden->manifest.browser.argv.count;
    double since = now_ms();

    if (machine_restore(machine, order, &since) < 0 || machine_wake(machine) < 0 ||
        machine_fit_network(machine, order->golden) < 0 ||
        (has_browser && machine_prepare_tab(machine, target) < 0) || machine_pause(machine) < 0)
        return machine_explain(machine);
    if (clone_open(clone) < 0)
        return -1;
    slot_announce(&machine->slot);
    clone_set_prepared(clone, order->descriptor);
    return 0;
}

static int await_handover(struct clone *clone, struct handover *handover)
{
    struct pollfd watched[] = {{clone->stop, POLLIN, 0},
                               {clone->machine.vm.process.pidfd, POLLIN, 0},
                               {PEER, POLLIN, 0},
                               {clone->control, POLLIN, 0}};

    while (wait_any(watched, COUNT(watched), NO_DEADLINE) > 0 && !watched[0].revents &&
           !watched[1].revents) {
        if (watched[2].revents)
            return handover_receive(PEER, handover);
        if (control_socket_serve(clone) < 0)
            break;
    }
    return -1;
}

static void serve_handover(struct clone *clone, struct handover *handover,
                           const struct clone_filter *for_leases, char **target)
{
    struct machine *machine = &clone->machine;

    clone->filter = handover->terms.leased ? for_leases : NULL;
    if (machine_resume(machine) < 0)
        return;
    descriptor_time(handover->job.descriptor, "restore_ms", &handover->since);
    if (machine_wake(machine) < 0 ||
        (machine->standby && choose_tab(machine, &handover->terms, target) < 0) ||
        open_port(clone, &handover->terms) < 0 || handover_confirm(PEER) < 0)
        return;
    serve(clone, &handover->job, &handover->terms, *target, &handover->pool, &handover->since);
}

int keeper_wait_prepared(const struct clone_filter *for_leases)
{
    AUTO_JSON cJSON *described = message_receive(PEER, NULL, deadline_in(ORDER_SECONDS));
    AUTO_GOLDEN struct golden golden = {0};
    AUTO_MACHINE_ORDER struct machine_order order = {0};
    struct clone clone = {&golden};
    struct handover handover;
    AUTO_FREE char *target = NULL;

    if (!described || prepared_order_read(described, &golden, &order) < 0 ||
        prepare(&clone, &order, &target) < 0)
        message_send_error(PEER);
    else if (message_send(PEER, cJSON_CreateObject(), NULL) == 0 &&
             await_handover(&clone, &handover) == 0)
        serve_handover(&clone, &handover, for_leases, &target);
    close(PEER);
    clone_close(&clone);
    return STATUS_OK;
}
