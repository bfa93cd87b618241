#!/bin/sh
# Pages that break other tools, each in a clone.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/hard-pages.sh
. "$top/t/tools/hard-pages.sh"

need_golden
start_sites

run_all() {
	hard_requests 40 | exits 1 in_clones -d out >results.jsonl
}

check "the requests run" run_all
check_hard_pages
done_testing
