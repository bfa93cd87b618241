#include "capture/format.h"

static const struct {
    const char *name, *extension, *alias;
} formats[FORMAT_COUNT] = {
    [FORMAT_JPEG] = {"jpeg", "jpg", "jpeg"},
    [FORMAT_PNG] = {"png", "png", "png"},
    [FORMAT_WEBP] = {"webp", "webp", "webp"},
    [FORMAT_THUMBNAIL] = {"thumbnail", "thumb.jpg"},
    [FORMAT_HTML] = {"html", "html", "htm"},
    [FORMAT_TEXT] = {"text", "txt", "text"},
    [FORMAT_LINKS] = {"links", "links", "links"},
    [FORMAT_MHTML] = {"mhtml", "mhtml", "mht"},
    [FORMAT_MARKDOWN] = {"markdown", "md", "markdown"},
    [FORMAT_HAR] = {"har", "har", "har"},
    [FORMAT_WARC] = {"warc", "warc.gz", "warc"},
    [FORMAT_PDF] = {"pdf", "pdf", "pdf"},
    [FORMAT_BODY] = {"body", "body", "body"},
};

const char *format_name(enum format format)
{
    return formats[format].name;
}

const char *format_extension(enum format format)
{
    return formats[format].extension;
}

/* A thumbnail has no word: it is asked for by its width. */
static int format_of_word(const char *word)
{
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (formats[i].alias &&
            (!strcasecmp(word, formats[i].extension) || !strcasecmp(word, formats[i].alias) ||
             !strcasecmp(word, formats[i].name)))
            return i;
    return -1;
}

int format_of_path(const char *path, size_t *stem)
{
    const char *dot = strrchr(path, '.');
    const char *packed = path + strlen(path) - MIN(strlen(path), strlen(".warc.gz"));

    if (!strcasecmp(packed, ".warc.gz"))
        dot = packed;
    int format = dot ? format_of_word(dot + 1) : -1;
    *stem = format < 0 ? strlen(path) : (size_t)(dot - path);
    return format;
}

static int add_words(const char *words, int *set)
{
    AUTO_FREE char *copy = xstrdup(words);

    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        word += strspn(word, " ");
        int format = format_of_word(word);
        if (format >= 0)
            *set |= 1 << format;
        else if (strcmp(word, "none") != 0)
            return fail(ERROR_USAGE,
                        "--format takes jpeg, png, webp, pdf, html, text, markdown, links, har, "
                        "warc, mhtml, body or none, not \"%s\"",
                        word);
    }
    return 0;
}

int format_set(const struct strings *lists)
{
    int set = 0;

    STRINGS_EACH (words, *lists)
        if (add_words(words, &set) < 0)
            return -1;
    if (set & 1 << FORMAT_BODY && set & (set - 1))
        return fail(ERROR_USAGE, "--format body shows no page, so it goes with no other format");
    return set;
}
