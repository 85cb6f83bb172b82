# What the tests of wrapped builds share, beyond the driver's harness.
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/../driver/harness.sh"
export WEFT_CACHE_DIR=$WEFT_BUILD/test-cache OMP_WAIT_POLICY=passive
unset CC CXX FC CFLAGS LDFLAGS

# The loop at sum.c:5 calls term.c, and main.c prints 9900.
write_loop() {
    cat > sum.c << 'END'
long term(int i);
long sum(int n) {
    long total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++) total += term(i);
    return total;
}
END
    echo 'long term(int i) { return 2 * i; }' > term.c
    echo '#include <stdio.h>
          long sum(int);
          int main(void) { printf("%ld\n", sum(100)); return 0; }' > main.c
}

# Sets $clang to the newest that has its OpenMP library.
needs_clang_with_openmp() {
    for clang in $(compgen -c clang | grep -E '^clang(-[0-9]+)?$' | sort -ur); do
        ! "$clang" -fopenmp -x c - -o /dev/null <<< 'int main(void) {}' 2> /dev/null || return 0
    done
    skip 'there is no Clang with OpenMP'
}

# launches COMMAND...: it prints 9900, and runs that loop as a kernel.
launches() {
    WEFT_PROFILE=1 prints 9900 "$@" 2> profile
    sed -n '/^Kernels on/,/^$/p' profile | grep 'sum\.c:5' || fail "no launch in: $(cat profile)"
}

# reports FILE LINE...: the report has these places and verdicts, and no others.
reports() {
    prints "$(printf '%s\n' "${@:2}")" awk -F '\t' 'NF == 3 { print $1, $2 }' "$1"
}
