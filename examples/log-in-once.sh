#!/bin/sh
# Logs in once, then takes each URL of a list in a fresh clone that is already logged in.
#
#   log-in-once.sh state|fork LOGIN-URL STEPS PASSWORD-FILE URLS OUT [FC-NETSLOT-OPTION...] >results.jsonl
#
# STEPS is a file for fc-cdp-shot's --steps, in which the password is the secret "password". End it
# with a wait for something that shows only once you are in.
#
# `state` gives each clone the cookies, local storage and IndexedDB. `fork` makes a golden of the whole
# browser, which takes longer, and also keeps service workers. Either is removed at the end.
# A page owns its clone. So `state` gives the login only to its own sites, and `fork`, which cannot hold
# it back, fails each URL whose origin is not that of the list's first.
set -eu
case $#:${1-} in
[0-5]:*) way= ;;
*:state | *:fork) way=$1 ;;
*) way= ;;
esac
[ -n "$way" ] || { echo "usage: $0 state|fork LOGIN-URL STEPS PASSWORD-FILE URLS OUT [OPTION...]" >&2; exit 2; }
login=$2 steps=$3 password=$4 urls=$5 out=$6
shift 6
private=$(mktemp -d) golden=logged-in-$$ busy=

clean_up() {
	[ -z "$busy" ] || { kill "$busy" && wait "$busy"; } 2>/dev/null || :
	[ ! -s "$private/clone" ] || jq -r '.clone.id // empty' "$private/clone" | xargs -r fc-clone rm || :
	[ "$way" = state ] || fc-golden rm "$golden" 2>/dev/null || :
	rm -rf "$private"
}
trap clean_up EXIT
trap 'exit 1' HUP INT TERM

# The shell acts on a signal only between commands, or in `wait`. So long ones run in the background.
finish() {
	busy=$!
	wait "$busy"
	busy=
}

if [ "$way" = state ]; then
	fc-netslot "$@" "$login" | fc-clone | fc-cdp-shot -f none --steps "$steps" --secret "password=$password" \
		--save-state "$private/state" >/dev/null &
	finish
	fc-netslot "$@" --urls "$urls" | fc-clone | fc-cdp-shot --cookies "$private/state" -d "$out" &
else
	fc-netslot "$@" "$login" | fc-clone --keep --ttl 1h >"$private/clone"
	fc-cdp-shot -f none --steps "$steps" --secret "password=$password" <"$private/clone" >/dev/null &
	finish
	fc-golden fork "$(jq -r .clone.id "$private/clone")" "$golden" &
	finish
	fc-golden use "$golden" --urls "$urls" | fc-netslot "$@" | fc-clone |
		fc-cdp-shot --secret "password=$password" -d "$out" &
fi
finish
