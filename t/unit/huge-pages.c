#include "tap.h"

#include "base/buf.h"
#include "mem/hugepages.h"

static bool any_table_is_counted(void)
{
    static const char *const zones[] = {"DMA", "DMA32", "Normal", "Movable"};
    AUTO_BUF struct buf text = {0};
    size_t wanted = 0;

    for (size_t line = pick(6); line--;) {
        size_t zone = pick(COUNT(zones));
        buf_printf(&text, "Node %d, zone %8s ", (int)pick(3), zones[zone]);
        for (size_t order = 0, orders = 9 + pick(5); order < orders; order++) {
            size_t runs = pick(2) ? pick(10) : pick(10000000);
            buf_printf(&text, "%6zu ", runs);
            wanted += zone ? (runs << order) / 512 * (order >= 9) : 0;
        }
        buf_add_text(&text, "\n");
    }
    return hugepages_count_free(buf_text(&text)) == wanted;
}

int main(void)
{
    ok(hugepages_count_free("Node 0, zone      DMA  0 0 0 0 0 0 0 0 1 1 3 \n"
                            "Node 0, zone   Normal  900 80 7 6 5 4 3 2 1 5 10 \n") == 25,
       "runs of 2 MiB and more count, but not those kept for devices");
    ok(!hugepages_count_free("") && !hugepages_count_free("Node 0, zone "), "a cut table has none");
    for_all(200, any_table_is_counted, "any table is counted");
    return tap_done();
}
