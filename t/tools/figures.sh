#!/bin/sh
# Prints fcvm-bench(7) with each table made afresh from its record in fixtures/bench.
# A table stands between a comment that names the record and one that says "end".
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
PATH=${FCVM_BUILD:-$top/build}/bin:$PATH

# shellcheck disable=SC2016
tables='
	def show: if type == "number" then (if fabs >= 100 then round else . * 100 | round / 100 end) else . // "-" end | tostring;
	def table: map(map(show)) | select(length > 1) |
		".Bl -column " + (transpose | map(max_by(length) | "\"\(.)\"") | join(" ")),
		".It " + (.[0] | map("Sy " + .) | join(" Ta ")), (.[1:][] | ".It " + join(" Ta ")), ".El";
	def verdict: (.runs // [.]) as $runs | ".Pp",
		"\($runs | map(.failures.failed) | add) of \($runs | map(.failures.attempts) | add) failed\(
			if .failures then " (95% interval \(.failures.low_percent) to \(.failures.high_percent)%)" else "" end).",
		"Gates missed: \([$runs[].gates | to_entries[] | select(.value.passed | not).key] | unique | join(", ") | sub("^$"; "none")).";
	def taken($accel): select($accel == "tcg") | ".Pp", ".Sy Under emulation.";
	if .benchmark then
		taken(if .emulated then "tcg" else .vmm.accel end),
		(.figures | [(.[0] | keys_unsorted | map(gsub("_"; " "))), (.[] | map(.))] | table),
		(select(.link) | ".Pp", "The link measured \(.link.round_trip_ms) ms and \(.link.mbit) Mbit/s.",
			([["ratio", "value", "target"], (.gates[] | [.what, .value, .target + if .met then "" else ", missed" end])] | table))
	else
		taken((.runs[0] // .).golden.accel),
		if .spread then [["arm", "vCPUs", "runs", "median ms", "least", "most", "CPU ms"],
			(.spread[] | [.arm, .vcpus, .n, .median_ms, .min_ms, .max_ms, .cpu_ms])] | table
		elif .arms then [["arm", "n", "median ms", "from", "to", "p99", "CPU ms", "private MiB"],
			(.arms | to_entries[] | [.key] + (.value | [.ms.n, .ms.median, .ms.low, .ms.high, .ms.p99, .cpu_ms.mean, .private_mib.median]))] | table
		elif .sides then [["MiB"] + (.sides | keys_unsorted)] + (.sides | map(.) as $sides | [
			["MemAvailable that one more takes", "available_mib", "slope"], ["of that, anonymous memory", "pss_anon_mib", "slope"],
			["shared memory", "shmem_mib", "slope"], ["the kernel", "kernel_mib", "slope"], ["unexplained", "unexplained_mib", "slope"],
			["private guest memory of one more", "guest_private_mib", "slope"], ["PSS of one more", "pss_mib", "slope"],
			["PSS that all share", "pss_mib", "intercept"]] | map([.[0], $sides[][.[1]][.[2]]])) | table
		else [["rate", "restores", "served", "a second", "client ms", "cold ms", "prepared ms"],
			(.steps[] | [.rate // "burst", .restores, .served, .per_second, .client_ms.median, .checkout_ms.cold.median, .checkout_ms.prepared.median])] | table
		end, verdict
	end'

inside=
while IFS= read -r line; do
	[ "$line" != '.\" end' ] || inside=
	[ -n "$inside" ] || printf '%s\n' "$line"
	case $line in
	'.\" record '*)
		inside=$top/fixtures/bench/${line##* }
		record=$(if [ -d "$inside" ]; then fc-reqbench analyze "$inside" 2>/dev/null || [ $? = 5 ]; else cat "$inside"; fi) || {
			echo "figures.sh: cannot read $inside; has make been run?" >&2
			exit 1
		}
		printf '%s\n' "$record" | jq -er "$tables"
		;;
	esac
done <"$top/man/fcvm-bench.7"
