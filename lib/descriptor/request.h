/*
 * What a stage's work needs to know of a descriptor, read once. The descriptor itself stays JSON,
 * since results are added to it and unknown keys pass through.
 */
#pragma once

#include "cdp/standby_tab.h"

/* Zeroed, it is empty. The strings are its own, and NULL where the descriptor has none. */
struct request {
    char *url;
    bool is_local;
    char *golden;   /* the default's name if it names none; NULL if "golden" is malformed */
    bool has_proxy; /* of its own, in "options" */
    bool wants_contacts, wants_pcap;

    bool has_clone;
    struct request_clone {
        char *id, *cdp, *proof, *target;
        struct standby_tab standby;
        bool emulated, prepared, kept, wants_usage;
    } clone;

    /* Copies, for the settings' own readers. */
    cJSON *mem, *net, *options;
};

#define AUTO_REQUEST __attribute__((cleanup(request_free)))

#define GOLDEN_DEFAULT "default"

struct request request_read(const cJSON *descriptor);
void request_free(struct request *request);
