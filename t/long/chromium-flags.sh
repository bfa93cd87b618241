#!/bin/sh
# The warm renderer under Chromium flags that bear on it.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/tools/guest.sh
. "$top/t/tools/guest.sh"

# rebuild FLAG
rebuild() {
	rebake --reset "--chromium-flag=$1"
}

isolated() {
	rebuild --site-per-process
	FCVM_TEST_HOME=$FCVM_HOME FCVM_TEST_ONLY='' "$top/t/5015-warm-renderer.sh"
}
check "with site isolation it serves the page, and another site's frame gets another" isolated

# Both tabs then share a renderer, which the agent does not expect.
draws_always() {
	rebuild --renderer-process-limit=1 2>err
	has err "could not be shown to draw on demand"
	is "$(fc-golden show | jq -c '.browser | [.standby.warm, .standby.on_demand, .on_demand]')" \
		"[true,null,false]"
}
check "where a tab cannot be drawn on demand, the build says so, and makes a golden without" draws_always

# V8 is told to ignore its generators.
falls_back() {
	rebuild --js-flags=--random-seed=1 2>err
	has err "could not be given random numbers of their own"
	is "$(fc-golden show | jq -c '.browser | [.warm_renderer, .standby.warm]')" "[false,false]"
	is "$(find "$FCVM_HOME/store" -mindepth 1 -maxdepth 1 | wc -l)" 1
}
check "where its numbers would repeat, the build says so, and makes a golden without" falls_back

# A claimant that says nothing leaves the guest as it was in the snapshot.
no_renderer() {
	fc-clone about:blank >line
	id=$(jq -r .clone.id line)
	curl -sN -H 'Sec-WebSocket-Key: x' "$(jq -r '.clone.cdp | sub("^ws"; "http")' line)" >/dev/null &
	in_guest ps >processes
	has processes --type=zygote
	lacks processes --type=renderer
	fc-clone rm "$id"
}
check "no renderer is in its snapshot" no_renderer

renders() {
	fc-clone "$top/fixtures/pages/light.html" | shoot -o page.jpg >out
	fc-clone "$top/fixtures/pages/light.html" | shoot -o page.jpg --viewport 640x480 >>out
	holds out 'map(.shot.title) == ["A page in a microVM", "A page in a microVM"]'
}
check "it renders, in its standby tab and in another" renders

done_testing
