#!/bin/bash
# run.sh WEFTCC STEPS_LIBRARY: builds programs with -fweft-loops, and runs them on $WEFT_DEVICE.
set -euo pipefail
weftcc=$1 steps=$2
here=$(dirname "$(realpath "$0")")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# expect 'COMMAND' TEXT...: the command succeeds, and prints each text.
expect() {
    local output text
    output=$(bash -c "$1" 2>&1) || { echo "$1 failed: $output"; exit 1; }
    for text in "${@:2}"; do
        [[ $output == *"$text"* ]] || { echo "$1 did not print \"$text\": $output"; exit 1; }
    done
}

has() {
    command -v "$1" >/dev/null || { echo "skipped: there is no $1"; false; }
}

"$weftcc" -O2 -fweft-loops "$here/kinds.c" "$steps" -o kinds
expect ./kinds 'heap stays' 'static stays' 'stack stays'

strip kinds -o stripped
expect ./stripped 'heap stays'

"$weftcc" "$here/kinds.c" "$steps" -o unflagged
expect '! ./unflagged' 'add_index: parameter "words" is not in a buffer'

"$weftcc" -g -fsanitize=address -fweft-loops "$here/kinds.c" "$steps" -o sanitized
expect 'ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0 ./sanitized' 'heap stays' 'static stays'

if has g++; then
    g++ -O2 -c "$here/containers.cpp"
    "$weftcc" -fweft-loops containers.o "$steps" -lstdc++ -o containers
    expect ./containers 'vector stays' 'new stays'
fi
if has gfortran; then
    gfortran -O2 -c "$here/arrays.f90"
    "$weftcc" -fweft-loops arrays.o "$steps" -lgfortran -o arrays
    expect ./arrays 'allocatable stays' 'common stays'
fi
if has valgrind; then
    expect 'valgrind -q --error-exitcode=9 ./kinds' 'heap '
fi
