#include "block/match.h"

#include "base/text.h"
#include "base/url.h"
#include "secret/site.h"

#include <ctype.h>

/* A page may make a URL of megabytes, and no exception looks that far. */
enum { URL_SEEN_MAX = 2048 };

/* Without the dot that may end it. The caller frees it. */
static char *host_of(const char *url)
{
    AUTO_URL struct url parts = {0};

    if (url_parse(url, &parts) < 0)
        return xstrdup("");
    return xstrndup(parts.host, strlen(parts.host) - ends_with(parts.host, "."));
}

/* After the last label comes "", and after that NULL. */
static const char *name_above(const char *name)
{
    return strchr(name, '.') ? strchr(name, '.') + 1 : *name ? "" : NULL;
}

static bool separates(char letter)
{
    return !isalnum((unsigned char)letter) && (!letter || !strchr("_-.%", letter));
}

/* In a pattern, * is any text, ^ is a separator or the end, and a last | is the end. */
static bool fits_from(const char *pattern, const char *url, bool anywhere)
{
    const char *star = anywhere ? pattern : NULL, *resume = url;

    while (*pattern && (*url || strcmp(pattern, "|") != 0)) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = url;
        } else if (*pattern == '^' ? separates(*url) : *pattern == tolower((unsigned char)*url)) {
            pattern++;
            url += *url != '\0';
        } else if (star && *resume) {
            pattern = star;
            url = ++resume;
        } else {
            return false;
        }
    }
    return true;
}

/* A first | is the start of the URL, and || is that of any label of its host. */
static bool fits(const char *pattern, const char *whole)
{
    AUTO_FREE char *url = xstrndup(whole, URL_SEEN_MAX);
    const char *label = strstr(url, "://");

    if (!starts_with(pattern, "||"))
        return fits_from(pattern + (*pattern == '|'), url, *pattern != '|');
    for (label = label ? label + 2 : NULL; label; label = *label == '.' ? label : NULL) {
        if (fits_from(pattern + 2, ++label, false))
            return true;
        label += strcspn(label, "./");
    }
    return false;
}

/* a.* is a under any suffix. */
static bool is_domain(const char *name, const char *domain)
{
    return ends_with(domain, ".*") ? !strncmp(name, domain, strlen(domain) - 1)
                                   : !strcmp(name, domain);
}

/* The longest of the domains that the asker is in decides. */
static bool is_for(const char *domains, const char *asker)
{
    AUTO_FREE char *host = host_of(asker);
    bool names_some = false;

    for (const char *name = host; name; name = name_above(name)) {
        AUTO_FREE char *copy = xstrdup(domains);
        for (char *rest = copy, *domain; (domain = strsep(&rest, "|"));) {
            if (is_domain(name, domain + (*domain == '~')))
                return *domain != '~';
            names_some |= *domain != '~';
        }
    }
    return !names_some;
}

static bool is_third_party(const struct block_request *request)
{
    AUTO_FREE char *ours = site_of_url(request->asker);
    AUTO_FREE char *theirs = site_of_url(request->url);

    return !ours || !theirs || strcmp(ours, theirs) != 0;
}

static bool applies(const struct block_rule *rule, const struct block_request *request)
{
    return rule->kinds & request->kind && (!*rule->pattern || fits(rule->pattern, request->url)) &&
           (!*rule->domains || is_for(rule->domains, request->asker)) &&
           (!(rule->flags & (BLOCK_THIRD_PARTY | BLOCK_FIRST_PARTY)) ||
            rule->flags & (is_third_party(request) ? BLOCK_THIRD_PARTY : BLOCK_FIRST_PARTY));
}

/* Whether a rule applies that has, of the flags in `mask`, just those in `flags`. */
static bool has_rule(const struct block_list *list, const struct block_request *request,
                     unsigned mask, unsigned flags)
{
    AUTO_FREE char *host = host_of(request->url);
    struct block_rule rule;

    for (const char *name = strlen(host) < URL_SEEN_MAX ? host : ""; name; name = name_above(name))
        for (size_t place = 0;
             (*name || flags & BLOCK_EXCEPTION) && block_list_next(list, name, &place, &rule);)
            if ((rule.flags & mask) == flags && applies(&rule, request))
                return true;
    return false;
}

static bool has_exception(const struct block_list *list, const struct block_request *request)
{
    return has_rule(list, request, BLOCK_EXCEPTION, BLOCK_EXCEPTION);
}

bool block_list_refuses(const struct block_list *list, const struct block_request *request)
{
    const char *page = request->page, *asker = request->asker;

    return has_rule(list, request, BLOCK_EXCEPTION, 0) &&
           !has_exception(list, &(struct block_request){page, BLOCK_PAGE, page}) &&
           !has_exception(list, &(struct block_request){asker, BLOCK_PAGE, page}) &&
           (!has_exception(list, request) ||
            has_rule(list, request, BLOCK_EXCEPTION | BLOCK_IMPORTANT, BLOCK_IMPORTANT));
}
