#include "secret/site.h"

#include "base/scope.h"
#include "base/url_compare.h"

#include <libpsl.h>

char *site_of_url(const char *url)
{
    static const psl_ctx_t *suffixes;
    AUTO_FREE char *host = url_host(url);

    if (!host || *host == '[' || !host[strspn(host, "0123456789.")])
        return TAKE(host);
    suffixes = suffixes ?: psl_latest(NULL);
    return xstrdup(psl_registrable_domain(suffixes, host) ?: host);
}

char *site_of_host(const char *host)
{
    bool bare_v6 = *host != '[' && strchr(host, ':') != strrchr(host, ':');
    AUTO_FREE char *url = xformat(bare_v6 ? "http://[%s]" : "http://%s", host + (*host == '.'));

    return site_of_url(url) ?: xstrdup(host);
}
