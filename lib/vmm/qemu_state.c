/*
 * Both streams have an 8-byte header, and end with one section for each device, in the same order.
 * Which device is first depends on the machine and on QEMU's version. A section begins:
 *
 *   type (1 byte)  number (4)  length of the name (1)  name  instance (4)  version (4)
 *
 * Numbers differ between two runs, so a section is known by its type and by what follows its
 * number.
 */
#include "vmm/qemu_state.h"

enum { FILE_HEADER = 8, BEFORE_NAME = 5, AFTER_NAME = 8, DEVICE_SECTION = 4 };

static const char *find_section(const struct buf *state, const char *name, size_t length)
{
    const char *end = state->data + state->length;

    for (const char *at = state->data + FILE_HEADER + BEFORE_NAME;
         at < end && (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if (at[-BEFORE_NAME] == DEVICE_SECTION)
            return at - BEFORE_NAME;
    return NULL;
}

int qemu_state_replace_devices(struct buf *state, const struct buf *devices)
{
    static const char no_description[] = {6, 0, 0, 0, 0}; /* loading waits for this section */
    const size_t name_at = FILE_HEADER + BEFORE_NAME;
    const char *old = NULL;
    struct buf joined = {0};

    if (state->length > name_at && devices->length > name_at &&
        devices->data[FILE_HEADER] == DEVICE_SECTION) {
        size_t length = 1 + (unsigned char)devices->data[name_at] + AFTER_NAME;
        if (name_at + length <= devices->length)
            old = find_section(state, devices->data + name_at, length);
    }
    if (!old)
        return fail(ERROR_VMM, "this version of it lays out its state in an unknown way");
    buf_add(&joined, state->data, (size_t)(old - state->data));
    buf_add(&joined, devices->data + FILE_HEADER, devices->length - FILE_HEADER);
    buf_add(&joined, no_description, sizeof no_description);
    buf_free(state);
    *state = joined;
    return 0;
}
