#!/bin/sh
# Whether this host's CPU gives a guest each interrupt once. QEMU's emulation of AMD-V does not
# always: its source can deliver an interrupt a second time, though the guest has interrupts off,
# and a Linux guest then spins for ever on a lock that it holds itself. With FCVM_NESTED_CPUS=2 the
# counts here now and then differ, and then no other result counts.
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
