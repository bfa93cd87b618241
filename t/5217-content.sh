#!/bin/sh
# Rich text, scrolling, printing and saved pages, in clones.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/shot.sh
. "$top/t/tools/shot.sh"
# shellcheck source=t/tools/regions.sh
. "$top/t/tools/regions.sh"
# shellcheck source=t/tools/content.sh
. "$top/t/tools/content.sh"

need_golden
start_sites

run_all() {
	content_requests | in_clones -d out >results.jsonl
}

check "the requests run" run_all
check_content in_clones
done_testing
