#!/bin/sh
# The whole main job for an ordinary user, from unpacking the packages to the picture; with the full
# browser, an extra package and an extra flag.
# shellcheck source=t/tools/online.sh
. "$(dirname "$0")/../tools/online.sh"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/jail.sh
. "$top/t/tools/jail.sh"

is_real_root || skip_all "it needs root, to become another user"
prepare_user
cp "$top/fixtures/pages/light.html" user
cd user || exit 1

build_golden() {
	online env FCVM_HOME="$scratch/user/home" \
		setpriv --reuid 54321 --regid 54321 --clear-groups bin/fc-golden build "$@"
}

main_job() {
	build_golden --browser chromium --package tree --chromium-flag=--user-agent=custom
	as_user fc-clone ./light.html | as_user fc-cdp-shot -o page.jpg \
		--eval '[navigator.userAgent, typeof chrome, !!document.createElement("canvas").getContext("webgl")]' >out
	holds out '.[0].shot | .title == "A page in a microVM" and .eval == ["custom", "object", true]'
	is "$(stat -c %u page.jpg) $(identify -format %wx%h page.jpg)" "54321 1280x800"
	id=$(as_user fc-clone --keep about:blank | jq -r .clone.id)
	as_user fc-clone exec "$id" -- tree --version
	as_user fc-clone rm "$id"
}
check "an ordinary user builds a golden with the full browser, and renders a page" main_job

stale() {
	quiet build_golden --if-stale
	forge_manifest default '.browser.version = "1.0"' home
	# The reason comes first, so it need not finish.
	build_golden --if-stale 2>err &
	eventually 120 grep -q "Debian's Chromium is now" err
}
check "it is stale only once Debian's Chromium is another" stale

done_testing
