/* Answering whoever waits for a lease, in HTTP or in a message. */
#pragma once

#include "lease/connection.h"

/* With the last error; or with a request that has failed. */
void waiter_refuse(struct waiter *waiter, int status);
void waiter_report_failure(struct waiter *waiter, int status, const cJSON *descriptor);
