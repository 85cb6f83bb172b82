# Runs each function of a script whose name starts with test_, or those that the command line names,
# in an empty folder of its own, where any command that fails fails the test.
# shellcheck shell=bash
weft_source=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WEFT_BUILD=${WEFT_BUILD:-$weft_source/build}
export PATH=$WEFT_BUILD/bin:$PATH WEFT_DEVICE=serial LC_ALL=C WEFT_IR_FLAGS=--verify-ir
export XDG_STATE_HOME=$WEFT_BUILD/test-state
unset WEFT_CC MAKEFLAGS WEFT_REPORT
clang=$(compgen -c clang | grep -E '^clang(-(1[4-9]|[2-9][0-9]))?$' | sort -r | head -n 1)

fail() {
    echo "$*" >&2
    return 1
}

# skip REASON
skip() {
    echo "skipped: $1"
    exit 77
}

# needs PROGRAM: the test is skipped without it.
needs() {
    command -v "$1" > /dev/null || skip "there is no ${1:-clang}"
}

# prints TEXT COMMAND...
prints() {
    local output
    output=$("${@:2}")
    [ "$output" = "$1" ] || fail "${*:2} printed '$output', not '$1'"
}

# refused PATTERN COMMAND...: it fails, and its messages match.
refused() {
    local output
    if output=$("${@:2}" 2>&1); then fail "${*:2} succeeded"; fi
    grep -Eq -- "$1" <<< "$output" || fail "${*:2} did not say '$1', but: $output"
}

# lacks PATTERN FILE
lacks() {
    if grep -Ea -- "$1" "$2"; then fail "$2 holds '$1'"; fi
}

# files_are NAME...: this folder holds these and no others.
files_are() {
    prints "$(printf '%s\n' "$@" | sort)" ls -A
}

# A kernel file, its header and a host program that prints 6.
write_program() {
    cat > factor.h << 'EOF'
#ifndef FACTOR_H
#define FACTOR_H
typedef struct { double by; } factor;
#endif
EOF
    cat > scale.c << 'EOF'
#include <weft/kernel.h>
#include "factor.h"
WEFT_KERNEL void scale(weft_index i, int n, factor f, double x[n]) { x[i] *= f.by; }
EOF
    cat > main.c << 'EOF'
#include <stdio.h>
#include "scale.weft.h"
int main(void)
{
    weft_queue *q;
    double x[] = {1, 2};
    const factor f = {2};
    WEFT_CHECK(weft_queue_create(NULL, 0, &q));
    WEFT_CHECK(scale_launch(q, weft_range1(0, 2), 2, f, x));
    printf("%g\n", x[0] + x[1]);
    weft_queue_release(q);
    return 0;
}
EOF
}

# host HEADER STATEMENTS prints a main function with a queue q, a range of one item, and a double r
# that it prints at the end.
host() {
    cat << EOF
#include <stdio.h>
#include "$1"
int main(void)
{
    weft_queue *q;
    const weft_range one = weft_range1(0, 1);
    double r = 0;
    WEFT_CHECK(weft_queue_create(NULL, 0, &q));
    $2
    printf("%g\n", r);
    weft_queue_release(q);
    return 0;
}
EOF
}

run_tests() {
    local name failures=0 names=("$@")
    [ $# != 0 ] || mapfile -t names < <(compgen -A function test_)
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    for name in "${names[@]}"; do
        mkdir -p "$scratch/$name/work" "$scratch/$name/tmp"
        (
            set -eEo pipefail
            trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
            export TMPDIR=$scratch/$name/tmp
            cd "$scratch/$name/work"
            "$name"
            prints "" find "$TMPDIR" -name 'weftcc-*'
        ) > "$scratch/log" 2>&1
        case $? in
        0) echo "ok      $name" ;;
        77) echo "        $name $(tail -n 1 "$scratch/log")" ;;
        *) echo "FAILED  $name" && cat "$scratch/log" && failures=$((failures + 1)) ;;
        esac
    done
    [ $failures = 0 ]
}
