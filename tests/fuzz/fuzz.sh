#!/bin/bash
# Usage: fuzz.sh FUZZER [SECONDS]
# Runs a fuzzer from seeds that are made of the project's own samples. Without SECONDS it takes a fixed
# seed and count. An input that fails is left in the current folder; give it to FUZZER to repeat that.
set -eu
fuzzer=$1
hydro=$(cd "$(dirname "$0")/../hydro" && pwd)
TMPDIR=$(mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
seeds=$TMPDIR/seeds words=$TMPDIR/words
mkdir "$seeds"

# Each argument, with its escapes, is a seed after the prefix.
seeds_of() {
    local prefix=$1 text count=0
    shift
    for text in "$@"; do printf '%s%b' "$prefix" "$text" >"$seeds/$((count++))"; done
}

case $fuzzer in
*decks)
    runs=4000 longest=2048
    cp "$hydro"/cases/*.in "$seeds"
    seeds_of '' '\xef\xbb\xbf*clover\r\nstate 1 density=1d0 \\\r\n energy=1.-3 ! note\r\n*other\r\n*endother\r\n'
    { grep -ohE '[a-z_*]{4,}' "$hydro"/cases/*.in && printf '%s\n' 1e308 1e-320 9223372036854775807; } >"$words"
    ;;
*checkpoints)
    runs=2000 longest=4096
    cp "$hydro"/*.chk "$seeds"
    echo WEFTHYDR >"$words"
    ;;
*ir)
    runs=10000 longest=4096
    cp "$hydro"/../ir/*.wir "$hydro"/../ir/passes/*.wir "$seeds"
    cat "$seeds"/* | grep -v '^;' | grep -oE '[a-z_0-9]{3,}' >"$words"
    ;;
*selectors)
    runs=20000 longest=1024
    seeds_of '' 'cuda:1' 'hip, gpu:3 ,cpu' 'opencl\n3' '\n2' 'cdua' "$(printf 'hip,%.0s' {1..31})serial"
    printf '%s\n' cuda hip level-zero opencl openmp tbb serial omp-target check gpu cpu :999999999 >"$words"
    ;;
*cache)
    runs=2000 longest=1024
    key=0123456789abcdef0123456789abcdef
    seeds_of $key '' 200M 8589934591g $key.weft $key.weft.${key:16}
    echo .weft >"$words"
    ;;
esac
sort -u "$words" | sed 's/.*/"&"/' >"$words.dict"

extent=(-seed=1 "-runs=$runs")
[ $# = 1 ] || extent=("-max_total_time=$2")
"$fuzzer" "${extent[@]}" "-max_len=$longest" "-dict=$words.dict" -timeout=60 -close_fd_mask=3 \
    -verbosity=1 -print_funcs=0 "$seeds" 2>&1 | grep -avE '^(#[0-9]+\s+(NEW|REDUCE)|"|###)'
exit "${PIPESTATUS[0]}"
