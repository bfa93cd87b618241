/* What a result says of its page. */
#pragma once

#include "tab/tab.h"

/* Asks for the certificate of the page that is shown; and takes the answer, if `id` is not 0. */
int report_ask_certificate(struct tab *tab);
int report_take_certificate(struct tab *tab, int id);

/* A result's "shot", which the caller owns. `value` is --eval's. All but `tab` may be NULL. */
cJSON *report_result(struct tab *tab, const char *title, const cJSON *value, const char *led_to);
