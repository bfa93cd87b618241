/*
 * Commands in a live clone, and files to and from it, for callers that may wait. What comes back is
 * the guest's word. Each function takes over `stream`, and fails at once if that is -1.
 */
#pragma once

#include "base/buf.h"

/* Appends more input, and returns how much: 0 at its end, or -1. */
typedef ssize_t remote_source(void *context, struct buf *into);
typedef int remote_sink(void *context, const char *bytes, size_t length);

struct remote_command {
    char *const *argv;
    remote_source *source; /* these three may be NULL */
    remote_sink *output, *errors;
    void *context;
    double deadline;
    double silence; /* the seconds that the guest may go without a word */

    /* Unless it is 0, the input is an empty line at first, and another after so many bytes of
     * output. */
    size_t pace;
};

/* A stream to the agent of the clone with this id, by way of its keeper; or -1. */
int remote_open(const char *id);

/* Returns the command's exit status. It is killed if this fails. */
int remote_run(int stream, const struct remote_command *command);

/* Runs a shell script with one argument, and fails with the script's own complaint. */
int remote_script(int stream, const char *script, const char *argument, remote_source *source,
                  remote_sink *sink, void *context);

/* A regular file. It is put in one step, in folders that are made if need be, for all to read. */
int remote_get(int stream, const char *path, remote_sink *sink, void *context);
int remote_put(int stream, const char *path, remote_source *source, void *context);

/* Removes what a remote_put() of this process left when it failed. It keeps the last error. */
void remote_discard(const char *id, const char *path);

/* A source and a sink whose context points to a descriptor; and a sink for a struct buf. */
ssize_t remote_from_fd(void *fd, struct buf *into);
int remote_to_fd(void *fd, const char *bytes, size_t length);

enum { REMOTE_BUF_MAX = 16 * MIB };
int remote_to_buf(void *buf, const char *bytes, size_t length);
