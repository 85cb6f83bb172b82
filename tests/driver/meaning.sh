# Wherever the user's compiler and libclang read C differently, a launch follows the user's compiler
# or is refused.
. "$(dirname "$0")/harness.sh"
export WEFT_CC=gcc
needs gcc

# write_case DECLARATIONS STATEMENTS: a program whose kernel has int v = 7 and sets int64_t r[8]. It
# prints those that are not 0, with a ! where a direct call gives another.
write_case() {
    cat > k.c << EOF
#include <weft/kernel.h>
$1
WEFT_KERNEL void k(weft_index i, int v, int64_t r[8]) { $2 }
#include <stdio.h>
#include "k.weft.h"
int main(void)
{
    weft_queue *q;
    int64_t got[8] = {0}, want[8] = {0};
    volatile int v = 7;
    k(0, v, want);
    WEFT_CHECK(weft_queue_create(NULL, 0, &q));
    WEFT_CHECK(k_launch(q, weft_range1(0, 1), v, got));
    for (int n = 0; n < 8; n++)
        if (got[n] || want[n])
            printf("%s%lld%s", n ? " " : "", (long long)got[n], got[n] == want[n] ? "" : "!");
    return 0;
}
EOF
}

# gives RESULTS FLAGS...
gives() {
    weftcc -O0 "${@:2}" k.c -o program 2> messages || fail "$(cat messages)"
    prints "$1" ./program
}

# A direct call and a launch agree, whichever library the compiler would have called.
test_complex_arithmetic_follows_the_flags() {
    write_case '#include <tgmath.h>' '
        const double complex big = v * 1e300 * (1 + I), pole = __builtin_complex(v / 0.0, 1.0);
        const double complex z = (v + 0.1 * I) / (0.3 + v * I), f = pow(sqrt(z), z) + fabs(z);
        r[0] = 1 + (big / big == 1);
        r[1] = 1 + isnan(cimag(v * pole));
        r[2] = 1;
        __builtin_memcpy(&r[3], &z, sizeof z);
        __builtin_memcpy(&r[5], &f, sizeof f);'
    agrees() {
        weftcc -O0 "${@:2}" k.c -o program
        ./program > results
        lacks '!' results
        prints "$1" cut -d ' ' -f 1 results
    }
    agrees 2
    agrees 1 -fcx-limited-range
    refused "k.c:.*do not follow -fcx-fortran-rules" weftcc -fcx-fortran-rules -c k.c
    needs "$clang"
    WEFT_CC=$clang agrees 2
}

test_conditions_are_the_compilers() {
    write_case '#define HAS(x) __has_builtin(x)
#if HAS(__builtin_convertvector) && !HAS(__builtin_assume) && !defined __INTPTR_FMTd__
#define A 2
#else
#define A 1
#endif
#if __has_attribute(noipa)
static int helper(void) { return 3; }
#else
static int helper(void) { return 4; }
#endif
#ifdef __FAST_MATH__
#define B 5
#endif' 'r[0] = A, r[1] = helper(), r[2] = B, r[3] = __has_attribute(overloadable) + 6;
         r[4] = sizeof __PRETTY_FUNCTION__;'
    gives '2 3 5 6 2' -ffast-math
}

test_a_parameter_that_depends_on_the_reader_is_refused() {
    echo '#include <weft/kernel.h>
          #if __has_attribute(noipa)
          typedef double real;
          #else
          typedef float real;
          #endif
          WEFT_KERNEL void k(weft_index i, real *a) { a[i] = 1; }' > k.c
    refused '^k.c:7:.*disagree on the parameters' weftcc -c k.c
}

test_packing_is_the_compilers() {
    write_case '#define TIGHT 1
#pragma pack(push, TIGHT)
struct loose { char c; double d; };
#pragma pack(pop)' 'r[0] = sizeof(struct loose);'
    gives 16
    write_case 'struct plain { char c; int i; };' 'r[0] = sizeof(struct plain);'
    gives 6 -fpack-struct=2
    gives 5 -fpack-struct=2 -fpack-struct
}

test_a_layout_that_only_the_compiler_knows_is_refused() {
    local types='struct model { char c; } __attribute__((aligned(32)));
                 struct __attribute__((copy((struct model *)0))) twin { char c; };
                 struct outer { char first; struct twin second; };'
    write_case "$types" 'r[0] = sizeof(struct twin);'
    refused '^k.c:5:.*disagree on the value' weftcc -c k.c
    write_case "$types" 'struct outer o[2]; r[0] = (char *)&o[1] - (char *)&o[0];'
    refused '^k.c:5:.*disagree on the type or layout' weftcc -c k.c
    write_case "$types" 'r[0] = ((const struct outer *)r)->second.c;'
    refused '^k.c:5:.*disagree on the layout' weftcc -c k.c
    write_case "$types" 'char bytes[2][sizeof(struct twin)]; r[0] = bytes[1] - bytes[0];'
    refused '^k.c:5:.*disagree' weftcc -c k.c
}

test_a_reversed_storage_order_is_refused() {
    write_case '#pragma GCC diagnostic ignored "-Wscalar-storage-order"
#pragma scalar_storage_order big-endian
struct word { unsigned high : 8, low : 24; };
#pragma scalar_storage_order default' 'r[0] = ((struct word *)&v)->high;'
    refused '^k.c:6:.*storage order' weftcc -w -c k.c
    write_case '' 'r[0] = 1;'
    refused 'do not follow -fsso-struct' weftcc -fsso-struct=big-endian -c k.c
}

