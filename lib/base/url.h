/* The parts of a URL with an authority: scheme://user:password@host:port/rest */
#pragma once

/* Parts are as written, and "" when absent. An IPv6 host has no brackets. */
struct url {
    char *scheme, *user, *password, *host, *port, *rest;
};

#define AUTO_URL __attribute__((cleanup(url_free)))

/* Fails with ERROR_INPUT, and does not quote the URL. */
int url_parse(const char *text, struct url *url);
void url_free(struct url *url);

/* A copy with no password, which the caller frees. It works on text that does not parse, too. */
char *url_without_password(const char *text);
