#!/bin/sh
# Prepared clones and forks. Only a real guest shows that its drivers carry on after a pause.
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
	in_guest sh -c 'echo mine >/mark && sync'
	fc-golden fork "$id" child
	in_guest rm /mark
	fc-clone rm "$id"
	fc-golden use child "$top/fixtures/pages/light.html" | fc-clone --keep >line
	id=$(jq -r .clone.id line)
	shoot -o page.jpg <line >out
	keep_picture page.jpg fork
	holds out '.[0].shot.title == "A page in a microVM"'
	is "$(in_guest sh -c 'echo 1 >/proc/sys/vm/drop_caches; cat /mark')" mine
	is "$(in_guest ls /sys/fs/ext4 | grep -c '^vd')" "$(fc-golden show | jq 'if .options.disk then 1 else 0 end')"
}
check "a fork renders, and has its clone's files, on its --disk if it has one" forked

done_testing
