#include "net/stock.h"

#include "base/thread.h"
#include "base/wait.h"

#include <pthread.h>

/* resolv.conf can change without an event to say so. */
enum { REVIEW_SECONDS = 5, EXTRA_MAX = 32, BUILDERS_MAX = 16 };

/* How long a slot that nobody waits for may wait to share work with others. */
#define PATIENCE_SECONDS 0.05

static struct {
    pthread_mutex_t lock;
    const struct pool_settings *settings;
    struct host_view host; /* what the ready slots were built for */
    struct built_slot *ready;
    size_t extra, building;
    double taken_at;
    struct stock_figures figures;
} stock = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With the lock held. */
static size_t wanted(void)
{
    return stock.settings->net.pool ? (size_t)stock.settings->net.pool + stock.extra : 0;
}

static int build(struct built_slot *slot, const struct host_view *host, double patience)
{
    double start = now_ms();

    if (slot_build(slot, stock.settings, host, patience) < 0) {
        struct error cause = error_save();
        slot_demolish(slot, stock.settings, 0);
        return error_restore(&cause);
    }
    pthread_mutex_lock(&stock.lock);
    stock.figures.built++;
    stock.figures.build_ms += now_ms() - start;
    pthread_mutex_unlock(&stock.lock);
    return 0;
}

/* Takes a slot if more than `kept` are ready. */
static bool take_beyond(struct built_slot *slot, size_t kept)
{
    pthread_mutex_lock(&stock.lock);
    bool found = stock.figures.ready > kept;
    if (found)
        *slot = stock.ready[--stock.figures.ready];
    pthread_mutex_unlock(&stock.lock);
    return found;
}

static void *add_one(void *unused)
{
    struct built_slot slot;

    pthread_mutex_lock(&stock.lock);
    AUTO_HOST_VIEW struct host_view host = host_view_copy(&stock.host);
    double patience = stock.extra ? PATIENCE_SECONDS : 0;
    pthread_mutex_unlock(&stock.lock);
    bool built = build(&slot, &host, patience) == 0;

    pthread_mutex_lock(&stock.lock);
    bool fits = built && host_view_equal(&host, &stock.host);
    if (fits) {
        stock.ready = xrealloc(stock.ready, (stock.figures.ready + 1) * sizeof *stock.ready);
        stock.ready[stock.figures.ready++] = slot;
    }
    stock.extra = built ? stock.extra : 0;
    stock.building--;
    bool is_wanted = stock.settings->net.pool > (int)(stock.figures.ready + stock.building);
    pthread_mutex_unlock(&stock.lock);
    if (built && !fits)
        slot_demolish(&slot, stock.settings, 0);
    if (built && is_wanted)
        stock_refill();
    return unused;
}

void stock_refill(void)
{
    pthread_mutex_lock(&stock.lock);
    while (stock.figures.ready + stock.building < wanted() && stock.building < BUILDERS_MAX &&
           thread_detach(add_one, NULL) == 0)
        stock.building++;
    pthread_mutex_unlock(&stock.lock);
}

/* A slot that was built before the host gained an address would let its guest reach that. */
static void review_host(void)
{
    struct host_view host = host_view_take();
    AUTO_FREE struct built_slot *stale = NULL;
    size_t count = 0;

    pthread_mutex_lock(&stock.lock);
    if (!host_view_equal(&host, &stock.host)) {
        stale = TAKE(stock.ready);
        count = stock.figures.ready;
        stock.figures.ready = 0;
    }
    host_view_free(&stock.host);
    stock.host = host;
    pthread_mutex_unlock(&stock.lock);
    while (count)
        slot_demolish(&stale[--count], stock.settings, 0);
}

static void shrink_if_idle(void)
{
    struct built_slot slot;

    pthread_mutex_lock(&stock.lock);
    bool idle = now_ms() - stock.taken_at > REVIEW_SECONDS * 1e3;
    stock.extra = idle ? 0 : stock.extra;
    pthread_mutex_unlock(&stock.lock);
    while (idle && take_beyond(&slot, (size_t)stock.settings->net.pool))
        slot_demolish(&slot, stock.settings, 0);
}

static void *review(void *unused)
{
    int changes = host_view_watch();

    for (;;) {
        review_host();
        shrink_if_idle();
        stock_refill();
        /* The ready slots would go on with old rules. The next client starts a new pool. */
        if (host_view_await_change(changes, deadline_in(REVIEW_SECONDS)) < 0)
            abort();
    }
    return unused;
}

void stock_open(const struct pool_settings *settings)
{
    stock.settings = settings;
    stock.host = host_view_take();
    if (settings->net.pool && thread_detach(review, NULL) < 0)
        abort();
}

int stock_take(struct built_slot *slot, size_t in_use)
{
    pthread_mutex_lock(&stock.lock);
    stock.taken_at = now_ms();
    pthread_mutex_unlock(&stock.lock);
    while (take_beyond(slot, 0)) {
        if (!slot->slirp.pid || !fd_is_ready(slot->slirp.pidfd, POLLIN))
            return 0;
        slot_demolish(slot, stock.settings, 0); /* its slirp4netns has died */
    }
    pthread_mutex_lock(&stock.lock);
    stock.figures.on_demand++;
    stock.extra += stock.extra < MIN(in_use, EXTRA_MAX);
    pthread_mutex_unlock(&stock.lock);
    AUTO_HOST_VIEW struct host_view host = host_view_take();
    return build(slot, &host, 0);
}

struct stock_figures stock_figures(void)
{
    pthread_mutex_lock(&stock.lock);
    struct stock_figures figures = stock.figures;
    pthread_mutex_unlock(&stock.lock);
    return figures;
}
