#!/bin/sh
# Puts HAProxy in front of several `fc-clone serve`, and takes a list of URLs through it.
#
#   FCVM_TOKEN=... load-balancer.sh URLS OUT HOST:PORT... > results.jsonl
#
# Each connection is a lease, so any CDP client can use the same address. A page whose server dies
# under it is tried again on another. The token travels in the clear: use a network that you trust.
set -eu
urls=$1 out=$2
shift 2
listen=${LISTEN:-127.0.0.1:9330}
umask 077
work=$(mktemp -d)
trap '[ ! -s "$work/pid" ] || kill "$(cat "$work/pid")"; rm -rf "$work"' EXIT

cat >"$work/haproxy.cfg" <<EOF
listen fcvm
	bind $listen
	mode http
	balance leastconn
	option forwardfor
	option httpchk GET /healthz
	option redispatch 1
	retries 3
	retry-on conn-failure empty-response 503
	timeout connect 5s
	timeout client 5m
	timeout server 5m
	timeout tunnel 1h
	default-server check inter 1s fall 2 on-marked-down shutdown-sessions
EOF
for server; do
	printf '\tserver %s %s\n' "$(echo "$server" | tr -c 'a-zA-Z0-9\n' _)" "$server"
done >>"$work/haproxy.cfg"
haproxy -D -f "$work/haproxy.cfg" -p "$work/pid"

jq -nr --arg at "$listen" '"ws://\($at)/?token=\(env.FCVM_TOKEN | @uri)"' >"$work/address"
jobs=${JOBS:-$#}
shoot() {
	fc-cdp-shot --cdp "@$work/address" -j "$jobs" --timeout "${TIMEOUT:-1m}" -d "$out" "$@"
}

shoot --urls "$urls" >"$work/results" || :
status=0
# shellcheck disable=SC2094
shoot --urls "$urls" --skip-done "$work/results" >>"$work/results" || status=$?

# Each request's last attempt.
jq -cnR '[inputs | fromjson?] | INDEX(.seq) | map(.) | sort_by(.seq)[]' "$work/results"
exit "$status"
