/* From a URL to a document that is ready for its capture. */
#pragma once

#include "shot/settings.h"
#include "tab/tab.h"

/* Takes the answer to tab_navigate(). A download is ERROR_DOWNLOAD. */
int load_await_start(struct tab *tab, int id);

/* Follows the page to a document that has had this event. Each step may lead on to others. */
int load_wait(struct tab *tab, enum wait_event event, size_t steps_done);

/* These fail if the document that is shown is an error; or does not fit the pattern, if any. */
int load_check(struct tab *tab, bool fail_on_status);
int load_check_url(struct tab *tab, const char *pattern);

/* Turns a timeout at the tab's deadline into one that says what was late, and what to raise. */
int load_explain_timeout(struct tab *tab, const char *phase);
