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

# The same in Fortran, with a module in each of term.f90 and sum.f90.
write_fortran_loop() {
    needs gfortran
    [ -e "$WEFT_BUILD/lib/weft/plugin/weft.so" ] || skip "GCC's plugin headers were not found"
    cat > sum.f90 << 'END'
module sums
  use terms
contains; integer function total_of(n) result(total); total = 0
  !$omp parallel do reduction(+ : total)
  do i = 0, n - 1
    total = total + term(i)
  end do
end function; end module
END
    echo 'module terms; contains
          integer function term(i); term = 2 * i; end function; end module' > term.f90
    echo "use sums; print '(i0)', total_of(100); end" > main.f90
}

# another_gfortran [CASE]: puts one on PATH that has no plugin. CASE is more of its script's `case`.
another_gfortran() {
    mkdir other
    cat > other/gfortran << END
#!/bin/sh
case \$* in
-v) $(command -v gfortran) -v && echo another >&2; exit ;;
${1:-}
esac
exec $(command -v gfortran) "\$@"
END
    chmod +x other/gfortran
    PATH=$PWD/other:$PATH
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
    WEFT_PROFILE=1 prints 9900 "$@" 2> profile || fail "$(cat profile)"
    sed -n '/^Kernels on/,/^$/p' profile | grep -i 'sum\.[cf90]*:5' || fail "no launch in: $(cat profile)"
}

# same_answer COMMAND...: its messages and its status are those without Weft.
same_answer() {
    { "$@" < /dev/null 2>&1 && echo 0 || echo $?; } | sed 's|/[^ ]*\.o:|temporary.o:|' > plain.log
    { weft wrap "$@" < /dev/null 2>&1 && echo 0 || echo $?; } | sed 's|/[^ ]*\.o:|temporary.o:|' > wrapped.log
    diff plain.log wrapped.log
}

# reports FILE LINE...: the report has these places and verdicts, and no others.
reports() {
    prints "$(printf '%s\n' "${@:2}")" awk -F '\t' 'NF == 3 { print $1, $2 }' "$1"
}
