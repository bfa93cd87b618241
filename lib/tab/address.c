#include "tab/address.h"

#include "base/text.h"
#include "base/url.h"

/* A password in the URL would spread to every link and request that is resolved against it. */
int address_read(struct address *address, const char *url, const struct secrets *secrets)
{
    AUTO_URL struct url parts = {0};
    AUTO_BUF struct buf user = {0}, password = {0};

    if (starts_with(url, "file:"))
        return (address->url = local_open(&address->local, url)) ? 0 : -1;
    if (!starts_with(url, "http") || url_parse(url, &parts) < 0 ||
        (!*parts.user && !*parts.password)) {
        address->url = xstrdup(url);
        return 0;
    }
    const char *at = memrchr(url, '@', strlen(url) - strlen(parts.rest));
    address->url = xformat("%s://%s", parts.scheme, at + 1);
    percent_decode(parts.user, strlen(parts.user), &user);
    percent_decode(parts.password, strlen(parts.password), &password);
    if (password.length || !secrets_find(secrets, SECRET_AUTH, NULL))
        address->auth = (struct secret){SECRET_AUTH, buf_take(&user), buf_take(&password), true};
    return 0;
}

void address_free(struct address *address)
{
    free(address->url);
    free(address->auth.name);
    free(address->auth.value);
    local_close(&address->local);
}
