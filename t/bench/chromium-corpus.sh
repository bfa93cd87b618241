#!/bin/sh
# The corpus campaign: screenshot, HTML and no-render on replayed pages, analyzed and reported.
#   FCVM_REQUESTS  for each arm (200)       FCVM_ARMS  as for fc-reqbench run --arms
#   FCVM_WARMUPS   for each arm (2)         FCVM_SEED  to repeat an order
campaign=chromium-corpus needs_corpus=yes
# shellcheck source=t/bench/campaign.sh
. "$(dirname "$0")/campaign.sh"

requests=${FCVM_REQUESTS:-200}
say "the default arms take about $((requests * $(by_speed 2 20) / 60 + 1)) minutes at this size"
measure run "$records" --corpus "$FCVM_CORPUS" -n "$requests" --warmups "${FCVM_WARMUPS:-2}" \
	${FCVM_ARMS:+--arms "$FCVM_ARMS"} ${FCVM_SEED:+--seed "$FCVM_SEED"}
conclude "$records"
exit $verdict
