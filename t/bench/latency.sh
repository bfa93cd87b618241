#!/bin/sh
# The light page's screenshot from a fresh clone and from a prepared one, beside one from a new
# context of a warm Chromium on this host. $FCVM_REQUESTS is the number for each.
[ -n "${FCVM_TEST_INSIDE-}" ] || "$(dirname "$0")/../../.ci/install.sh" --optional chromium-headless-shell || exit
campaign=latency needs_corpus=
# shellcheck source=t/bench/campaign.sh
. "$(dirname "$0")/campaign.sh"

measure run "$records" -n "${FCVM_REQUESTS:-$(by_speed 200 10)}" --arms screenshot,prepared,host-warm,no-render \
	"$top/fixtures/pages/light.html"
conclude "$records"
exit $verdict
