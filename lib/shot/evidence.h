/*
 * What can still be had of a page whose request has failed. Every step here may fail in its turn,
 * and then the evidence has only less in it.
 */
#pragma once

#include "shot/shot.h"

/* The caller owns it. With --evidence, its files replace the shot's output. The error stays. */
cJSON *evidence_gather(struct tab *tab, struct shot *shot, bool timed_out, const char *led_to);
