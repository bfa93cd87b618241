#!/bin/sh
# Logs in once, then takes each URL of a list in a fresh clone that is already logged in.
#
#   log-in-once.sh LOGIN-URL SCRIPT DONE URLS OUT [FC-NETSLOT-OPTION...] > results.jsonl
#
# SCRIPT is a file of JavaScript that fills in the form and sends it. DONE is an expression that
# becomes true once that has worked. The golden "logged-in" then holds the session: guard it as you
# would the password, and remove it with `fc-golden rm logged-in`.
set -eu
login=$1 script=$2 logged_in=$3 urls=$4 out=$5
shift 5

clone=$(fc-netslot "$@" "$login" | fc-clone --keep --ttl 1h)
id=$(printf %s "$clone" | jq -r .clone.id)
trap 'fc-clone rm "$id"' EXIT

printf %s "$clone" | jq -c --rawfile script "$script" '.options.script_after = $script' |
	fc-cdp-shot --wait-expr "$logged_in" -o - >/dev/null
fc-golden fork "$id" logged-in

fc-golden use logged-in --urls "$urls" | fc-netslot "$@" | fc-clone | fc-cdp-shot -d "$out"
