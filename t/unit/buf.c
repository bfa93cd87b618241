#include "tap.h"

#include "base/buf.h"

static bool keeps_its_bytes_in_order(void)
{
    AUTO_BUF struct buf buf = {0};
    char piece[12 * KIB];
    size_t added = 0, dropped = 0;

    for (int turn = 0; turn < 20; turn++) {
        size_t length = pick(sizeof piece);
        for (size_t i = 0; i < length; i++)
            piece[i] = (char)('a' + added++ % 23);
        buf_add(&buf, piece, length);
        length = pick(buf.length + 1);
        buf_drop(&buf, length);
        dropped += length;
        for (size_t i = 0; i < buf.length; i++)
            if (buf.data[i] != (char)('a' + (dropped + i) % 23))
                return false;
    }
    return buf.length == added - dropped && strlen(buf.data) == buf.length;
}

int main(void)
{
    for_all(50, keeps_its_bytes_in_order, "a queue keeps its bytes in order as it grows");
    return tap_done();
}
