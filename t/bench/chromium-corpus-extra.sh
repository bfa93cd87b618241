#!/bin/sh
# Memory against the host's browsers; a vCPU ladder, run several times for its spread; and all arms.
#   FCVM_PARTS     of "memory ladder arms"  FCVM_BROWSERS, FCVM_ROUNDS  for memory
#   FCVM_RUNGS     vCPUs, such as "2 4 8"   FCVM_RUNS, FCVM_REQUESTS    for each rung
#   FCVM_ARMS, FCVM_ARM_REQUESTS            for arms, which render $FCVM_PAGE of the corpus
campaign=chromium-corpus-extra needs_corpus=yes
# shellcheck source=t/bench/campaign.sh
. "$(dirname "$0")/campaign.sh"

parts=${FCVM_PARTS:-memory ladder arms}
browsers=${FCVM_BROWSERS:-$(by_speed 14 6)}
rounds=${FCVM_ROUNDS:-$(by_speed 3 2)}
rungs=${FCVM_RUNGS:-$(for vcpus in 1 2 4 8; do [ $vcpus -gt "$(nproc)" ] || echo $vcpus; done)}
runs=${FCVM_RUNS:-3}
requests=${FCVM_REQUESTS:-$(by_speed 200 4)}
arm_requests=${FCVM_ARM_REQUESTS:-$(by_speed 200 3)}
page=${FCVM_PAGE:-$(head -n 1 "$FCVM_CORPUS/urls.txt")}

# estimate PART RENDERS
estimate() {
	say "$1: $2 renders, about $(($2 * $(by_speed 1 15) / 60 + 1)) minutes"
}

# One page, so that the slope is a browser's and not the difference between pages.
part_memory() {
	estimate memory $((browsers * rounds))
	measure memory "$records/memory" --corpus "$FCVM_CORPUS" -n "$browsers" --rounds "$rounds" "$page"
}

# The rungs take turns, so that a slow hour does not fall on one of them.
part_ladder() {
	estimate ladder $(($(echo "$rungs" | wc -w) * runs * (requests + 1)))
	for vcpus in $rungs; do
		if [ "$vcpus" = "$(fc-golden show | jq .options.vcpus)" ]; then
			echo default >"rung-$vcpus"
			continue
		fi
		say "baking a golden with $vcpus vCPUs"
		rebake "vcpus-$vcpus" --vcpus "$vcpus" || exit
		echo "vcpus-$vcpus" >"rung-$vcpus"
	done
	for run in $(seq "$runs"); do
		for vcpus in $rungs; do
			measure run "$records/ladder/vcpus-$vcpus-run-$run" --golden "$(cat "rung-$vcpus")" \
				--corpus "$FCVM_CORPUS" -n "$requests" --warmups 1 --arms screenshot,no-render
		done
	done
}

# Only real root can have veth, and userfaultfd may be closed to others.
part_arms() {
	arms=screenshot,html,no-render,prepared,exec,file-no-replay,running,cold-boot,host-warm,host-cold
	if grep -q ' 4294967295$' /proc/self/uid_map; then
		sysctl -qw net.ipv4.ip_forward=1 # of this script's own network namespace
		arms=$arms,minor,minor-no-replay,copy,copy-no-replay,veth
	fi
	estimate arms $((13 * (arm_requests + 1)))
	measure run "$records/arms" --corpus "$FCVM_CORPUS" -n "$arm_requests" --warmups 1 \
		--arms "${FCVM_ARMS:-$arms}" "$page"
}

for part in $parts; do
	case $part in
	memory) part_memory ;;
	ladder) part_ladder ;;
	arms) part_arms ;;
	*) say "FCVM_PARTS has \"$part\"; choose from memory, ladder and arms" && exit 2 ;;
	esac
	conclude "$records/$part"
done
exit $verdict
