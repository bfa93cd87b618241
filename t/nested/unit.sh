#!/bin/sh
# The unit tests, as they were built for this host.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# On arm64 the search for leaks walks the whole address space, for a minute a test under emulation.
export ASAN_OPTIONS=detect_leaks=0

for test in "$build"/unit/*.t; do
	check "${test##*/}" "$test"
done

done_testing
