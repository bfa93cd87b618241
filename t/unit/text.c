#include "base/text.h"
#include "tap.h"

static void add_bytes(struct buf *bytes, int least)
{
    buf_add(bytes, "", 0);
    for (size_t left = pick(20); left; left--)
        buf_add(bytes, &(unsigned char){least + pick(256 - least)}, 1);
}

static bool same(const struct buf *a, const struct buf *b)
{
    return a->length == b->length && !memcmp(a->data, b->data, a->length);
}

static bool any_bytes_survive_base64(void)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf back = {0};

    add_bytes(&bytes, 0);
    AUTO_FREE char *text = base64_encode(bytes.data, bytes.length);
    return base64_decode(text, &back) == 0 && same(&bytes, &back);
}

static bool any_path_survives_escaping(void)
{
    AUTO_BUF struct buf path = {0};
    AUTO_BUF struct buf back = {0};

    add_bytes(&path, 1);
    AUTO_FREE char *text = percent_encode(path.data);
    percent_decode(text, strlen(text), &back);
    return !strpbrk(text, "?# ") && same(&path, &back);
}

static bool any_character_survives_utf8(void)
{
    uint32_t point = pick(1 << (1 + pick(21))) % 0x110000, back = 0;
    AUTO_BUF struct buf text = {0};

    utf8_add(&text, point);
    size_t size = utf8_decode(text.data, text.length, &back);
    return (point & ~0x7ffU) == 0xd800 ? !size : size == text.length && back == point;
}

static bool any_bytes_become_printable(void)
{
    AUTO_BUF struct buf bytes = {0};

    add_bytes(&bytes, 0);
    AUTO_FREE char *text = text_printable(bytes.data, bytes.length);
    return utf8_valid(text, strlen(text)) && !strpbrk(text, "\033\r\b\a\x7f") &&
           !strstr(text, "\xc2\x9b");
}

int main(void)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_FREE char *encoded = base64_encode("fcvm\xff", 5);

    is(encoded, "ZmN2bf8=", "base64");
    ok(base64_decode("Zm*2", &bytes) < 0 && base64_decode("ZmN2b", &bytes) < 0,
       "malformed base64 is refused");
    percent_decode("%zz%2f%4", 8, &bytes);
    is(bytes.data, "%zz/%4", "a malformed escape stays as it is");
    ok(!utf8_valid("\xc0\xaf", 2) && !utf8_valid("\xf4\x90\x80\x80", 4) &&
           !utf8_valid("\xe2\x82", 2),
       "overlong, too high and cut characters are not UTF-8");
    for_all(3000, any_bytes_survive_base64, "base64 round trip");
    for_all(3000, any_path_survives_escaping, "percent round trip");
    for_all(9000, any_character_survives_utf8, "UTF-8 round trip");
    for_all(3000, any_bytes_become_printable, "printable text has no controls");
    return tap_done();
}
