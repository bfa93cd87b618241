/* Who we are, and giving up what we do not need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/capability.h>

/* Root of the whole machine, not of a user namespace that maps a few ids. */
bool is_real_root(void);

/* For a message. The caller frees it. */
char *user_name(void);

/* Enters a new user namespace as its root, and the other new namespaces in `flags`. */
int unshare_as_root(int flags);

/* Drops every other capability for good, from programs run later too. Call it before threads. */
int keep_only_capabilities(const cap_value_t *kept, size_t count);

/* A user id that no account has, and that is this process's alone while it lives. */
uid_t private_uid(void);

/* The group that become_nobody() leaves a process in. */
gid_t nobody_gid(void);

/* Drops every capability. With `root`, from is_real_root() while /proc was there, becomes `uid`. */
int become_nobody(bool root, uid_t uid);
