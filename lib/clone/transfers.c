#include "clone/transfers.h"

#include "clone/clone.h"

#include <sys/eventfd.h>

void transfers_add(struct transfers *transfers, struct transfer transfer)
{
    struct transfer *added = xalloc(sizeof *added);

    *added = (struct transfer){transfer.work, transfer.finish, transfer.order, -1, -1};
    *(transfers->first ? &transfers->last->next : &transfers->first) = added;
    transfers->last = added;
    transfers->count++;
}

int transfers_fd(const struct transfers *transfers)
{
    return transfers->running ? transfers->first->done : -1;
}

static void *run(void *argument)
{
    struct transfer *transfer = argument;

    if (transfer->work(take_fd(&transfer->stream), transfer->order) < 0)
        transfer->failure = xstrdup(error_message());
    eventfd_write(transfer->done, 1);
    return NULL;
}

static void finish_first(struct transfers *transfers, struct clone *clone)
{
    AUTO_FREE struct transfer *transfer = transfers->first;

    transfers->first = transfer->next;
    transfers->count--;
    transfer->finish(clone, transfer->order, transfer->failure);
    close_fd(&transfer->stream);
    close_fd(&transfer->done);
    cJSON_Delete(transfer->order);
    free(transfer->failure);
}

static int start_first(struct transfers *transfers, struct clone *clone)
{
    struct transfer *transfer = transfers->first;

    if ((transfer->stream = exec_streams_open(&clone->streams)) < 0)
        return -1;
    if ((transfer->done = eventfd(0, EFD_CLOEXEC)) < 0 ||
        (errno = pthread_create(&transfers->thread, NULL, run, transfer)))
        return fail_errno("cannot start to copy a file");
    transfers->running = true;
    return 0;
}

void transfers_advance(struct transfers *transfers, struct clone *clone, bool done)
{
    if (done) {
        pthread_join(transfers->thread, NULL);
        transfers->running = false;
        finish_first(transfers, clone);
    }
    while (!transfers->running && transfers->first && start_first(transfers, clone) < 0) {
        transfers->first->failure = xstrdup(error_message());
        finish_first(transfers, clone);
    }
}
