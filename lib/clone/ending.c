#include "clone/ending.h"

#include <string.h>

static const struct {
    const char *name, *message;
} endings[ENDINGS] = {
    [ENDING_CRASHED] = {"crashed", "the clone's keeper ended without a word"},
    [ENDING_DISCONNECTED] = {"disconnected", "its client disconnected"},
    [ENDING_DELETED] = {"deleted", "the lease was released"},
    [ENDING_ABANDONED] = {"abandoned", "its client left before the clone was ready"},
    [ENDING_IDLE] = {"idle", "the lease's client was silent for its --idle time"},
    [ENDING_TTL] = {"ttl", "the clone reached its --ttl"},
    [ENDING_REMOVED] = {"removed", "the clone was removed"},
    [ENDING_STOPPED] = {"stopped", "the lease was released, since its server has stopped"},
    [ENDING_WITHDRAWN] = {"withdrawn", "the token of the lease's owner was withdrawn"},
};

const char *ending_name(enum ending ending)
{
    return endings[ending].name;
}

enum ending ending_named(const char *name, enum ending otherwise)
{
    for (enum ending each = 0; each < ENDINGS; each++)
        if (!strcmp(name, endings[each].name))
            return each;
    return otherwise;
}

const char *ending_message(enum ending ending)
{
    return endings[ending].message;
}
