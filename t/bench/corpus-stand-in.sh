#!/bin/sh
# usage: corpus-stand-in.sh DIR
# The part of corpus-offline.sh that runs with no uplink: it serves the packages and captures them.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/bench/corpus-lib.sh
. "$top/t/bench/corpus-lib.sh"
# shellcheck source=t/bench/corpus-sources.sh
. "$top/t/bench/corpus-sources.sh"

corpus=$1
list=$top/fixtures/corpus/offline.txt
sources='[
{"name": "The Python documentation", "credit": "Python Software Foundation", "licence": "PSF-2.0"},
{"name": "The Debian Administrator\u0027s Handbook",
 "credit": "Rapha\u00ebl Hertzog, Roland Mas, Freexian SARL and the translators",
 "licence": "GPL-2.0-or-later OR CC-BY-SA-3.0"},
{"name": "TodoMVC", "credit": "the TodoMVC authors, and those of each framework", "licence": "MIT"}]'

if [ ! -e "${FCVM_TEST_HOME:-$build/home}/goldens/default" ]; then
	say "there is no golden to capture with; run: make golden"
	exit 3
fi
need_golden
serve_offline_sources || exit

from_stand_in() {
	fc-netslot --dns 127.0.0.1 --allow 127.0.0.1:443 | fc-reqbench capture --insecure "$@"
}

capture_all from_stand_in && conclude offline "$(cat "$corpus/sources/versions")" "$sources"
