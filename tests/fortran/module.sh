# weftcc --fortran: what the module says, what it renames, and which mistakes do not build.
. "$(dirname "$0")/../driver/harness.sh"

fortran() {
    "${FC:-gfortran}" -std=f2018 -fcheck=all -Wall -Werror -I "$WEFT_BUILD/lib/weft/fortran" "$@"
}

link() {
    fortran "$@" -L "$WEFT_BUILD/lib" -Wl,-rpath,"$WEFT_BUILD/lib" -lweft_fortran -lweft -o program
}

# caller MODULE STATEMENTS writes main.f90, with a queue q, a range of one item, and x = [1, 2].
caller() {
    cat > main.f90 << EOF
use weft
use $1
implicit none
type(weft_queue) :: q
type(weft_range) :: one
double precision :: x(2) = [1, 2]
one = weft_range1(0, 1)
call weft_queue_create(q)
$2
print "(i0)", nint(sum(x))
end
EOF
}

# build NAME makes the object and the module of NAME.c, and compiles the module.
build() {
    weftcc -O0 -c "$1.c"
    weftcc --fortran "$1.c"
    fortran -c "$1.weft.f90"
}

test_the_compiler_checks_types_and_ranks() {
    write_program
    weftcc --fortran scale.c
    fortran -c scale.weft.f90
    caller scale_weft 'block
        real :: narrow(2)
        double precision :: wide(2, 2)
        call scale_launch(q, one, 2, factor(2), narrow)
        call scale_launch(q, one, 2, 2d0, x)
        call scale_launch(q, one, 2, factor(2), wide)
        call scale_launch(q, one, 2, factor(2))
        end block'
    fortran -fsyntax-only main.f90 2> errors && fail "it compiled"
    grep "Type mismatch in argument 'x'" errors
    grep "Type mismatch in argument 'f'" errors
    grep "Rank mismatch in argument 'x'" errors
    grep "Missing actual argument for argument 'x'" errors
}

test_a_failure_without_stat_ends_the_program_and_a_stale_module_does_not_link() {
    write_program
    build scale
    caller scale_weft 'call scale_launch(q, one, 2, factor(2), x(2:1:-1))'
    fortran -c main.f90
    link main.o scale.o
    refused '^weft: scale: parameter "x" is a section that is not contiguous' ./program
    sed -i 's/double by/float by/' factor.h
    weftcc -O0 -c scale.c
    refused 'undefined reference to .scale_launch_fortran_' link main.o scale.o
}

test_the_module_keeps_its_time_when_only_a_body_changes() {
    write_program
    weftcc --fortran scale.c -o m.f90 -MMD
    grep factor.h m.d
    touch -d 2001-01-01 m.f90
    sed -i 's/\*=/+=/' scale.c
    weftcc --fortran scale.c -o m.f90
    prints 2001 date -r m.f90 +%Y
}

test_names_that_fortran_lacks_are_respelled() {
    local long
    long=$(printf 'long%.0s' {1..20})
    cat > 2-odd.c << EOF
#include <weft/kernel.h>
typedef struct { int a, A, _b; } real;
typedef enum { LEAST = -2147483647 - 1, on, ON } mode;
WEFT_KERNEL void add(weft_index i, int n, int N, real range, mode stat, double x[n])
{
    x[i] += 10 * N + 100 * range.A + 1000 * stat;
}
WEFT_KERNEL void Add(weft_index i, double x[2]) { x[i] += 10000; }
WEFT_KERNEL void $long(weft_index i, double $long[1]) { $long[i] = 0; }
EOF
    build 2-odd
    caller c2_odd_weft 'call add_launch_1(q, one, n_1=2, n_2=3, range_=real_(0, a_2=4, c_b=0), stat_=ON_2, x=x)
        call add_launch_2(q, one, x)'
    link main.f90 2-odd.o
    prints 12433 ./program
}

test_a_kernel_that_fortran_cannot_call_is_named_and_the_rest_remain() {
    cat > mixed.c << 'EOF'
#include <weft/kernel.h>
typedef struct { union { int i; float f; } u; } either;
WEFT_KERNEL void pun(weft_index i, either e, float x[1]) { x[i] = e.u.f; }
WEFT_KERNEL void clear(weft_index i, double x[2]) { x[i] = 0; }
EOF
    weftcc --fortran mixed.c 2> warnings
    grep "^mixed.c:3:.*Fortran cannot call pun_launch, since 'e.u' is a union" warnings
    fortran -c mixed.weft.f90
    caller mixed_weft 'call clear_launch(q, one, x)'
    fortran -fsyntax-only main.f90
    caller mixed_weft 'call pun_launch(q, one, 1, x)'
    refused pun_launch fortran -fsyntax-only main.f90
}

test_the_modules_have_every_constant_of_the_headers() {
    cat "$weft_source"/include/weft/{weft,mpi}.h | grep -Eo 'WEFT_[A-Z_]+ = [0-9]+' | sort > in_c
    cat "$weft_source"/src/bindings/fortran/*.f90 | grep -Eo 'WEFT_[A-Z_]+ = [0-9]+' | sort > in_fortran
    grep WEFT_OK in_c
    prints "" comm -23 in_c in_fortran
}

run_tests "$@"
