#include "base/text.h"

#include <ctype.h>
#include <sys/random.h>
#include <time.h>

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

size_t utf8_decode(const char *bytes, size_t length, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;

    if (!length || (at[0] >= 0x80 && at[0] < 0xc0) || at[0] >= 0xf8)
        return 0;
    size_t size = at[0] < 0x80 ? 1 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    if (size > length)
        return 0;
    uint32_t value = size == 1 ? at[0] : at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3f);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    if (point)
        *point = value;
    return size;
}

bool utf8_valid(const char *bytes, size_t length)
{
    for (size_t at = 0, size; at < length; at += size) {
        size = utf8_decode(bytes + at, length - at, NULL);
        if (!size)
            return false;
    }
    return true;
}

void utf8_add(struct buf *buf, uint32_t point)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    unsigned char bytes[4];

    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        bytes[i] = 0x80 | (point & 0x3f);
    bytes[0] = (unsigned char)(lead[size] | point);
    buf_add(buf, bytes, size);
}

char *text_printable(const char *bytes, size_t length)
{
    struct buf out = {0};

    for (size_t at = 0; at < length;) {
        uint32_t point = 0;
        size_t size = utf8_decode(bytes + at, length - at, &point);
        bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
        bool reorders =
            (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
        if (point != '\r')
            utf8_add(&out, (control && point != '\n') || reorders ? '?' : point);
        at += size ? size : 1;
    }
    return buf_take(&out);
}

char *text_utc_now(void)
{
    char text[32];

    strftime(text, sizeof text, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    return xstrdup(text);
}

char *hex_encode(const void *bytes, size_t length)
{
    char *text = xalloc(2 * length + 1);

    for (size_t i = 0; i < length; i++) {
        text[2 * i] = "0123456789abcdef"[((const unsigned char *)bytes)[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[((const unsigned char *)bytes)[i] & 15];
    }
    return text;
}

char *base64_encode(const void *bytes, size_t length)
{
    const unsigned char *in = bytes;
    char *text = xalloc((length + 2) / 3 * 4 + 1), *out = text;

    for (const unsigned char *end = in + length; in < end; in += 3, out += 4) {
        uint32_t group =
            (uint32_t)in[0] << 16 | (end - in > 1 ? in[1] << 8 : 0) | (end - in > 2 ? in[2] : 0);
        out[0] = base64_digits[group >> 18];
        out[1] = base64_digits[group >> 12 & 63];
        out[2] = base64_digits[group >> 6 & 63];
        out[3] = base64_digits[group & 63];
    }
    memset(out - (3 - length % 3) % 3, '=', (3 - length % 3) % 3);
    return text;
}

int base64_decode(const char *text, struct buf *into)
{
    unsigned char value[256] = {0}; /* a digit's value plus one */
    unsigned char *bytes = (unsigned char *)buf_reserve(into, strlen(text));
    uint32_t group = 0, bits = 0;
    size_t length = 0;

    for (int i = 0; i < 64; i++)
        value[(unsigned char)base64_digits[i]] = (unsigned char)(i + 1);
    for (; value[(unsigned char)*text]; text++) {
        group = (group & 0xffff) << 6 | (value[(unsigned char)*text] - 1U);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[length++] = (unsigned char)(group >> bits);
        }
    }
    bool is_malformed = text[strspn(text, "=")] || bits == 6;
    buf_commit(into, is_malformed ? 0 : length);
    return is_malformed ? fail(ERROR_PROTOCOL, "malformed base64") : 0;
}

char *percent_encode(const char *path)
{
    struct buf out = {0};

    for (; *path; path++) {
        if (isalnum((unsigned char)*path) || strchr("/-._~", *path))
            buf_add(&out, path, 1);
        else
            buf_printf(&out, "%%%02X", (unsigned char)*path);
    }
    return buf_take(&out);
}

void percent_decode(const char *text, size_t length, struct buf *into)
{
    buf_add(into, "", 0);
    for (size_t at = 0; at < length; at++) {
        char byte = text[at];
        if (byte == '%' && at + 2 < length && isxdigit((unsigned char)text[at + 1]) &&
            isxdigit((unsigned char)text[at + 2])) {
            byte = (char)strtol((char[]){text[at + 1], text[at + 2], 0}, NULL, 16);
            at += 2;
        }
        buf_add(into, &byte, 1);
    }
}

void random_bytes(void *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        ssize_t got = TEMP_FAILURE_RETRY(getrandom((char *)bytes + at, length - at, 0));
        if (got < 0)
            abort();
        at += (size_t)got;
    }
}

char *random_hex(size_t bytes)
{
    AUTO_FREE char *raw = xalloc(bytes);
    random_bytes(raw, bytes);
    return hex_encode(raw, bytes);
}

bool secret_equal(const char *given, const char *secret)
{
    size_t length = strlen(secret);
    volatile unsigned char difference = 0;

    if (strlen(given) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(given[i] ^ secret[i]);
    return !difference;
}
