/*
 * The format "body": a response's bytes, whatever their type. It is still a navigation, so headers,
 * cookies, redirects and errors are as for any page. intercept.c holds the response up, and once it
 * has been read here the browser is given an empty page in its place.
 */
#pragma once

#include "tab/intercept.h"

/* In the place of loading the page. */
int body_capture(struct tab *tab, const struct interception *interception, bool fail_on_status,
                 struct buf *file);
