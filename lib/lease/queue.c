#include "lease/queue.h"

static struct peer *find(const struct lease_queue *queue, const struct account *account,
                         const char *address)
{
    struct peer *peer = LIST_FIRST(&queue->peers);

    while (peer && (peer->account != account || strcmp(peer->name, address) != 0))
        peer = LIST_NEXT(peer, link);
    return peer;
}

void lease_queue_add(struct lease_queue *queue, struct lease *lease, const char *address)
{
    struct peer *peer = find(queue, lease->account, address);

    if (!peer) {
        peer = xalloc(sizeof *peer);
        *peer = (struct peer){xstrdup(address), lease->account};
        TAILQ_INIT(&peer->line);
        LIST_INSERT_HEAD(&queue->peers, peer, link);
    }
    lease->peer = peer;
    peer->leases++;
    peer->queued++;
    TAILQ_INSERT_TAIL(&peer->line, lease, in_line);
}

void lease_queue_remove(struct lease *lease)
{
    TAILQ_REMOVE(&lease->peer->line, lease, in_line);
    lease->peer->queued--;
}

void lease_queue_part(struct lease *lease)
{
    struct peer *peer = TAKE(lease->peer);

    if (--peer->leases)
        return;
    LIST_REMOVE(peer, link);
    free(peer->name);
    free(peer);
}

/* Without the turns, an account's backlog would go before a newcomer that holds no less. */
static bool goes_before(const struct lease *one, const struct lease *other)
{
    if (account_held(one->account) != account_held(other->account))
        return account_held(one->account) < account_held(other->account);
    if (one->account->last_turn != other->account->last_turn)
        return one->account->last_turn < other->account->last_turn;
    if (one->peer->held != other->peer->held)
        return one->peer->held < other->peer->held;
    return one->asked_at < other->asked_at;
}

struct lease *lease_queue_next(struct lease_queue *queue)
{
    struct lease *chosen = NULL;

    for (struct peer *peer = LIST_FIRST(&queue->peers); peer; peer = LIST_NEXT(peer, link)) {
        struct lease *oldest = TAILQ_FIRST(&peer->line);
        if (oldest && !account_is_filled_by(peer->account, account_held(peer->account)) &&
            (!chosen || goes_before(oldest, chosen)))
            chosen = oldest;
    }
    if (chosen)
        chosen->account->last_turn = ++queue->turns;
    return chosen;
}

static size_t queued_by(const struct account *account)
{
    return account->figures.leases[LEASE_QUEUED];
}

struct lease *lease_queue_surplus(const struct lease_queue *queue, const struct waiter *newcomer)
{
    const struct peer *own = find(queue, newcomer->account, newcomer->peer), *peer;
    const struct account *payer = newcomer->account;
    size_t most = queued_by(payer) + 1;
    struct lease *chosen = NULL;

    for (peer = LIST_FIRST(&queue->peers); peer; peer = LIST_NEXT(peer, link))
        if (queued_by(peer->account) > most)
            most = queued_by(payer = peer->account);
    most = payer != newcomer->account ? 0 : (own ? own->queued : 0) + 1;
    for (peer = LIST_FIRST(&queue->peers); peer; peer = LIST_NEXT(peer, link)) {
        if (peer->account == payer && peer->queued > most) {
            most = peer->queued;
            chosen = TAILQ_LAST(&peer->line, line);
        }
    }
    return chosen;
}
