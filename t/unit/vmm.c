#include "tap.h"

#include "base/arch.h"
#include "vmm/qemu_state.h"

#define HEADER "QEVM\0\0\0\3"
#define FIRMWARE "\1\0\0\0\2\3ram\0\0\0\0\0\0\0\4 a ROM that says \4apic\0\0\0\0\0\0\0\3 too"
#define APIC(number) "\4\0\0\0" number "\4apic\0\0\0\0\0\0\0\3"
#define TIMER(number) "\4\0\0\0" number "\5timer\0\0\0\0\0\0\0\2"
#define add(buf, literal) buf_add(buf, literal, sizeof(literal) - 1)

static bool equal(const struct buf *left, const struct buf *right)
{
    return left->length == right->length && !memcmp(left->data, right->data, left->length);
}

static void test_replacing(void)
{
    AUTO_BUF struct buf state = {0}, devices = {0}, wanted = {0}, other = {0};

    add(&state, HEADER FIRMWARE APIC("\7") "old" TIMER("\1") "old\0\6\0\0\0\2{}");
    add(&devices, HEADER APIC("\11") "new" TIMER("\1") "new\0");
    add(&wanted, HEADER FIRMWARE APIC("\11") "new" TIMER("\1") "new\0\6\0\0\0\0");
    ok(qemu_state_replace_devices(&state, &devices) == 0 && equal(&state, &wanted),
       "every device is replaced, whichever comes first, and the firmware is kept");
    ok(qemu_state_replace_devices(&state, &devices) == 0 && equal(&state, &wanted),
       "a fork's state can be forked again");
    add(&other, HEADER "\4\0\0\0\1\3gic\0\0\0\0\0\0\0\1new\0");
    ok(qemu_state_replace_devices(&state, &other) < 0 && equal(&state, &wanted),
       "another machine's devices are refused");
}

static bool survives_noise(void)
{
    static const char *const pieces[] = {"", "", "", "\4", "\1", "\377", "\4apic", "a"};
    AUTO_BUF struct buf state = {0}, devices = {0};

    add_noise(&state, pieces, 60);
    add_noise(&devices, pieces, 40);
    size_t before = state.length;
    return qemu_state_replace_devices(&state, &devices) == 0 ? state.length > devices.length
                                                             : state.length == before;
}

int main(void)
{
    test_replacing();
    for_all(20000, survives_noise, "any bytes are joined or refused, and never overrun");
    ok(arch_check_page_size(4096) == 0, "pages of 4 KiB are served");
    ok(arch_check_page_size(65536) < 0 && strstr(error_message(), "pages of 64 KiB"),
       "another size is refused, and named");
    return tap_done();
}
