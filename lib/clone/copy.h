/*
 * Copying between the host and a live clone, as cp -r does: into `to` if that is a folder, and else
 * under that name. Only folders and regular files can be copied; anything else is an error, once
 * the rest is done.
 */
#pragma once

int copy_in(const char *id, const char *from, const char *to);

/* A folder is never merged into one that exists, so the guest cannot choose a file to replace. */
int copy_out(const char *id, const char *from, const char *to);
