/* The back ends. */
#include "vmm/backend.h"

const struct vmm *const vmm_all[] = {&vmm_firecracker, &vmm_qemu, NULL};

const struct vmm *vmm_named(const char *name)
{
    for (const struct vmm *const *each = vmm_all; *each; each++)
        if (!strcmp((*each)->name, name))
            return *each;
    error_set(ERROR_UNSUPPORTED, "no VMM is called \"%s\"", name);
    return NULL;
}
