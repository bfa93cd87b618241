#!/bin/sh
# Whether this host's CPU gives a guest each interrupt once. QEMU's emulation of AMD-V does not: if
# its thread is disturbed just as it enters a guest, it delivers the interrupt a second time, though
# the guest has interrupts off. A Linux guest then spins for ever on a lock that it holds itself.
# Each CPU disturbs the others, so with FCVM_NESTED_CPUS=2 this fails, and no other result counts.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

each_once() {
	(while :; do sh -c :; done) &
	interrupts 30 >out
	kill $!
	cat out
	holds out '.[0] | .given > 1000 and .taken == .given'
}
check "a guest takes as many interrupts as it was given" each_once

done_testing
