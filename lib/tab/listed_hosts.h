/*
 * A block list, as it applies to one tab.
 *
 * Chromium would have to be sent a whole list for each page, and would try every rule on every
 * request. So it is asked to pause the requests for other hosts than the page's, and we look those
 * up. The page itself and the files of its own host are never refused, and are not paused.
 */
#pragma once

#include "tab/tab.h"

struct listed_hosts;

/* NULL if the tab's settings have no list. */
struct listed_hosts *listed_hosts_new(struct tab *tab);
void listed_hosts_free(struct listed_hosts *self);

/* Adds those for Fetch.enable. */
void listed_hosts_add_patterns(const struct listed_hosts *self, cJSON *patterns);

/* Learns of a paused request for the main frame. True if the patterns have changed with that. */
bool listed_hosts_follow(struct listed_hosts *self, const char *url);

/* For any other. `paused` is the parameters of Fetch.requestPaused. */
bool listed_hosts_refuse(struct listed_hosts *self, const cJSON *paused);
