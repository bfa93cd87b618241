#include "clone/errands.h"

#include "clone/clone.h"

#include <sys/eventfd.h>

void errands_add(struct errands *errands, struct errand errand)
{
    struct errand *added = xalloc(sizeof *added);

    *added = (struct errand){errand.work, errand.finish, errand.order, -1, -1};
    *(errands->first ? &errands->last->next : &errands->first) = added;
    errands->last = added;
    errands->count++;
}

int errands_fd(const struct errands *errands)
{
    return errands->running ? errands->first->done : -1;
}

static void *run(void *argument)
{
    struct errand *errand = argument;

    if (errand->work(take_fd(&errand->stream), errand->order) < 0)
        errand->failure = xstrdup(error_message());
    eventfd_write(errand->done, 1);
    return NULL;
}

static void finish_first(struct errands *errands, struct clone *clone)
{
    AUTO_FREE struct errand *errand = errands->first;

    errands->first = errand->next;
    errands->count--;
    errand->finish(clone, errand->order, errand->failure);
    close_fd(&errand->stream);
    close_fd(&errand->done);
    cJSON_Delete(errand->order);
    free(errand->failure);
}

static int start_first(struct errands *errands, struct clone *clone)
{
    struct errand *errand = errands->first;

    if ((errand->stream = exec_streams_open(&clone->streams)) < 0)
        return -1;
    if ((errand->done = eventfd(0, EFD_CLOEXEC)) < 0 ||
        (errno = pthread_create(&errands->thread, NULL, run, errand)))
        return fail_errno("cannot start to copy a file");
    errands->running = true;
    return 0;
}

void errands_advance(struct errands *errands, struct clone *clone, bool done)
{
    if (done) {
        pthread_join(errands->thread, NULL);
        errands->running = false;
        finish_first(errands, clone);
    }
    while (!errands->running && errands->first && start_first(errands, clone) < 0) {
        errands->first->failure = xstrdup(error_message());
        finish_first(errands, clone);
    }
}
