#!/bin/sh
# Firecracker resets vsock at each pause, and only a real guest shows that its driver carries on.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

prepared() {
	fc-clone --linger 30 --fill about:blank | fc-clone --linger 0 | shoot -d shots --format text --eval '6 * 7' >out
	holds out '.[0] | .clone.start == "prepared" and .shot.eval == 42'
}
check "a prepared clone serves a request" prepared

forked() {
	id=$(fc-clone --keep about:blank | jq -r .clone.id)
	fc-clone exec "$id" -- touch /mark
	fc-golden fork "$id" child
	fc-clone exec "$id" -- rm /mark
	fc-clone rm "$id"
	id=$(fc-golden use child about:blank | fc-clone --keep | jq -r .clone.id)
	fc-clone exec "$id" -- test -e /mark
}
check "a fork has its clone's files, and the clone goes on" forked

done_testing
