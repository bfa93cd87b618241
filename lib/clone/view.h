/*
 * The live view of a clone's tabs: one page, whose script is in view/. It is a client like any
 * other, at its own address, but has a secret of its own and may send only a few commands.
 */
#pragma once

#include "base/buf.h"

#define VIEW_PATH "/view/" /* and then the secret */

enum { VIEW_MESSAGE_MAX = 8 * MIB };

/* From a clone's CDP path or URL, whose secret cannot be had back from it. The caller frees it. */
char *view_secret(const char *cdp);

#define VIEW_TYPE "text/html; charset=utf-8"

/* The page, which the caller frees. It appends the header lines that must go with it. */
char *view_page(struct buf *headers);

/* What a message from a view does. */
enum view_deed { VIEW_OVERSTEPS, VIEW_LOOKS, VIEW_ACTS };
enum view_deed view_judge(const char *text);
