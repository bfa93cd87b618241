# shellcheck shell=sh disable=SC2154
# For the scripts that drive fc-reqbench, in place of ../lib.sh. They set $campaign, their name, and
# $needs_corpus. Records go to $FCVM_RECORDS, or else build/bench/$campaign-DATE.

here=$(cd "$(dirname "$0")" && pwd)
if [ -z "${FCVM_TEST_INSIDE-}" ]; then
	built=${FCVM_BUILD:-$here/../../build}
	FCVM_RECORDS=$(realpath -m "${FCVM_RECORDS:-$built/bench/$campaign-$(date -u +%Y%m%d-%H%M%S)}")
	# A corpus is made from packages, so before the uplink is left behind.
	if [ -n "$needs_corpus" ] && [ -z "${FCVM_CORPUS-}" ]; then
		FCVM_CORPUS=$built/corpus
		"$here/corpus-offline.sh" "$FCVM_CORPUS" || exit
	fi
	FCVM_CORPUS=$(realpath -m "${FCVM_CORPUS:-.}")
	export FCVM_RECORDS FCVM_CORPUS
fi
# shellcheck source=t/lib.sh
. "$here/../lib.sh"
need_golden
records=$FCVM_RECORDS
verdict=0

# The campaign runs its own copy of the programs, so a build meanwhile does not break the seal.
cp -R "$build/bin" bin
PATH=$scratch/bin:$PATH
revision=$(git -C "$top" rev-parse HEAD 2>/dev/null) || revision=
clean=
[ -z "$revision" ] || [ -n "$(git -C "$top" status --porcelain)" ] || clean=--clean

say() {
	echo "$campaign: $*" >&2
}

say "verifying the golden"
fc-golden verify >&2 || exit
emulated=$(fc-golden show | jq -r 'select(.vmm.accel == "tcg") | "yes"')

# by_speed WITH-KVM UNDER-EMULATION
by_speed() {
	if [ -z "$emulated" ]; then echo "$1"; else echo "$2"; fi
}

is_quiet() {
	awk '{ exit $1 > 2.0 }' /proc/loadavg
}

# measure COMMAND FOLDER OPTION...: a failed request shows in the analysis, and the rest go on.
measure() {
	command=$1 folder=$2
	shift 2
	if [ -z "${FCVM_BUSY_HOST-}" ] && ! is_quiet; then
		say "waiting up to 5 minutes for the load to fall; FCVM_BUSY_HOST=1 starts regardless"
		for _ in $(seq 60); do
			is_quiet || sleep 5
		done
	fi
	say "measuring ${folder#"$records"/}"
	fc-reqbench "$command" -o "$folder" ${FCVM_BUSY_HOST:+--busy-host} \
		${revision:+--revision "$revision"} ${clean:+"$clean"} "$@"
	status=$?
	[ $status -le 1 ] && grep -qs '^{"type":"end"' "$folder/record.jsonl" || exit $((status ? status : 1))
	gzip -9n "$folder/record.jsonl"
}

# conclude FOLDER: its analysis and its report. $verdict becomes 5 if a gate is missed.
# shellcheck disable=SC2034
conclude() {
	fc-reqbench analyze "$1" >"$1/analysis.json" || verdict=$?
	fc-reqbench report "$1" || exit
}
