/* The proxy that a load test's clones use. It answers for the site too, and forwards nothing. */
#pragma once

/* A page's URL is this and a word of hex digits. */
#define LOAD_SITE "http://load.test/"

/* The page shows this and its word, but only once its script has run. */
#define LOAD_TEXT "rendered "

/* Starts it, on threads that last as long as the process. Returns its port on loopback. */
int load_proxy_start(void);
