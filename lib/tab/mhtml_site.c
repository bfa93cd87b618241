#include "tab/mhtml_site.h"

#include "base/text.h"
#include "base/url_compare.h"
#include "tab/mhtml.h"

#include <ctype.h>

enum { ADDRESS_MAX = 8192 };

struct mhtml_site {
    struct mhtml archive;
    const char *prefix;
    struct entry {
        char *address;
        size_t number;
    } * entries; /* sorted */
    size_t count;
};

static int by_address(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->address, ((const struct entry *)right)->address);
}

static char *spell(const char *address)
{
    return url_canonical(address) ?: xstrdup(address);
}

struct mhtml_site *mhtml_site_open(const struct buf *file, const char *prefix)
{
    struct mhtml_site *site = xalloc(sizeof *site);

    *site = (struct mhtml_site){.prefix = prefix};
    if (mhtml_read(file, &site->archive) < 0) {
        mhtml_site_close(site);
        return NULL;
    }
    site->entries = xalloc(2 * site->archive.count * sizeof *site->entries);
    for (size_t i = 0; i < site->archive.count; i++) {
        site->entries[site->count++] = (struct entry){spell(site->archive.parts[i].location), i};
        site->entries[site->count++] = (struct entry){xstrdup(site->archive.parts[i].id), i};
    }
    qsort(site->entries, site->count, sizeof *site->entries, by_address);
    return site;
}

void mhtml_site_close(struct mhtml_site *site)
{
    if (!site)
        return;
    while (site->count)
        free(site->entries[--site->count].address);
    free(site->entries);
    mhtml_free(&site->archive);
    free(site);
}

/* Its dots are left to url_canonical(). */
static char *resolve(const char *base, const char *reference)
{
    AUTO_FREE char *origin = url_origin(base);

    if (!origin || reference[strcspn(reference, ":/?")] == ':')
        return xstrdup(reference);
    if (starts_with(reference, "//"))
        return xformat("%.*s:%s", (int)strcspn(base, ":"), base, reference);
    if (*reference == '/')
        return xformat("%s%s", origin, reference);
    const char *slash = memrchr(base, '/', strcspn(base, "?#"));
    return xformat("%.*s/%s", (int)(slash - base), base, reference);
}

/* Copies the reference at `at`, or puts a part's address in its place. Returns its length. */
static size_t add_reference(const struct mhtml_site *site, const char *base, const char *at,
                            const char *stops, struct buf *into)
{
    size_t length = 0;
    AUTO_BUF struct buf plain = {0};

    while (!strchr(stops, at[length]) && at[length] != '#' && !starts_with(at + length, "&quot;")) {
        buf_add(&plain, at + length, 1);
        length += starts_with(at + length, "&amp;") ? strlen("&amp;") : 1;
    }
    AUTO_FREE char *whole = length && length < ADDRESS_MAX ? resolve(base, plain.data) : NULL;
    AUTO_FREE char *address = whole ? spell(whole) : NULL;
    const struct entry *found = address ? bsearch(&(struct entry){address}, site->entries,
                                                  site->count, sizeof *found, by_address)
                                        : NULL;

    if (found)
        buf_printf(into, "%s%zu", site->prefix, found->number);
    else
        buf_add(into, at, length);
    return length;
}

static size_t length_of_any(const char *at, const char *const *words)
{
    for (; *words; words++)
        if (tolower(*at) == **words && !strncasecmp(at, *words, strlen(*words)))
            return strlen(*words);
    return 0;
}

#define LENGTH_OF_ANY(at, ...) length_of_any(at, (const char *const[]){__VA_ARGS__, NULL})

/* Where in a document or a style sheet the copying is. */
struct place {
    bool in_tag, in_link, in_style, in_set;
};

static void follow_markup(struct place *place, const char *at)
{
    if (*at == '<' && (place->in_style ? at[1] == '/' : isalpha(at[1])))
        *place = (struct place){true, LENGTH_OF_ANY(at, "<a ", "<area ", "<base "),
                                LENGTH_OF_ANY(at, "<style")};
    place->in_tag &= *at != '>';
    place->in_set &= *at != '"';
}

/* The length of what comes before a reference, if one begins here. */
static size_t lead_at(struct place *place, const char *at)
{
    size_t length =
        place->in_tag || place->in_style ? LENGTH_OF_ANY(at, "url(", "@import \"", "@import '") : 0;

    if (length || !place->in_tag)
        return length;
    if (place->in_set)
        return LENGTH_OF_ANY(at, ", ", ",");
    length = LENGTH_OF_ANY(at, " srcset=\"");
    place->in_set = length;
    return length
               ?: place->in_link ? 0
                                 : LENGTH_OF_ANY(at, " src=", " href=", " xlink:href=", " poster=",
                                                 " background=", " data=");
}

static void rewrite(const struct mhtml_site *site, const char *base, const char *at,
                    const char *end, bool is_markup, struct buf *into)
{
    static const char shadow[] = " shadowmode=";
    struct place place = {.in_style = !is_markup};

    while (at < end) {
        if (is_markup)
            follow_markup(&place, at);
        size_t lead = lead_at(&place, at);
        if (lead) {
            lead += LENGTH_OF_ANY(at + lead, "\"", "'", "&quot;");
            const char *stops = place.in_set                  ? " \""
                                : at[lead - 1] == '\''        ? "'"
                                : strchr("\";", at[lead - 1]) ? "\""
                                                              : " )>";
            buf_add(into, at, lead);
            at += lead + add_reference(site, base, at + lead, stops, into);
        } else if (place.in_tag && starts_with(at, shadow)) {
            buf_add_text(into, " shadowrootmode=");
            at += strlen(shadow);
        } else {
            buf_add(into, at++, 1);
        }
    }
}

/* Anything before a doctype would put the page in quirks mode. */
static size_t doctype_length(const char *text)
{
    const char *at = text + LENGTH_OF_ANY(text, "\xef\xbb\xbf");
    const char *tag = at + strspn(at, " \t\r\n");
    const char *close = LENGTH_OF_ANY(tag, "<!doctype") ? strchr(tag, '>') : NULL;

    return (size_t)((close ? close + 1 : at) - text);
}

const char *mhtml_site_read(const struct mhtml_site *site, size_t number, struct buf *into)
{
    if (number >= site->archive.count)
        return NULL;
    const struct mhtml_part *part = &site->archive.parts[number];
    const char *text = part->body.data, *page = site->archive.parts[0].location;
    bool is_html = !strcmp(part->type, "text/html");
    size_t kept = is_html                           ? doctype_length(text)
                  : !strcmp(part->type, "text/css") ? 0
                                                    : part->body.length;

    buf_add(into, text, kept);
    if (is_html)
        buf_add_text(into,
                     "<meta http-equiv=Content-Security-Policy content=\"script-src 'none'\">");
    /* A style element is saved as a part of its own, with no place in the site. */
    rewrite(site, starts_with(part->location, "http") ? part->location : page, text + kept,
            text + part->body.length, is_html, into);
    return part->type;
}

char *mhtml_site_source(const struct mhtml_site *site, size_t number)
{
    const char *location = number < site->archive.count ? site->archive.parts[number].location : "";
    struct buf safe = {0};

    if (!starts_with(location, "http://") && !starts_with(location, "https://"))
        return NULL;
    for (const char *at = location; *at; at++)
        buf_printf(&safe, isalnum(*at) || strchr("-._~!$&*+,;=:@/?%#", *at) ? "%c" : "%%%02X",
                   (unsigned char)*at);
    return buf_take(&safe);
}
