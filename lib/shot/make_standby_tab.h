/* Making a golden's standby tab; see cdp/standby_tab.h. */
#pragma once

#include "cdp/standby_tab.h"

int shot_make_standby(struct cdp *cdp, bool warm, struct standby_tab *standby, double deadline);

/* The browser must have leave to draw on demand. */
int shot_make_twin(struct cdp *cdp, struct standby_tab *standby, double deadline);
