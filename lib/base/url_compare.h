/*
 * Comparing URLs. Texts that Chromium takes for one URL get one spelling here, by way of uriparser
 * and libidn2. The caller frees what these return, which is NULL for anything but http(s) and
 * ws(s).
 */
#pragma once

/* Without the user and password. It is for comparing, and not for asking: it escapes more. */
char *url_canonical(const char *text);

/* scheme://host, and :port unless that is the scheme's own. */
char *url_origin(const char *text);

/* In lower case and in ASCII. An IPv6 address has its brackets. */
char *url_host(const char *text);
