/* What a replay server answers: for each method, URL and body in some captures, one response. */
#pragma once

#include "base/json.h"

struct answer {
    char *key; /* first, as tsearch(3) compares these */
    int status, worth;
    cJSON *headers; /* [name, value] pairs that are safe to send */
    struct buf body;
    struct buf asked;    /* the body of the request */
    struct answer *next; /* to the same key, for another body */
};

/* Zeroed, it is empty. */
struct archive {
    void *answers, *hosts; /* tsearch(3) trees */
    const char *path;      /* of the HAR being added, beside which its bodies may lie; or NULL */
    int answer_count, host_count;
    unsigned char schemes[UINT16_MAX + 1]; /* which were used on each port */
};

/* A har_visit: adds one entry, unless it holds no response or a better one is there. */
int archive_add(const cJSON *entry, void *archive);

enum kept_as {
    KEPT_AS_TEXT, /* in UTF-8, whatever it came in */
    KEPT_DECODED, /* with its content coding undone */
    KEPT_AS_SENT,
};

/* The same for an entry whose bodies are apart from it. It takes them over. */
void archive_put(struct archive *archive, const cJSON *entry, struct buf *body, struct buf *asked,
                 enum kept_as kept);

/*
 * The answer, which the archive owns, or NULL. A body that no capture has, as one with the time in
 * it, gets the answer to the body that is most like it.
 */
const struct answer *archive_find(const struct archive *archive, const char *method,
                                  const char *url, const struct buf *body);
bool archive_has_host(const struct archive *archive, const char *host);

/* The ports that speak HTTPS, as an array that the caller owns. Fails if one speaks HTTP too. */
cJSON *archive_tls_ports(const struct archive *archive);

void archive_free(struct archive *archive);
