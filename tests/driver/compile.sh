# A kernel means what the user's compiler reads, whatever the flags.
. "$(dirname "$0")/harness.sh"

# kernel_gives RESULT FLAGS...: k.c's kernel k, given a = 1 + 2^-27, sets its one output to that.
kernel_gives() {
    host k.weft.h 'WEFT_CHECK(k_launch(q, one, 1 + 0x1p-27, &r));' > main.c
    weftcc "${@:2}" main.c k.c -o program
    prints "$1" ./program
}

write_kernel() {
    printf '#include <weft/kernel.h>\n%s\n' "${2:-}" > k.c
    echo "WEFT_KERNEL void k(weft_index i, double a, double r[1]) { r[i] = $1; }" >> k.c
}

test_kernels_may_come_from_macros_and_included_files() {
    echo '#include <weft/kernel.h>
          typedef struct { T by; } step;
          #define DEFINE(name) WEFT_KERNEL void name(weft_index i, step s, T r[1]) { r[i] += s.by; }
          DEFINE(first) DEFINE(second)' > template.h
    printf '#define T double\n#include "template.h"\n' > k.c
    host k.weft.h 'WEFT_CHECK(first_launch(q, one, (step){1}, &r));
                   WEFT_CHECK(second_launch(q, one, (step){2}, &r));' > main.c
    weftcc -O0 main.c k.c -o program
    prints 3 ./program
}

test_kernels_see_the_macros_of_the_users_compiler() {
    needs gcc
    write_kernel 'SEEN + FORCED + PASSED + (__GNUC__ == GCC) + __STDC_VERSION__ % 100' '
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#if defined _OPENMP && !defined __clang__ && defined __OPTIMIZE__
#define SEEN 1000
#endif'
    echo '#define FORCED 200' > forced.h
    WEFT_CC=gcc kernel_gives 1243 -Og -fopenmp -std=c11 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 \
        -include forced.h -Wp,-DPASSED=30 -DGCC="$(gcc -dumpversion | cut -d. -f1)"
}

test_flags_that_change_types_reach_kernels() {
    write_kernel '(char)(int)(a * 200) + sizeof(enum small)' '
enum small { ONE };'
    kernel_gives 201 -O0 -funsigned-char -fshort-enums
}

test_the_last_of_two_opposite_flags_counts() {
    write_kernel '(char)(int)(a * 200) + sizeof(struct { char c; int i; }) + sizeof L""'
    kernel_gives 212 -O0 -fsigned-char -funsigned-char -fpack-struct -fno-pack-struct \
        -fshort-wchar -fno-short-wchar
}

test_flags_in_weft_cc_change_types_but_bring_no_fast_math() {
    write_kernel 'sizeof(enum small) + (a + 1e300 - 1e300)' 'enum small { ONE };'
    WEFT_CC='cc -fshort-enums -ffast-math' kernel_gives 1 -O2
}

test_fast_math_and_native_flags_do_not_reach_kernels() {
    write_kernel 'a * (2 - a) - 1 + (a + 1e300 - 1e300) + (a * 0x1p-1060) * 0x1p1000 * 0x1p60'
    kernel_gives 1 -Ofast -march=native
}

test_maths_is_wefts_own_in_kernel_files_unless_the_vendors_is_asked_for() {
    write_kernel 'sin(a) * cos(a) + exp10(a)' '#include <errno.h>
        double exp10(double x) { return x; }
        int is_reported(double x) { errno = 0; return isnan(log(x)) && errno == EDOM; }'
    echo '#include <weft/kernel.h>
          double other(double x) { return log(x); }' > other.c
    weftcc -O2 -c k.c other.c
    nm k.o > symbols
    grep -q weft_math_f64_log_rounded symbols
    grep -q ' T exp10$' symbols
    if grep -E ' U (sin|cos|sincos|log|_ZGV.*)$' symbols; then false; fi
    nm other.o | grep -q ' U log$'
    host k.weft.h 'int is_reported(double); (void)one; r = is_reported(-1);' > main.c
    weftcc main.c k.o -o program
    prints 1 ./program
    weftcc -O2 -fweft-math=fast -c k.c
    if nm k.o | grep weft_math_; then false; fi
    if weftcc -fweft-math=quick -c k.c 2> message; then false; fi
    grep -q 'rounded or fast' message
}

test_a_pair_of_values_rounded_to_float_stays_rounded() {
    echo '#include <weft/kernel.h>
          typedef struct { double x, y; } pair;
          WEFT_KERNEL void k(weft_index i, pair p, double r[2]) { r[0] = (float)p.x, r[1] = (float)p.y; }' > k.c
    host k.weft.h 'double out[2]; WEFT_CHECK(k_launch(q, one, (pair){0.1, 0.1}, out));
                   r = (out[0] == 0.1f) + (out[1] == 0.1f);' > main.c
    weftcc -O2 main.c k.c -o program
    WEFT_CPU_ISA=baseline prints 2 ./program
    prints 2 ./program
}

test_contraction_happens_only_when_asked_for() {
    grep -qw fma /proc/cpuinfo && grep -qw avx2 /proc/cpuinfo || skip 'this CPU lacks AVX2'
    write_kernel 'a * (2 - a) - 1'
    kernel_gives -5.55112e-17 -O2 -ffp-contract=fast
    echo '#include <weft/types.h>
          void k(weft_index, double, double *);
          int main(void) { double r; k(0, 1 + 0x1p-27, &r); return r != 0; }' > direct.c
    weftcc -O2 -march=native direct.c k.c -o direct
    ./direct
}

test_a_debugger_stops_a_launch_at_the_users_line() {
    needs gdb
    write_kernel 'twice(a)' 'static double twice(double a)
{ return 2 * a; }'
    host k.weft.h 'WEFT_CHECK(k_launch(q, one, 2.5, &r));' > main.c
    weftcc -O0 -g main.c k.c -o program
    gdb -batch -nx -ex 'break k.c:3' -ex run -ex continue ./program > session 2>&1
    if grep -q 'ptrace' session; then skip 'gdb may not use ptrace'; fi
    grep -E 'a_?=2.5.* at .*k.c:3' session
}

test_sanitizers_pass_a_launch() {
    echo 'int main(void) { return 0; }' | cc -fsanitize=undefined -x c - || skip 'cc lacks UBSan'
    write_kernel 2
    kernel_gives 2 -O0 -fsanitize=undefined -fno-sanitize-recover=all
}

run_tests "$@"
