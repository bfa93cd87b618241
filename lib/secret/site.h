/* Sites, as browsers count them: a name under a public suffix, with all the names below it. */
#pragma once

/* The caller frees these. A host that has no such name, as an address has not, is its own site. */
char *site_of_host(const char *host);
char *site_of_url(const char *url); /* NULL if it has no host */
