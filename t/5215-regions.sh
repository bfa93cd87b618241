#!/bin/sh
# Regions and settling, in clones.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/regions.sh
. "$top/t/tools/regions.sh"

need_golden
start_sites
foreign=127.0.0.1:8001

run_all() {
	region_requests | exits 1 in_clones -d out --viewport 400x300 -f png >results.jsonl
}

check "the requests run" run_all
check_regions
done_testing
