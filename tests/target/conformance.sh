#!/bin/bash
# Builds conformance programs with a compiler's offload flags, and runs them on omp-target.
#
#   WEFT_CC=clang-14 conformance.sh BUILD FOLDER 'FLAGS' [SUBJECT...]
#
# BUILD is Weft's build folder, and the programs go in FOLDER. A subject is a file of
# tests/conformance, or `lanes`; without any it takes them all. It exits with 77 if there is no such
# device, which leaves programs to copy to a machine with one.
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
weftcc=$(realpath "$1")/bin/weftcc
folder=$2
read -r -a flags <<< "-O2 -w -D_GNU_SOURCE -pthread $3"
subjects=("${@:4}")
[ $# -gt 3 ] || mapfile -t subjects < <(basename -s .c "$tests"/conformance/*.c lanes.c)
mkdir -p "$folder"
cd "$folder"

"$weftcc" -ffp-contract=off -c "$tests"/harness/{harness,buffers,data}.c
worst=0
for subject in "${subjects[@]}"; do
    sources=("$tests/conformance/$subject.c")
    case $subject in
    contraction) sources+=(-ffp-contract=fast) ;;
    vendor_maths) sources+=(-fweft-math=fast) ;;
    flags) sources+=(-fwrapv) ;;
    sum_order) sources+=("$tests"/../src/devicelib/*.c) ;;
    lanes) sources=("$tests/target/lanes.c") ;;
    esac
    "$weftcc" "${flags[@]}" -I "$tests/harness" "${sources[@]}" harness.o buffers.o data.o \
        -lcmocka -o "$subject"
    status=0
    WEFT_DEVICE=omp-target "./$subject" || status=$?
    if [ $status != 0 ] && [ $worst != 1 ]; then worst=$((status == 77 ? 77 : 1)); fi
done
exit $worst
