/*
 * How a restored guest's memory lies in its VMM. Neither VMM can be told, so each is made to call
 * the kernel for us; see tracee.h. Where that is forbidden, the memory stays as the VMM mapped it.
 */
#pragma once

#include "vmm/vm.h"

/*
 * Has the VMM's next large mapping start at a multiple of 2 MiB, without which KVM maps no page of
 * that size. For a VMM that does not see to this, before it maps the memory.
 */
int mappings_align(struct vm *vm, double deadline);

/*
 * Finds where the VMM has mapped `memory`, tells the client, and moves in the whole blocks that the
 * client has made. The guest must not have run yet.
 */
int mappings_attach(struct vm *vm, int memory, const struct memory_client *client, double deadline);

/* How many bytes of the guest's memory, in these regions, KVM could map 2 MiB at a time now. */
long long mappings_count_huge(const struct vm *vm, const cJSON *regions);
