#!/bin/sh
# Whether this host's CPU gives a guest each interrupt once. QEMU's emulation of AMD-V does not: it
# remembers the interrupt that it injected, and if another CPU disturbs its thread, it delivers that
# one again, though the guest has interrupts off. A Linux guest can then spin for ever on a lock that
# it holds itself. So with FCVM_NESTED_CPUS=2 this fails, and no other result counts.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

each_once() {
	interrupts 10 >out
	cat out
	holds out '.[0] | .given > 1000 and .taken == .given'
}
check "a guest takes as many interrupts as it was given" each_once

done_testing
