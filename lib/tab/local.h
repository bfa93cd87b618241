/*
 * A local page. The browser cannot see the host's files, so it is told that the page's folder is a
 * web site, and each request to that site is answered from here.
 */
#pragma once

#include "base/json.h"

/* Loopback, so that it is a secure context, as a file is. */
#define LOCAL_HOST "127.254.0.1"
#define LOCAL_ORIGIN "http://" LOCAL_HOST

enum { LOCAL_FILE_MAX = 32 * MIB };

struct local {
    int folder;
    char *base; /* the folder's file: URL, without its last slash; NULL if the page is not local */
    struct mhtml_site *saved; /* if the page is an MHTML file, its parts stand for the folder */
};

/* Opens the folder of a file: URL. Returns the URL for the browser, which the caller frees. */
char *local_open(struct local *local, const char *file_url);
void local_close(struct local *local);

/* Reads the file that a URL under LOCAL_ORIGIN names. Returns an HTTP status. */
int local_read(const struct local *local, const char *url, struct buf *body, const char **type);

/* A copy of `text`, which the caller frees, with the made-up site turned back into the folder. */
char *local_restore(const struct local *local, const char *text);

/* The same for every string in `json`. */
void local_restore_json(const struct local *local, cJSON *json);
