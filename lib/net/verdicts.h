/* The network policy as a list of destinations, of which the first that matches decides. */
#pragma once

#include "net/destination.h"
#include "net/host_view.h"
#include "net/pool_settings.h"

struct verdicts {
    struct verdict {
        struct destination to;
        bool accepts;
    } * each;
    size_t count;
};

#define AUTO_VERDICTS __attribute__((cleanup(verdicts_free)))

/* It ends with a verdict on every address of each family. */
struct verdicts verdicts_list(const struct pool_settings *settings, const struct host_view *host);
void verdicts_free(struct verdicts *verdicts);

bool verdicts_accept(const struct verdicts *verdicts, const char *address, int port);
