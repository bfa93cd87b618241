/* QEMU's saved state, as far as a fork must understand it. */
#pragma once

#include "base/buf.h"

/*
 * `state` is a whole migration stream, and `devices` is what xen-save-devices-state wrote. Puts
 * those devices in the place of the state's own, after its settings and firmware.
 */
int qemu_state_replace_devices(struct buf *state, const struct buf *devices);
