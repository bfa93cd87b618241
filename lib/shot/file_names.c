#include "shot/file_names.h"

#include "base/digest.h"
#include "base/text.h"
#include "descriptor/descriptor.h"

#include <ctype.h>

enum { READABLE_MAX = 96, DIGEST_DIGITS = 16 };

/* Letters of any script; not spaces, punctuation, direction marks or symbols. */
static bool is_readable(uint32_t point)
{
    if (point < 0x80)
        return isalnum((int)point);
    return (point >= 0xc0 && point < 0x2000 && point != 0x61c && point != 0x1680 &&
            point != 0x180e) ||
           (point >= 0x3040 && point < 0xd7a4 && point != 0x3164);
}

/* Without the scheme and the user; of a file, its own name. */
static const char *telling_part(const char *url)
{
    if (starts_with(url, "data:"))
        return "data";
    if (starts_with(url, "file:"))
        return (const char *)memrchr(url, '/', strcspn(url, "?#")) ?: url;
    const char *host = strstr(url, "://") ? strstr(url, "://") + 3 : url;
    const char *at = memrchr(host, '@', strcspn(host, "/?#\\"));
    return at ? at + 1 : host;
}

/* A picture that is to be compared must have the name of the earlier one. */
static char *identity_of(const cJSON *request)
{
    cJSON *options = json_get(request, "options");

    if (!json_get(options, "compare") && !json_get(options, "threshold"))
        return descriptor_identity(request);
    AUTO_JSON cJSON *plain = json_copy(request);
    options = json_get(plain, "options");
    json_remove(options, "compare");
    json_remove(options, "threshold");
    return descriptor_identity(plain);
}

char *file_name_stem(const cJSON *request)
{
    const char *part = telling_part(json_string(request, "url", ""));
    AUTO_FREE char *identity = identity_of(request);
    AUTO_FREE char *digest = digest_text(identity);
    AUTO_BUF struct buf text = {0};
    struct buf stem = {0};
    const char *gap = "";

    percent_decode(part, strlen(part), &text);
    for (size_t at = 0, size; at < text.length && stem.length < READABLE_MAX; at += MAX(size, 1)) {
        uint32_t point = 0;
        size = utf8_decode(text.data + at, text.length - at, &point);
        if (size && is_readable(point)) {
            buf_add_text(&stem, stem.length ? gap : "");
            buf_add(&stem, text.data + at, size);
            gap = "";
        } else {
            gap = point == '.' && !*gap ? "." : "-";
        }
    }
    buf_printf(&stem, "%s%.*s", stem.length ? "-" : "", DIGEST_DIGITS, digest);
    return buf_take(&stem);
}
