/* What a page did while it loaded: its requests, those that failed, and its console errors. */
#pragma once

#include "base/json.h"

enum { JOURNAL_LIST_MAX = 100, JOURNAL_TEXT_MAX = 2000 };

struct journal {
    cJSON *open; /* by request id: exchanges that have not ended */
    cJSON *failed, *errors;

    cJSON *exchanges; /* those that have ended; NULL unless they are kept */
    size_t kept_bytes;
    bool overflowed;
};

void journal_begin(struct journal *journal, bool keep_exchanges);
void journal_event(struct journal *journal, const char *method, const cJSON *params);
void journal_free(struct journal *journal);

/*
 * A copy, which the caller owns, of the kept exchanges in order of their start. Each has an "id",
 * and CDP's requestWillBeSent as "sent", Response as "response", and last event as "ended".
 */
cJSON *journal_exchanges(const struct journal *journal);

/* One line, which the caller frees, for CDP's ExceptionDetails. */
char *journal_exception(const cJSON *details);
