/* Making a golden's standby tab; see cdp/standby_tab.h. */
#pragma once

#include "cdp/standby_tab.h"

int shot_make_standby(struct cdp *cdp, enum standby_kind kind, struct standby_tab *standby,
                      double deadline);
