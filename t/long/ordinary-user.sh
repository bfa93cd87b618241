#!/bin/sh
# The whole main job for an ordinary user, from unpacking the packages to the picture.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

is_real_root || skip_all "it needs root, to become another user"
prepare_user

# Only the build joins the network that this script was started in, for apt.
outside=/proc/$PPID/ns/net

main_job() {
	cp "$top/fixtures/pages/light.html" user
	cd user
	FCVM_HOME="$scratch/user/home" nsenter --net="$outside" setpriv --reuid 54321 --regid 54321 --clear-groups \
		bin/fc-golden build
	as_user sh -c 'fc-clone ./light.html | fc-cdp-shot -o page.jpg' >out
	holds out '.[0].shot.title == "A page in a microVM"'
	is "$(stat -c %u page.jpg)" 54321
}
check "an ordinary user builds a golden and renders a page" main_job

done_testing
