#!/bin/bash
# Checks the CPU code of each kernel in loops.c.in against the comment above it.
# Usage: check.sh WEFTCC
set -euo pipefail
source=$(dirname "$0")/loops.c.in
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$source" "$work/loops.c"
"$1" --verify-ir --emit=cpu "$work/loops.c" > "$work/cpu.c"

passed=0 failed=0
while IFS=: read -r name expectations; do
    # From the kernel's own function to the end of its entry.
    code=$(sed -n "/^WEFT_HELPER void fn_${name}_(/,/^WEFT_ENTRY/p; /^WEFT_ENTRY .*_${name}_task(/,/^}/p" \
        "$work/cpu.c")
    IFS='|' read -r -a wanted <<< "$expectations"
    for text in "${wanted[@]}"; do
        read -r text <<< "$text"
        if [[ -n $code && ($text == !* && $code != *"${text#!}"* || $text != !* && $code == *"$text"*) ]]; then
            passed=$((passed + 1))
        else
            echo "$name: expected $text"
            failed=$((failed + 1))
        fi
    done
done < <(sed -n '/^\/\/ /{s///;N;s/\(.*\)\nWEFT_KERNEL void \([a-z_]*\).*/\2:\1/p}' "$source")
echo "$passed passed, $failed failed"
[ "$failed" = 0 ] && [ "$passed" != 0 ]
