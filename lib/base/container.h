/*
 * Whether we are in a container, and what its operator must add when something is missing there.
 * Each container_fail...() sets ERROR_UNSUPPORTED and is -1, as fail() is.
 */
#pragma once

#include <stdbool.h>

bool in_container(void);

/* How a message brings in a command that changes the whole machine. */
const char *as_root_run(void);

/* The remedy is `flag` for Podman and Docker, and `field` in a pod. */
int container_fail(const char *cause, const char *flag, const char *field);

/* For a device that cannot be opened. */
int container_fail_device(const char *path);

/* Names the remedy if the last error is a call that a container forbade; otherwise it leaves that.
 */
int container_blame(void);
