/*
 * A client of the Chrome DevTools Protocol: straight-line calls with deadlines, which may be
 * pipelined. Everything received is hostile.
 */
#pragma once

#include "base/json.h"
#include "cdp/websocket.h"

/*
 * A clone's keeper and its claimant talk on the same socket, in messages that start with this.
 * The keeper drops any such message from the guest, so they cannot be forged.
 */
#define CDP_KEEPER_PREFIX "{\"fcvm\":"

/* A lease's keeper does not redirect downloads to a folder whose path starts with this. */
#define CDP_GUEST_DOWNLOADS "/tmp/fcvm-downloads."

/* Of a target or a session. Chromium's have 32 digits. */
enum { CDP_ID_MAX = 64 };

/* How messages travel. */
struct cdp_wire {
    void (*queue)(void *context, const char *text, size_t length);

    /* Sends what is queued, and waits until `inbox` may have grown. */
    int (*exchange)(void *context, double deadline);
    struct buf *inbox; /* messages, each followed by a NUL */
    void *context;
};

struct cdp {
    struct cdp_wire wire;

    /* Sees each event. It may send, but not wait. Its failure fails the wait in progress. */
    int (*on_event)(void *context, const cJSON *event);
    void *context;

    int last_id;
    size_t steps;   /* messages taken so far */
    size_t scanned; /* bytes of the inbox known to hold no NUL */
    struct cdp_reply {
        int id;
        cJSON *message; /* NULL until it has come */
    } * replies;
    size_t awaited;
    cJSON *status; /* the keeper's last answer */
    struct websocket socket;
};

#define AUTO_CDP __attribute__((cleanup(cdp_close)))

/* Either opens `cdp`, which must then be closed and must not move. */
void cdp_open(struct cdp *cdp, struct cdp_wire wire);
int cdp_connect(struct cdp *cdp, const char *url, const char *proof, double deadline);
void cdp_close(struct cdp *cdp);

/* Opens it on `cdp->socket`, which the caller is to connect. */
void cdp_open_socket(struct cdp *cdp);

/*
 * These queue a command, and free `params`. `session` and `params` may be NULL. cdp_send() returns
 * an id to await; cdp_post() is for a command whose reply does not matter.
 */
int cdp_send(struct cdp *cdp, const char *session, const char *method, cJSON *params);
void cdp_post(struct cdp *cdp, const char *session, const char *method, cJSON *params);

/* Handles one message. When a clone ends, this fails with its keeper's reason. */
int cdp_step(struct cdp *cdp, double deadline);
bool cdp_answered(const struct cdp *cdp, int id);

/* The result of an answered command, or NULL if it was refused. It leaves the last error alone. */
cJSON *cdp_take_result(struct cdp *cdp, int id);

/* A command's result, which the caller owns. Chromium's refusal is ERROR_BROWSER. */
cJSON *cdp_await(struct cdp *cdp, int id, double deadline);
cJSON *cdp_call(struct cdp *cdp, const char *session, const char *method, cJSON *params,
                double deadline);
/* Returns the id of a new session with the target, which the caller frees. */
char *cdp_attach(struct cdp *cdp, const char *target, double deadline);
/* For a command whose result does not matter, but whose success does. */
int cdp_do(struct cdp *cdp, const char *session, const char *method, cJSON *params,
           double deadline);

/* For waiting on one event: cdp_watch() before the command that causes it. It replaces on_event. */
struct cdp_watch {
    const char *method;
    bool seen;
};
void cdp_watch(struct cdp *cdp, struct cdp_watch *watch);
int cdp_await_event(struct cdp *cdp, const struct cdp_watch *watch, double deadline);

/*
 * Asks a clone's keeper, which answers even when the guest is stuck. It frees `question`, and the
 * caller owns the answer.
 *
 * {"fcvm":"status"} gives {"usage":{...}, "refused":["ADDR:PORT"...], "proxy_error":...,
 * "console":"...", "kept":BOOL, "clients":SO-FAR, "traffic":{...}}. So does {"fcvm":"failed"},
 * which says that the request failed. With "last":true, the client needs no more of the guest. With
 * "retry_after":SECONDS, the page's host is to be left alone for that long.
 * {"fcvm":"pcap", "from":OFFSET} gives the next piece of that file as {"data":BASE64}.
 */
cJSON *cdp_ask_keeper(struct cdp *cdp, cJSON *question, double deadline);
