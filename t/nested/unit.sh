#!/bin/sh
# The unit tests, as they were built for this host.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

for test in "$build"/unit/*.t; do
	check "${test##*/}" "$test"
done

done_testing
