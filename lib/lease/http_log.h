/*
 * The record of one request that is for fc-http: its line in the log, and its place in the metrics.
 * The server keeps it, so that a request whose process is killed or never starts has one too.
 */
#pragma once

#include "lease/account.h"
#include "lease/connection.h"

struct http_record {
    enum route route;
    double since;
    char *id; /* NULL unless it is logged, as captures and changes to forks are */

    /* What fc-http has said: the members that http_log.c lists, and "timing". */
    cJSON *facts;
};

struct http_record http_record_begin(enum route route);

/* Counts it for the client's account, logs it, and frees what it holds. */
void http_record_end(struct http_record *record, const struct waiter *client, enum outcome outcome,
                     void (*log)(const char *line));
