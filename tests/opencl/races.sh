#!/bin/sh
# Usage: races.sh PROGRAM
# Runs races.c under Oclgrind, which reports races, stray accesses and divergent barriers to its log
# and exits with 0 whatever it finds.
set -eu
program=$1
command -v oclgrind > /dev/null || { echo 'skipped: there is no oclgrind'; exit 77; }
log=$(mktemp)
trap 'rm -f "$log"' EXIT

simulate() {
    WEFT_DEVICE=opencl WEFT_CACHE_LIMIT=0 oclgrind --data-races --check-api --max-errors 5 \
        --local-mem-size 32768 --log "$log" "$program" "$1"
}

simulate 'clean_*'
if [ -s "$log" ]; then
    cat "$log"
    exit 1
fi

simulate planted_race
grep -q 'data race' "$log" || { echo "Oclgrind missed the planted race"; exit 1; }
