#!/bin/sh
# 1,000 restores of the tiny guest, 32 at once, in every mode. Each checks its own memory twice.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/tiny.sh
. "$top/t/tools/tiny.sh"

served_count() {
	fc-memserve stats | jq -s 'map(.live) | add // 0'
}

restores() {
	jq -nc 'range(1000) | {url: "about:blank", mem: {mode: ["file", "minor", "copy"][. % 3], replay: (. % 2 == 0)}}' |
		peaks_at 32 served_count 0.5 1
	holds out 'length == 1000 and all(.error == null)'
}
check "1,000 restores verify their memory" restores

noise() {
	fc-clone --keep about:blank >line
	id=$(jq -r .clone.id line)
	timeout 600 fc-clone exec "$id" -- noise
	[ "$(fc-clone logs "$id" | wc -c)" -le 65536 ]
	claim <line
	fc-clone rm "$id"
}
check "a flood on the console costs a bounded log, and the clone lives" noise

done_testing
