#include "urllist/sitemap.h"

#include "base/text.h"
#include "base/text_file.h"
#include "urllist/urllist.h"

#include <expat.h>

/* Elements that extend the format, such as <image:loc>, lie deeper. */
enum { LOCATION_DEPTH = 3, DEPTH_MAX = 20, BYTES_MAX = 256 * MIB };

struct sitemap {
    XML_Parser parser;
    long first_line;
    size_t fed;
    int depth;
    bool index, in_location, has_listed, stopped;
    struct buf location;
    struct buf found;    /* for each location, its line and then its text with a NUL */
    const char *mistake; /* until it has been told */
    long mistake_line;
};

bool sitemap_starts(const char *text, size_t length)
{
    static const char *const starts[] = {"<?xml", "<!", "<urlset", "<sitemapindex"};
    AUTO_FREE char *head = xstrndup(text, MIN(length, 16));

    for (size_t i = 0; i < COUNT(starts); i++)
        if (starts_with(head, starts[i]))
            return true;
    return false;
}

/* Newer releases of Expat prefer a 64-bit call, which older ones lack. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static long line_of(const struct sitemap *sitemap)
{
    return sitemap->first_line + (long)XML_GetCurrentLineNumber(sitemap->parser) - 1;
}
#pragma GCC diagnostic pop

static void stop(struct sitemap *sitemap, const char *mistake)
{
    if (sitemap->stopped)
        return;
    sitemap->stopped = true;
    sitemap->mistake = mistake;
    sitemap->mistake_line = line_of(sitemap);
    XML_StopParser(sitemap->parser, XML_FALSE);
}

static void on_start(void *context, const char *qualified, const char **attributes)
{
    struct sitemap *sitemap = context;
    const char *colon = strchr(qualified, ':'), *name = colon ? colon + 1 : qualified;

    (void)attributes;
    if (++sitemap->depth > DEPTH_MAX)
        stop(sitemap, "its elements lie too deep");
    if (sitemap->depth == 1 && !(sitemap->index = !strcmp(name, "sitemapindex")) &&
        strcmp(name, "urlset") != 0)
        stop(sitemap, "it does not start with <urlset>");
    if (sitemap->depth == LOCATION_DEPTH)
        sitemap->in_location = !strcmp(name, "loc");
}

static void on_text(void *context, const char *text, int length)
{
    struct sitemap *sitemap = context;

    if (sitemap->in_location && sitemap->location.length <= 2 * (size_t)URLLIST_URL_MAX)
        buf_add(&sitemap->location, text, (size_t)length);
}

static void on_end(void *context, const char *name)
{
    struct sitemap *sitemap = context;
    long line = line_of(sitemap);

    (void)name;
    if (sitemap->depth-- != LOCATION_DEPTH || !sitemap->in_location)
        return;
    const char *text = text_file_skip_blanks(buf_text(&sitemap->location));
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        length--;
    buf_add(&sitemap->found, &line, sizeof line);
    buf_add(&sitemap->found, text, length);
    buf_add(&sitemap->found, "", 1);
    buf_free(&sitemap->location);
    sitemap->in_location = false;
}

/* Entities are how a small file swells, or names another. No sitemap needs them. */
static void on_doctype(void *sitemap, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)system, (void)public;
    if (!strcasecmp(name, "html"))
        stop(sitemap, "it is an HTML page");
    else if (has_subset)
        stop(sitemap, "it declares entities of its own");
}

struct sitemap *sitemap_open(long line)
{
    struct sitemap *sitemap = xalloc(sizeof *sitemap);

    sitemap->first_line = line;
    sitemap->parser = XML_ParserCreate("UTF-8");
    if (!sitemap->parser)
        abort();
    XML_SetUserData(sitemap->parser, sitemap);
    XML_SetElementHandler(sitemap->parser, on_start, on_end);
    XML_SetCharacterDataHandler(sitemap->parser, on_text);
    XML_SetStartDoctypeDeclHandler(sitemap->parser, on_doctype);
    return sitemap;
}

void sitemap_close(struct sitemap *sitemap)
{
    if (!sitemap)
        return;
    XML_ParserFree(sitemap->parser);
    buf_free(&sitemap->location);
    buf_free(&sitemap->found);
    free(sitemap);
}

static const char *explain(enum XML_Error error)
{
    if (error == XML_ERROR_INVALID_TOKEN)
        return "it has a bare & or <, or is not UTF-8";
    bool cut = error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN;
    return cut ? "it is cut short" : XML_ErrorString(error);
}

void sitemap_feed(struct sitemap *sitemap, const char *bytes, size_t length, bool last)
{
    if ((sitemap->fed += length) > BYTES_MAX)
        stop(sitemap, "it is larger than 256 MiB");
    if (!sitemap->stopped && XML_Parse(sitemap->parser, bytes, (int)length, last) != XML_STATUS_OK)
        stop(sitemap, explain(XML_GetErrorCode(sitemap->parser)));
    if (last && !sitemap->has_listed && !sitemap->found.length)
        stop(sitemap, "it lists no URL");
    sitemap->stopped |= last;
}

int sitemap_next(struct sitemap *sitemap, char **location, long *line)
{
    if (sitemap->found.length) {
        memcpy(line, sitemap->found.data, sizeof *line);
        *location = xstrdup(sitemap->found.data + sizeof *line);
        buf_drop(&sitemap->found, sizeof *line + strlen(*location) + 1);
        sitemap->has_listed = true;
        return 1;
    }
    if (!sitemap->mistake)
        return 0;
    *line = sitemap->mistake_line;
    return fail(ERROR_INPUT, "cannot read this XML as a sitemap: %s", TAKE(sitemap->mistake));
}

bool sitemap_is_index(const struct sitemap *sitemap)
{
    return sitemap->index;
}
