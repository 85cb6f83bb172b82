#!/bin/sh
# Usage: programs.sh WEFTCC WEFT DISGUISE
# The cache as a program on $WEFT_DEVICE meets it. DISGUISE is built from ../opencl/disguise.c.
set -eu
weftcc=$1 weft=$2 disguise=$3
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export WEFT_CACHE_DIR="$work/the cache" WEFT_LOG=info

fail() {
    echo "FAILED: $1"
    cat log
    exit 1
}

# build HEADER_VALUE FLAG...
build() {
    mkdir source
    cp "$here/program.c" "$here/outer.h" source
    echo "#define FROM_HEADER $1" > source/inner.h
    shift
    "$weftcc" "$@" source/program.c -o source/program
    mv source/program .
    rm -r source
}

# expect PROMISE compiled|loaded ANSWER [VARIABLE=VALUE...]
expect() {
    promise=$1 how=$2 answer=$3
    shift 3
    status=0
    got=$(env "$@" "$work/program" 2> "$work/log") || status=$?
    [ $status != 77 ] || { cat "$work/log"; exit 77; }
    [ "$status $got" = "0 $answer" ] || fail "$promise: status $status, answer $got"
    grep -q "answer: $how" "$work/log" || fail "$promise: the kernel was not $how"
}

entries_are() {
    "$weft" cache > log
    grep -q "^entries  *$1\$" log || fail "there should be $1 entries"
}

build 1 -DFROM_FLAG=10
entries_are 0
expect "the first run needs no source and no PATH" compiled 11 PATH=
(cd / && expect "the second hits, from another folder" loaded 11 PATH=)

truncate -s -100 "$WEFT_CACHE_DIR"/*.weft
expect "a truncated entry is rebuilt" compiled 11
expect "and then hits" loaded 11

expect "a cache that cannot be written stops nothing" compiled 11 WEFT_CACHE_DIR=/dev/null/cache
[ "$(grep -c 'kernel cache' log)" = 1 ] || fail "there should be one warning"

echo mine > "$WEFT_CACHE_DIR/notes"
entries_are 1
"$weft" cache clear > log
entries_are 0
[ -f "$WEFT_CACHE_DIR/notes" ] || fail "clearing removed the user's file"
"$weft" cache claer 2> log && fail "a misspelt action was accepted"

if [ "$WEFT_DEVICE" = opencl ]; then
    preload=LD_PRELOAD=$disguise
    env "$preload" DISGUISE_DIES=1 ./program 2> log && fail "it should have been killed"
    expect "a process killed while compiling harms no other" compiled 11
    expect "another driver misses" compiled 11 "$preload" DISGUISE_DRIVER=99.1
    expect "another device misses" compiled 11 "$preload" DISGUISE_NAME=other
    expect "a binary that the driver refuses is rebuilt" compiled 11 "$preload" DISGUISE_FUSSY=1
    "$weft" cache clear > log
fi

for rank in 1 2 3 4; do ./program > "answer$rank" 2> log & done
wait
[ "$(cat answer? | tr -d '\n')" = 11111111 ] || fail "ranks on an empty cache disagree"
entries_are 1

dump=WEFT_IR_FLAGS=--dump-after=coarsen
expect "other flags for the passes miss" compiled 11 "$dump"
grep -q 'After coarsen' log || fail "a miss should run the passes"
expect "and then hit" loaded 11 "$dump"
grep -q 'After coarsen' log && fail "a hit should run no pass"

LC_ALL=C sed 's/= 11:i32/= 12:i32/' program > damaged
chmod +x damaged
./damaged 2> log && fail "damaged IR was run"
grep -q 'answer: the IR in its object cannot be used' log || fail "damaged IR should be named"

build 2 -DFROM_FLAG=10
expect "a changed nested header misses" compiled 12
build 2 -DFROM_FLAG=20
expect "a changed -D misses" compiled 22
build 2 -DFROM_FLAG=20 -ffp-contract=fast
expect "a changed flag misses" compiled 22
