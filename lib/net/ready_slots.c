#include "net/ready_slots.h"

#include "base/thread.h"
#include "base/wait.h"

#include <pthread.h>

/* resolv.conf can change without an event to say so. */
enum { REVIEW_SECONDS = 5, EXTRA_MAX = 32, BUILDERS_MAX = 16 };

/* How long a slot that nobody waits for may wait to share work with others. */
#define BATCH_SECONDS 0.05

static struct {
    pthread_mutex_t lock;
    const struct pool_settings *settings;
    struct host_view host; /* what the ready slots were built for */
    struct built_slot *ready;
    size_t extra, building;
    double taken_at;
    struct ready_slots_figures figures;
} slots = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With the lock held. */
static size_t wanted(void)
{
    return slots.settings->net.pool ? (size_t)slots.settings->net.pool + slots.extra : 0;
}

static int build(struct built_slot *slot, const struct host_view *host, double batch_seconds)
{
    double start = now_ms();

    if (slot_build(slot, slots.settings, host, batch_seconds) < 0) {
        struct error cause = error_save();
        slot_demolish(slot, slots.settings, 0);
        return error_restore(&cause);
    }
    pthread_mutex_lock(&slots.lock);
    slots.figures.built++;
    slots.figures.build_ms += now_ms() - start;
    pthread_mutex_unlock(&slots.lock);
    return 0;
}

/* Takes a slot if more than `kept` are ready. */
static bool take_beyond(struct built_slot *slot, size_t kept)
{
    pthread_mutex_lock(&slots.lock);
    bool found = slots.figures.ready > kept;
    if (found)
        *slot = slots.ready[--slots.figures.ready];
    pthread_mutex_unlock(&slots.lock);
    return found;
}

static void *add_one(void *unused)
{
    struct built_slot slot;

    pthread_mutex_lock(&slots.lock);
    AUTO_HOST_VIEW struct host_view host = host_view_copy(&slots.host);
    double batch_seconds = slots.extra ? BATCH_SECONDS : 0;
    pthread_mutex_unlock(&slots.lock);
    bool built = build(&slot, &host, batch_seconds) == 0;

    pthread_mutex_lock(&slots.lock);
    bool fits = built && host_view_equal(&host, &slots.host);
    if (fits) {
        slots.ready = xrealloc(slots.ready, (slots.figures.ready + 1) * sizeof *slots.ready);
        slots.ready[slots.figures.ready++] = slot;
    }
    slots.extra = built ? slots.extra : 0;
    slots.building--;
    bool is_wanted = slots.settings->net.pool > (int)(slots.figures.ready + slots.building);
    pthread_mutex_unlock(&slots.lock);
    if (built && !fits)
        slot_demolish(&slot, slots.settings, 0);
    if (built && is_wanted)
        ready_slots_refill();
    return unused;
}

void ready_slots_refill(void)
{
    pthread_mutex_lock(&slots.lock);
    while (slots.figures.ready + slots.building < wanted() && slots.building < BUILDERS_MAX &&
           thread_detach(add_one, NULL) == 0)
        slots.building++;
    pthread_mutex_unlock(&slots.lock);
}

/* A slot that was built before the host gained an address would let its guest reach that. */
static void review_host(void)
{
    struct host_view host = host_view_take();
    AUTO_FREE struct built_slot *stale = NULL;
    size_t count = 0;

    pthread_mutex_lock(&slots.lock);
    if (!host_view_equal(&host, &slots.host)) {
        stale = TAKE(slots.ready);
        count = slots.figures.ready;
        slots.figures.ready = 0;
    }
    host_view_free(&slots.host);
    slots.host = host;
    pthread_mutex_unlock(&slots.lock);
    while (count)
        slot_demolish(&stale[--count], slots.settings, 0);
}

static void shrink_if_idle(void)
{
    struct built_slot slot;

    pthread_mutex_lock(&slots.lock);
    bool idle = now_ms() - slots.taken_at > REVIEW_SECONDS * 1e3;
    slots.extra = idle ? 0 : slots.extra;
    pthread_mutex_unlock(&slots.lock);
    while (idle && take_beyond(&slot, (size_t)slots.settings->net.pool))
        slot_demolish(&slot, slots.settings, 0);
}

static void *review(void *unused)
{
    int changes = host_view_watch();

    for (;;) {
        review_host();
        shrink_if_idle();
        ready_slots_refill();
        /* The ready slots would go on with old rules. The next client starts a new pool. */
        if (host_view_await_change(changes, deadline_in(REVIEW_SECONDS)) < 0)
            abort();
    }
    return unused;
}

void ready_slots_open(const struct pool_settings *settings)
{
    slots.settings = settings;
    slots.host = host_view_take();
    if (settings->net.pool && thread_detach(review, NULL) < 0)
        abort();
}

int ready_slots_take(struct built_slot *slot, size_t in_use)
{
    pthread_mutex_lock(&slots.lock);
    slots.taken_at = now_ms();
    pthread_mutex_unlock(&slots.lock);
    while (take_beyond(slot, 0)) {
        if (!slot->slirp.pid || !fd_is_ready(slot->slirp.pidfd, POLLIN))
            return 0;
        slot_demolish(slot, slots.settings, 0); /* its slirp4netns has died */
    }
    pthread_mutex_lock(&slots.lock);
    slots.figures.on_demand++;
    slots.extra += slots.extra < MIN(in_use, EXTRA_MAX);
    pthread_mutex_unlock(&slots.lock);
    AUTO_HOST_VIEW struct host_view host = host_view_take();
    return build(slot, &host, 0);
}

struct ready_slots_figures ready_slots_figures(void)
{
    pthread_mutex_lock(&slots.lock);
    struct ready_slots_figures figures = slots.figures;
    pthread_mutex_unlock(&slots.lock);
    return figures;
}
