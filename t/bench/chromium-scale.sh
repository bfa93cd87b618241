#!/bin/sh
# Leases under open-loop load: rising arrival rates, then a burst for each limit on restores.
#   FCVM_RATES     arrivals a second, such as "5,10,20"   FCVM_SESSIONS  at each rate
#   FCVM_LEASES    the cap on live leases                 FCVM_PREPARED  clones restored ahead
#   FCVM_BURST     sessions at once                       FCVM_RESTORES  such as "4,1,16"
campaign=chromium-scale needs_corpus=
# shellcheck source=t/bench/campaign.sh
. "$(dirname "$0")/campaign.sh"

cores=$(nproc)
rates=${FCVM_RATES:-$(by_speed "$((cores / 4 + 1)),$((cores / 2 + 2)),$((cores + 3))" 0.04,0.08,0.2)}
sessions=${FCVM_SESSIONS:-$(by_speed 200 6)}
leases=${FCVM_LEASES:-$(by_speed $((cores * 2)) "$cores")}
burst=${FCVM_BURST:-$((leases * 2))}
restores=${FCVM_RESTORES:-$(printf '%s\n' "$leases" $(((leases + 3) / 4)) 1 | uniq | paste -sd,)}

say "the arrivals take $(echo "$rates" | tr , '\n' |
	awk -v n="$sessions" '{ seconds += n / $1 } END { print int(seconds / 60) + 1 }') minutes, and then come the bursts"
measure load "$records" -n "$sessions" --rate "$rates" --leases "$leases" --burst "$burst" \
	--restores "$restores" --prepared "${FCVM_PREPARED:-$(by_speed $((cores / 2)) 1)}"
conclude "$records"
exit $verdict
