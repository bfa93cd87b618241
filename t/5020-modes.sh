#!/bin/sh
# Every memory mode, with the real guest.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

[ -w /dev/userfaultfd ] || skip_all "/dev/userfaultfd cannot be opened"

same_picture() {
	fc-memserve --mode "$1" "$top/fixtures/pages/light.html" | fc-clone --usage | shoot -o "$1.jpg" >out
	holds out ".[0] | .mem.mode == \"$1\" and (.usage.faults > 0) == (\"$1\" != \"file\")"
	[ "$(wc -c <"$1.jpg")" -gt 12000 ] # a blank one is half that
	cmp file.jpg "$1.jpg"
	keep_picture "$1.jpg" light
}
check "file mode renders" same_picture file
check "minor mode gives the same picture" same_picture minor
check "copy mode gives the same picture" same_picture copy

done_testing
