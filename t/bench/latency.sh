#!/bin/sh
# The light page's screenshot from a fresh clone and from a prepared one, beside one from a new
# context of a warm Chromium on this host. $FCVM_REQUESTS is the number for each.
[ -n "${FCVM_TEST_INSIDE-}" ] || "$(dirname "$0")/../../.ci/install.sh" --optional chromium-headless-shell || exit
campaign=latency needs_corpus=
# shellcheck source=t/bench/campaign.sh
. "$(dirname "$0")/campaign.sh"

serve_folder 8000 "$top/fixtures/pages"
measure run "$records" -n "${FCVM_REQUESTS:-$(by_speed 200 10)}" --arms screenshot,prepared,host-warm,no-render \
	--allow 127.0.0.1:8000 http://127.0.0.1:8000/light.html
conclude "$records"
exit $verdict
