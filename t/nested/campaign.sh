#!/bin/sh
# What "make bench-chromium-corpus" runs, at a small size, with KVM. Its times mean nothing here.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

need_golden
[ -f "$build/corpus/corpus.json" ] || skip_all "there is no corpus; run: t/bench/corpus-offline.sh"

runs() {
	mkdir built
	ln -s /usr/bin built/bin
	FCVM_BUILD=$scratch/built FCVM_CORPUS=$build/corpus FCVM_RECORDS=$scratch/records FCVM_REQUESTS=4 FCVM_WARMUPS=1 \
		exits 5 "$top/t/bench/chromium-corpus.sh"
	cp records/report.html records/analysis.json "$FCVM_RECORDS"
	holds records/analysis.json '.[0] | .golden.accel == "kvm" and (.arms | map(.ms.n)) == [4, 4, 4] and
		(.gates | [.complete, .failures, .seal, .dns] | all(.passed)) and (.gates.count.passed | not)'
}
check "every request succeeds, and so few are not publishable" runs

done_testing
