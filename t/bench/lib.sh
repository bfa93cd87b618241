# shellcheck shell=sh
# For benchmarks, after ../lib.sh. Arms are interleaved in one run, and targets are ratios within it.

# $FCVM_AGAINST names an earlier commit, for the benchmarks that can run it as one more arm.
# shellcheck disable=SC2154
earlier=${FCVM_AGAINST:+$build/releases/$FCVM_AGAINST}
[ -z "$earlier" ] || "$top/t/tools/build-release.sh" "$FCVM_AGAINST" "$earlier" ||
	bail_out "$FCVM_AGAINST cannot be built from git's history"

# as_earlier COMMAND...
as_earlier() (
	# shellcheck disable=SC2030,SC2034
	PATH="$earlier/build/bin:$earlier/build/tools:$PATH" FCVM_HOME="$scratch/earlier"
	"$@"
)

# progress TEXT
progress() {
	[ ! -t 2 ] || printf '\r\033[K%s' "$1" >&2
}

# sample ARM COMMAND...: times a whole pipeline, and adds its result line to "samples".
sample() {
	arm=$1
	shift
	start=$(date +%s%N)
	"$@" >result || bail_out "$arm failed: $(cat result)"
	end=$(date +%s%N)
	jq -c --arg arm "$arm" --argjson ns $((end - start)) \
		'{arm: $arm, ms: ($ns / 1e6), timing, usage}' result >>samples
}

# Waits until only kept and prepared clones are left, so that one sample's teardown is not in the next.
settle() {
	eventually 60 sh -c '! fc-clone ls | grep -qvE "\"(kept\":true|state\":\"prepared)"'
	eventually 60 sh -c "[ \"\$(fc-memserve stats | jq -s 'map(.live) | add // 0')\" -le ${kept:-0} ]"
}

# report NAME JQ-PROGRAM: the program turns the samples into {figures, gates}. Prints them, keeps a
# record in $FCVM_RECORDS or build/bench, and exits 5 if a gate is missed.
# shellcheck disable=SC2154
report() {
	progress ""
	record=${FCVM_RECORDS:-$build/bench}/$1${earlier:+-against}.json
	mkdir -p "${record%/*}"
	jq -s --arg name "$1" --arg date "$(date -u +%F)" --arg cores "$(nproc)" --arg nested "${FCVM_NESTED-}" \
		--arg cpu "$(sed -n 's/^model name.*: //p' /proc/cpuinfo | head -n 1)" \
		--arg load "$(cut -d' ' -f1 /proc/loadavg)" --argjson golden "$(fc-golden show 2>/dev/null || echo null)" '
		def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
		def of($arm; f): map(select(.arm == $arm) | f) | median;
		def has_arm($arm): any(.arm == $arm);
		def short: . * 100 | round / 100;
		def at_most($what; $limit): {what: $what, value: short, target: "at most \($limit)", met: (. <= $limit)};
		def at_least($what; $limit): {what: $what, value: short, target: "at least \($limit)", met: (. >= $limit)};
		{v: 1, benchmark: $name, date: $date, host: {cpu: $cpu, cores: ($cores | tonumber), load: ($load | tonumber)},
		 emulated: ($golden.vmm.accel == "tcg" or $nested != ""),
		 vmm: ($golden.vmm | if . then del(.why) else . end), chromium: $golden.browser.version} + ('"$2"') + {samples: .}' \
		samples >"$record" || exit 1
	jq -r '(select(.vmm) | "\(.vmm.name) \(.vmm.version) (\(.vmm.build)), " + if .emulated then "UNDER EMULATION" else "KVM" end),
		(.figures | (.[0] | keys_unsorted), (.[] | map(.)) | join("\t")), "",
		(.gates[] | "\(.what): \(.value) (\(.target)): \(if .met then "met" else "MISSED" end)")' \
		"$record" | expand -t 26,38,50,62,74,86,98
	jq -e '.gates | all(.met)' "$record" >/dev/null || exit 5
}