test_characters_are_the_compilers_or_refused() {
    write_case '' "r[0] = 'a', r[1] = \"bc\"[v - 6], r[2] = L'd';"
    gives '97 99 100' -fexec-charset=ISO-8859-1
    refused '^k.c:3:.*disagree on the value' weftcc -fexec-charset=IBM1047 -c k.c
    write_case '' 'r[0] = (unsigned char)"é"[v - 7];'
    gives 195
    refused '^k.c:3:.*disagree on the bytes' weftcc -fexec-charset=ISO-8859-1 -c k.c
    iconv -f UTF-8 -t ISO-8859-1 k.c > latin && mv latin k.c
    gives 195 -finput-charset=ISO-8859-1
}

test_wide_bit_fields_wrap_at_their_width() {
    write_case 'struct key { uint64_t u : 40; int64_t s : 36; uint64_t word : 32; };' '
        struct key a = {v, -v, v}, b = {v + 1, 1LL << 34, 0};
        r[0] = a.u - b.u, r[1] = ~a.u, r[2] = a.u << 38, r[3] = (a.u - 8L) / 2 - 1;
        r[4] = v ? -1 : a.u, r[5] = 1 + (a.u + a.s == 0) + (b.u * 0 - 1 == -1);
        a.u /= -1, a.word /= -1L, r[6] = a.u + 1, r[7] = a.word;'
    gives '1099511627775 1099511627768 824633720832 -1 1099511627775 3 1 4294967289'
    needs "$clang"
    WEFT_CC=$clang gives '-1 -8 1924145348608 9223372036854775806 -1 3 1 4294967289'
}

test_plain_bit_fields_may_be_unsigned() {
    write_case 'typedef signed int whole;' '
        struct { int a : 3; signed b : 3; whole c : 3; } s = {v, v, v};
        r[0] = s.a, r[1] = s.b, r[2] = s.c;'
    gives '7 -1 -1' -funsigned-bitfields
    gives '-1 -1 -1' -funsigned-bitfields -fsigned-bitfields
}

test_a_choice_by_a_bit_fields_type_is_refused() {
    write_case '' 'struct { int a : 3; } s = {0}; r[0] = _Generic(s.a, int: 1, default: 2L);'
    refused '^k.c:3:.*which association' weftcc -c k.c
}

test_an_overridden_initialiser_is_not_evaluated() {
    write_case '' 'int n = 1; int t[2] = {[0] = n += 10, [1] = v, [0] = 5}; r[0] = n, r[1] = t[0];'
    gives '1 5'
    write_case 'struct pair { int a, b; }; struct both { struct pair p; };' \
        'struct pair p = {v, v}; struct both z = {.p = p, .p.b = 1}; r[0] = z.p.a;'
    refused '^k.c:3:.*later designator' weftcc -c k.c
}

test_what_the_linker_may_replace_is_refused() {
    write_case 'int late(void) { return 1; }
#pragma weak late
extern const int limit __attribute__((weak));
const int limit = 2;' 'r[0] = late() + limit;'
    refused "^k.c:6:.*'late', which is weak" weftcc -c k.c
    refused "^k.c:6:.*'limit', which is weak" weftcc -c k.c
}

test_wrapping_reaches_every_device() {
    write_case '#include <stdlib.h>' 'int big = v * 306783378 + 1;
        r[0] = (big + big) / 2, r[1] = (big + 1 < big) + 1, r[2] = abs(big + 1) / 65536;'
    printf '#!/bin/sh\nexec gcc -fwrapv "$@"\n' > wrapper && chmod +x wrapper
    local way device
    for way in 'gcc -fno-strict-overflow' ./wrapper; do
        WEFT_CC=$way weftcc -O2 k.c -o program
        for device in serial $(weft devices | grep -o '^ *opencl:[0-9]*' | head -n 1); do
            WEFT_DEVICE=$device prints '-1 2 -32768' ./program
        done
    done
}

test_a_launch_under_another_rounding_mode_is_refused() {
    write_case '#include <fenv.h>' 'r[0] = llrint(v / 2.0);'
    gives 4 -frounding-math
    sed -i 's/volatile int v = 7;/& fesetround(FE_DOWNWARD);/' k.c
    weftcc -O0 -frounding-math k.c -o program
    refused 'k: .*only round to nearest' ./program
}

test_variables_start_as_zero_if_the_compiler_makes_them() {
    echo | gcc -ftrivial-auto-var-init=zero -x c -fsyntax-only - || skip 'GCC is older than 12'
    write_case 'static int dirty(int v) { int t[8]; t[v] = 9; return t[v]; }
                static int clean(int v) { int t[8]; return t[v]; }' \
        'r[0] = dirty(v); r[1] = clean(v) + 1;'
    gives '9 1' -ftrivial-auto-var-init=zero
}

test_a_flag_that_no_device_can_follow_is_refused() {
    write_case '' 'r[0] = 1;'
    refused 'do not follow -ftrapv' weftcc -ftrapv -c k.c
    WEFT_CC='gcc -fsingle-precision-constant' refused 'write constants as' weftcc -c k.c
    [ "$(uname -m)" != x86_64 ] || refused 'extra precision' weftcc -mfpmath=387 -c k.c
    gives 1 -ftrapv -fno-trapv
}

test_an_unknown_flag_is_named() {
    write_case '' 'r[0] = 1;'
    gives 1 -fplan9-extensions
    grep 'warning: weftcc does not know -fplan9-extensions' messages
    gives 1 -fstack-protector-strong -fno-plt -funroll-loops -fno-common -march=native -fopenmp
    prints '' cat messages
}

test_atomic_pragmas_are_refused_however_they_are_spelt() {
    write_case '#define PRAGMA(words) _Pragma(#words)
#define OMP(what) PRAGMA(omp what)
#define ADD(to, x) do { OMP(atomic) to += x; } while (0)' 'ADD(r[v], 1);'
    refused '^k.c:5:.*would race' weftcc -w -c k.c
}

run_tests "$@"
