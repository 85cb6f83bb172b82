#!/bin/bash
# Usage: tour.sh PROGRAM KIND:STRIDE...
# Fails calls in turn under tour.c, which checks its own results. It must also end, and hold no more
# at exit than it does with no fault. A load cannot return a status, so where its data cannot be had,
# it must crash and say why.
# shellcheck source=tests/faults/sweep.sh
. "$(dirname "$0")/sweep.sh"
ulimit -c 0
export WEFT_MEMORY_LIMIT=1500K # room for two of its large buffers
program=$1
shift

attempt() {
    local status=0 names=(calls blocks mappings files 'driver objects') held clean k
    timeout 120 "$program" >log 2>&1 || status=$?
    [ $status = 139 ] && [ -n "${FAULT_AT:-}" ] && grep -q 'cannot bring the data' log && return 0
    [ $status = 0 ] || { echo "exit status $status" && return $status; }
    [ -f clean ] || return 0
    read -ra held <report
    read -ra clean <clean
    for k in 1 2 3 4; do
        [ "${held[k]}" -le "${clean[k]}" ] && continue
        echo "it holds ${held[k]} ${names[k]}, not ${clean[k]}"
        return 1
    done
}

attempt || exit # fills the kernel cache
for kind in "$@"; do sweep "${kind%:*}" "${kind#*:}"; done
[ $failures = 0 ]
