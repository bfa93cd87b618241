#!/bin/sh
# usage: corpus-online.sh [DIR]
# Captures the live sites of fixtures/corpus/urls.txt in DIR or build/corpus-online. It needs the
# internet. See fcvm-corpus(7).
set -eu

top=$(cd "$(dirname "$0")/../.." && pwd)
build=${FCVM_BUILD:-$top/build}
corpus=$(realpath -m "${1:-$build/corpus-online}")
list=$top/fixtures/corpus/urls.txt
export PATH="$build/bin:$PATH" FCVM_HOME="${FCVM_TEST_HOME:-$build/home}"
# shellcheck source=t/bench/corpus-lib.sh
. "$top/t/bench/corpus-lib.sh"

mkdir -p "$corpus"
! corpus_is_done '{}' || exit 0
capture_all fc-reqbench capture
conclude online '{}' '[]'
