# shellcheck shell=sh disable=SC2016,SC2154,SC2034
# The light page and the offline corpus, served live. Source it after ../tools/online.sh and ../lib.sh.

corpus=$build/corpus
list=$top/fixtures/corpus/offline.txt
light=http://light.test:8000/light.html
# shellcheck source=t/bench/corpus-sources.sh
. "$top/t/bench/corpus-sources.sh"

online env top="$top" corpus="$corpus" list="$list" sh -c '. "$top/t/bench/corpus-sources.sh"; fetch_offline_sources' ||
	bail_out "the corpus's packages could not be fetched"
serve_offline_sources || bail_out "the corpus's server did not start"
serve_folder 8000 "$top/fixtures/pages"
