#!/bin/sh
# Spreads a list of URLs over several hosts with GNU parallel and ssh, and gathers their pictures.
#
#   many-hosts.sh HOSTS URLS OUT > results.jsonl
#
# HOSTS has an ssh login on each line; each needs fcvm and a golden. A batch whose host fails is
# run again on another. `seq` counts within a batch.
set -eu
hosts=$1 urls=$2 out=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A failed page is a result. Only a host that could not finish its batch is a failure.
# shellcheck disable=SC2016
batch='work=$(mktemp -d) && cd "$work" || exit
	trap "rm -rf $work" EXIT
	mkdir out
	fc-clone --urls - | fc-cdp-shot -d out >results
	[ $? -le 1 ] && ! grep -q "\"code\":\"lost\"" results && tar -c results out'

status=0
parallel --pipe -N "${BATCH:-20}" --jobs 1 --retries 3 --sshloginfile "$hosts" --tmpdir "$work" --files \
	--ssh "${SSH:-ssh} -o BatchMode=yes -o ServerAliveInterval=10" "$batch" <"$urls" >"$work/batches" || status=1

mkdir -p "$out"
: >"$work/results"
while read -r archive; do
	[ -s "$archive" ] || continue
	tar -xf "$archive" -C "$out" --strip-components=1 out
	tar -xOf "$archive" results >>"$work/results"
done <"$work/batches"
# A batch that no host finished still gets its lines, which `fc-clone --retry` takes.
[ $status = 0 ] || fc-netslot --pool 0 --linger 0 --urls "$urls" | jq -c --slurpfile seen "$work/results" '
	select(.url | IN($seen[].url) | not) |
	{v, seq, url, error: (.error // {stage: "clone", code: "lost", message: "no host finished its batch"})}' >"$work/missing"
[ $status = 0 ] || cat "$work/missing" >>"$work/results"
jq -c --arg out "$out" '(.shot.files // empty)[] |= $out + ltrimstr("out")' "$work/results"
jq -se 'length > 0 and all(.error == null)' "$work/results" >/dev/null && exit $status
