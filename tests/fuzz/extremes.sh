#!/bin/bash
# Usage: extremes.sh WEFTCC [MODE SHAPE:SIZE...]
# weftcc compiles odd and extreme C, or refuses it at a line, without crashing or running away. Given a
# mode, such as -c, it tries those shapes of shapes.sh in place of its own list, and prints what came.
set -u
weftcc=$(realpath "$1") here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/fuzz/shapes.sh
. "$here/shapes.sh"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit
failures=0

failed() {
    echo "FAILED: $*"
    head -c 600 log
    failures=$((failures + 1))
}

# Each fault that these cases keep took minutes, or all memory. The limit only ends such a run.
attempt() { (ulimit -t 60 && exec "$weftcc" -w "$@" k.c -o out) >log 2>&1; }

write_shape() { { echo '#include <weft/kernel.h>' && "shape_${1%:*}" "${1#*:}"; } >k.c; }

compiles() {
    local mode=$1 shape
    for shape in "${@:2}"; do
        write_shape "$shape"
        attempt "$mode" || failed "$mode $shape gave status $?"
    done
}

refused() {
    local words=$1 shape
    for shape in "${@:2}"; do
        write_shape "$shape"
        attempt -c
        [ $? = 1 ] && grep -aq "^k\.c:[0-9]*:[0-9]*: error: .*$words" log || failed "$shape: no '$words'"
    done
}

# The lines that say "refused" are, and with those gone the rest compiles.
odd_lines() {
    local wanted
    cp "$here/odd.c.in" k.c
    wanted=$(grep -n '// refused$' k.c | cut -d: -f1)
    attempt -c
    [ $? = 1 ] || failed 'odd.c.in was not refused'
    diff <(echo "$wanted") <(sed -n 's/^k\.c:\([0-9]*\):[0-9]*: error: .*/\1/p' log | sort -nu) ||
        failed 'other lines of odd.c.in were refused'
    sed -i 's|.*// refused$||' k.c
    attempt -c -O0 || failed 'the rest of odd.c.in'
    attempt --emit=cpu || failed 'the rest of odd.c.in, vectorised'
    attempt --emit=opencl || failed 'the rest of odd.c.in, for OpenCL'
    [ -z "${CLANG:-}" ] || "$CLANG" -x cl -cl-std=CL1.2 -w -fsyntax-only out 2>log ||
        failed "the OpenCL of odd.c.in"
}

# Macros hide this one from the scan that would name its line. A limit on address space, which a
# sanitizer cannot bear, makes the stack quicker to fill.
overflow_is_refused() {
    local kibibytes=1000000
    (ulimit -v $kibibytes && "$weftcc" --help) >log 2>&1 || kibibytes=unlimited
    write_shape doubling_negations:19
    (ulimit -v $kibibytes && attempt -c)
    [ $? = 1 ] && grep -q 'k\.c: error: .*nested too deeply' log || failed 'an overflow of the stack'
}

if [ $# -gt 2 ]; then
    for shape in "${@:3}"; do
        write_shape "$shape"
        attempt "$2"
        echo "$shape: status $? $(grep -am 1 error log)"
    done
    exit
fi

odd_lines
overflow_is_refused
compiles --emit=cpu doubling_{calls,reductions,in_group,indices,constants,updates}:40 \
    cases:20000 variables:2000 choices:4000 negations:9000 casts:4000 parentheses:1000 nested_loops:200 \
    calls:190 records:190 table_bytes:{16777216,16777217} local_bytes:1073741824
compiles --header doubling_elvis:40 # GCC itself takes exponential time over it
compiles --emit=cuda doubling_{calls,reductions,in_group}:40 doubling_records:12 statements:3000 item_loops:300
compiles --emit=opencl doubling_{calls,reductions,in_group}:40 doubling_records:12 stars:190 arrays:256 \
    extents:8 argument_bytes:16376 printed:32
refused 'nested more than 10000' {negations,casts,else_ifs,nested_ifs}:100000 {choices,assignments}:30000
refused 'maximum of 1024' parentheses:5000 blocks:1025
refused 'more than 200 deep' records:5000
refused 'at most 20000 members' doubling_records:40 doubling_structs:28
refused 'at most 4096 calls' doubling_item_loops:40
refused 'too many steps' doubling_bounds:40
refused 'at most 16384 bytes' scalars:2049 argument_bytes:16385 pointer_members:100000000
refused 'more than 256 arrays' arrays:257 pointer_members:256
refused 'at most 8 extents' extents:9
refused 'at most 1073741824 bytes' local_bytes:1073741825
refused 'at most 32 values' printed:33
[ $failures = 0 ]
