/* Why a lease ended, as the log, the metrics and the WebSocket's close frame name it. */
#pragma once

enum ending {
    ENDING_CRASHED, /* also any failure that has no name of its own */
    ENDING_DISCONNECTED,
    ENDING_DELETED,
    ENDING_ABANDONED, /* its client left before it had the clone */
    ENDING_IDLE,
    ENDING_TTL,
    ENDING_REMOVED,
    ENDING_STOPPED,
    ENDING_WITHDRAWN,
    ENDINGS
};

const char *ending_name(enum ending ending);
enum ending ending_named(const char *name, enum ending otherwise);

/* In a sentence. */
const char *ending_message(enum ending ending);
