/* The process that guests talk to: it answers from captures, without privileges. */
#pragma once

enum { SITE_CHANNEL_FD = 3 };

/*
 * A child's whole life. `order` is a cJSON with "files" and "log". On the channel it sends what
 * replay_hold() gives, or an error; then its counts for each message; and it ends when that closes.
 */
int site_run(void *order);
