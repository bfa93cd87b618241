#include "lease/queue.h"

#include "lease/table.h"

static struct peer *find(const struct lease_queue *queue, const char *address)
{
    struct peer *peer = LIST_FIRST(&queue->peers);

    while (peer && strcmp(peer->name, address) != 0)
        peer = LIST_NEXT(peer, link);
    return peer;
}

void lease_queue_add(struct lease_queue *queue, struct lease *lease, const char *address)
{
    struct peer *peer = find(queue, address);

    if (!peer) {
        peer = xalloc(sizeof *peer);
        peer->name = xstrdup(address);
        TAILQ_INIT(&peer->line);
        LIST_INSERT_HEAD(&queue->peers, peer, link);
    }
    lease->peer = peer;
    peer->leases++;
    peer->queued++;
    TAILQ_INSERT_TAIL(&peer->line, lease, link);
}

void lease_queue_remove(struct lease *lease)
{
    TAILQ_REMOVE(&lease->peer->line, lease, link);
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

struct lease *lease_queue_next(const struct lease_queue *queue)
{
    struct lease *chosen = NULL;

    for (struct peer *peer = LIST_FIRST(&queue->peers); peer; peer = LIST_NEXT(peer, link)) {
        struct lease *oldest = TAILQ_FIRST(&peer->line);
        if (oldest && (!chosen || peer->held < chosen->peer->held ||
                       (peer->held == chosen->peer->held && oldest->asked_at < chosen->asked_at)))
            chosen = oldest;
    }
    return chosen;
}

struct lease *lease_queue_surplus(const struct lease_queue *queue, const char *address)
{
    const struct peer *newcomer = find(queue, address);
    size_t most = (newcomer ? newcomer->queued : 0) + 1;
    struct lease *chosen = NULL;

    for (struct peer *peer = LIST_FIRST(&queue->peers); peer; peer = LIST_NEXT(peer, link)) {
        if (peer->queued > most) {
            most = peer->queued;
            chosen = TAILQ_LAST(&peer->line, line);
        }
    }
    return chosen;
}
