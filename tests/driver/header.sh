# NAME.weft.h gives host code the launchers and their types, wherever it is read from.
. "$(dirname "$0")/harness.sh"

# compiles_alone HEADER: as strict C and as C++, twice over, from another folder.
compiles_alone() {
    printf '#include "%s"\n' "$PWD/$1" "$PWD/$1" > "$TMPDIR/use.c"
    local flags=(-fsyntax-only -Wall -Wextra -Werror -I"$weft_source/include" "$TMPDIR/use.c")
    (cd / && cc -std=c11 -Wpedantic "${flags[@]}")
    if command -v g++ > /dev/null; then (cd / && g++ -x c++ "${flags[@]}"); fi
}

test_it_is_rewritten_only_when_it_changes() {
    write_program
    weftcc --header scale.c -o k.h
    touch -d 2001-01-01 k.h
    sed -i 's/\*=/+=/; 1i /* A new first line. */' scale.c
    weftcc --header scale.c -o k.h
    prints 2001 date -r k.h +%Y
    sed -i 's/int n/long n/' scale.c
    weftcc --header scale.c -o k.h -MMD
    grep 'long weft_n_' k.h
    grep factor.h k.d
    files_are factor.h k.d k.h main.c scale.c
}

test_its_dependencies_name_every_target() {
    write_program
    weftcc --header scale.c -MMD -MT '$(first)' -MQ 'sec ond' -MT third
    grep -F '$(first) sec\ ond third:' scale.weft.d
}

test_it_repeats_what_its_types_need_and_no_more() {
    mkdir include out
    echo 'typedef unsigned short count;' > include/count.h
    echo 'typedef struct { REAL v[N]; count n; size_t bytes; width w; } row;' > include/row.h
    echo 'static double helper(int n, const double a[restrict n]) { return a[0]; }' > helper.h
    cat > k.c << 'EOF'
#include <stddef.h>
#include <weft/kernel.h>
#include "helper.h"
#include <count.h>
#define HALF 2
#define N (2 * HALF)
#define REAL float
#define UNRELATED 1
typedef long width;
#include "row.h"
WEFT_KERNEL void k(weft_index i, row new, double class[1]) { class[i] = helper(1, class) + new.v[3]; }
EOF
    weftcc -Iinclude --header k.c -o out/k.weft.h
    lacks 'helper|UNRELATED' out/k.weft.h
    compiles_alone out/k.weft.h
}

test_types_defined_in_the_kernel_file_reach_the_host() {
    cat > k.c << 'EOF'
#include <weft/kernel.h>
#define N 3
typedef double real;
typedef enum { LOW = -1, HIGH = N } level;
typedef struct inner inner;
struct inner { char c; real d; int i; _Bool b; short s[N]; };
typedef struct {
    inner in[2];
    union { float f; unsigned u; };
    struct { int x; } named;
    _Alignas(32) char far;
    level l;
    const inner *more;
} outer;
WEFT_KERNEL void k(weft_index i, outer o, real scale, real r[1])
{
    r[i] = scale * (o.in[1].s[2] + o.f + o.named.x + o.far + o.l);
}
EOF
    host k.weft.h 'typedef int real;
        const outer o = {.in[1].s[2] = 1, .f = 20, .named.x = 300, .far = 4, .l = HIGH};
        WEFT_CHECK(k_launch(q, one, o, (real)2, &r));' > main.c
    weftcc -O0 main.c k.c -o program
    prints 656 ./program
    compiles_alone k.weft.h
}

test_a_repeated_type_keeps_its_packing_and_what_it_points_to() {
    echo 'struct hidden; typedef struct { struct hidden *cells; } mesh;' > mesh.h
    cat > k.c << 'EOF'
#include <weft/kernel.h>
#include "mesh.h"
struct hidden { char c; double d; };
#pragma pack(push, 2)
struct tight { char c; int i; unsigned low : 3, : 2, high : 9; };
#pragma pack(pop)
typedef struct __attribute__((packed)) { char c; long l; } packed, *packed_pointer;
WEFT_KERNEL void k(weft_index i, mesh m, struct tight t, packed_pointer p) { m.cells[i].d = t.i + p[i].l; }
EOF
    weftcc -O0 -c k.c
    grep -F 'WEFT_MEMBER_IS_(struct tight, i, 2, 4)' k.weft.h
    compiles_alone k.weft.h
}

test_a_type_may_be_called_queue_or_range_and_keeps_its_constants() {
    cat > k.c << 'EOF'
#include <weft/kernel.h>
typedef struct { int lo, hi; } range;
typedef enum { LAST = 1UL << 63 } queue;
WEFT_KERNEL void k(weft_index i, range r, queue q, int *out) { out[i] = q == LAST ? r.hi : r.lo; }
EOF
    weftcc --header k.c
    printf '#include "k.weft.h"\n_Static_assert(LAST > 0, "");\n' > use.c
    weftcc -Werror -fsyntax-only use.c
}

test_a_type_may_be_named_like_a_parameter() {
    echo '#include <weft/kernel.h>
          typedef struct { double by; } x_;
          WEFT_KERNEL void k(weft_index i, int x, x_ y, double r[1]) { r[i] = x + y.by; }' > k.c
    host k.weft.h 'WEFT_CHECK(k_launch(q, one, 1, (x_){2}, &r));' > main.c
    weftcc -O0 main.c k.c -o program
    prints 3 ./program
}

test_launchers_take_pointers_to_elements() {
    cat > k.c << 'EOF'
#include <weft/kernel.h>
typedef float vec[3];
WEFT_KERNEL void k(weft_index i, const int n, const double a[n][n][2], double (*b)[n], const vec c[n],
                   vec *d, int *restrict e, WEFT_MIN weft_loc *f) {}
EOF
    weftcc --header k.c
    echo '#include "k.weft.h"
          weft_status (*pointer)(weft_queue *, weft_range, int, const double *, double *,
                                 const float *, float (*)[3], int *, weft_loc *) = k_launch;' > use.c
    weftcc -Werror -c use.c
}

test_a_pointer_of_the_wrong_type_gets_a_diagnostic() {
    write_program
    weftcc --header scale.c
    sed -i 's/double x/float x/' main.c
    refused 'main.c:9.*incompatible pointer' weftcc -Werror -c main.c
}

test_cplusplus_can_launch() {
    needs g++
    write_program
    mv main.c main.cpp
    weftcc -O0 -Wall -Wextra -Werror main.cpp scale.c -lstdc++ -o program
    prints 6 ./program
}

test_one_file_may_hold_kernels_and_host_code() {
    mkdir out
    echo 'typedef struct { double a; } unguarded;' > unguarded.h
    cat > whole.c << 'EOF'
#include <weft/kernel.h>
#include "unguarded.h"
typedef struct { double b; } own;
static WEFT_KERNEL void k(weft_index i, unguarded u, own o, double r[1]) { r[i] = u.a + o.b; }
EOF
    host whole.weft.h 'WEFT_CHECK(k_launch(q, one, (unguarded){1}, (own){2}, &r));' >> whole.c
    weftcc -O0 whole.c -o out/whole
    prints 3 out/whole
    # The header that is now there is stale, and must not get in the way.
    sed -i 's/own o,/own o, int c,/; s/o\.b;/o.b + c;/; s/(own){2},/(own){2}, 4,/; s/double b/int b/' whole.c
    weftcc -O0 whole.c -o out/whole
    prints 7 out/whole
}

test_a_one_file_program_may_define_functions_in_its_header() {
    echo 'typedef struct { double a; } box;
          double open_box(box b) { return b.a; }' > box.h
    echo '#include <weft/kernel.h>
          #include "box.h"
          WEFT_KERNEL void k(weft_index i, box b, double r[1]) { r[i] = open_box(b); }' > whole.c
    host whole.weft.h 'WEFT_CHECK(k_launch(q, one, (box){5}, &r));' >> whole.c
    weftcc -O0 whole.c
    prints 5 ./a.out
}

test_a_modules_header_may_define_the_types_and_wrap_the_launchers() {
    mkdir out
    cat > module.h << 'EOF'
#pragma once
typedef struct { float a; } box;
#include "module.weft.h"
static inline weft_status run(weft_queue *q, float a, double *r)
{
    return k_launch(q, weft_range1(0, 1), (box){a}, a, r);
}
EOF
    echo '#include "module.h"
          #include <weft/kernel.h>
          WEFT_KERNEL void k(weft_index i, box b, float c, double r[1]) { r[i] = b.a + c; }' > module.c
    host module.weft.h '(void)one; WEFT_CHECK(run(q, 2, &r));' > main.c
    weftcc -O0 -Wall -Werror main.c module.c -o out/program
    prints 4 out/program
}

test_the_outputs_folder_does_not_hide_system_headers() {
    write_program
    echo '#error This is not the C library' > stdio.h
    weftcc --header scale.c
    weftcc -c main.c
    mkdir out
    mv scale.weft.h out
    sed -i 's/"scale.weft.h"/<scale.weft.h>/' main.c
    weftcc -iquote . -c main.c -o out/main.o
}

test_two_kernel_files_may_include_each_others_headers() {
    local pair
    for pair in 'a b' 'b a'; do
        read -r own other <<< "$pair"
        cat > "$own.c" << EOF
#include <weft/kernel.h>
#include "$other.weft.h"
typedef struct { double x; } ${own}_step;
static const ${other}_step step = {2};
weft_status run_$other(weft_queue *q, double *r) { return ${other}_launch(q, weft_range1(0, 1), step, r); }
WEFT_KERNEL void $own(weft_index i, ${own}_step s, double r[1]) { r[i] += s.x; }
EOF
    done
    host a.weft.h 'weft_status run_b(weft_queue *, double *);
                   WEFT_CHECK(a_launch(q, one, (a_step){1}, &r)); WEFT_CHECK(run_b(q, &r));' > main.c
    weftcc --header a.c
    mv a.weft.h alone.h
    weftcc -O0 main.c a.c b.c -o program
    prints 3 ./program
    cmp alone.h a.weft.h
}

test_a_stale_header_fails_to_link() {
    write_program
    weftcc --header scale.c
    weftcc -c main.c
    sed -i 's/double by/long by/' factor.h
    weftcc -O0 -c scale.c
    refused 'undefined reference to .scale_launch_' weftcc main.o scale.o
}

test_a_host_that_sees_another_layout_does_not_compile() {
    write_program
    sed -i 's/double by;/\n#ifdef EXTRA\nint extra;\n#endif\n&/' factor.h
    weftcc --header scale.c
    refused 'size of factor differs' weftcc -DEXTRA -c main.c
}

test_the_object_checks_layouts_under_the_users_compiler() {
    needs gcc
    write_program
    # Only GCC knows this attribute, which here copies an alignment.
    sed -i 's/typedef struct { double by; }/extern int model __attribute__((aligned(32)));\
typedef struct { double by __attribute__((copy(model))); }/' factor.h
    WEFT_CC=gcc refused 'disagree on the type or layout' weftcc -O0 -c scale.c
    [ ! -e scale.o ]
}

test_complex_numbers_are_std_complex_in_cplusplus() {
    needs g++
    cat > turn.c << 'END'
#include <complex.h>
#include <weft/kernel.h>
typedef struct { double complex by; } gain;
WEFT_KERNEL void turn(weft_index i, float complex a, double complex b, gain g,
                      const double complex x[1], WEFT_SUM double complex *sum)
{
    *sum += a + b + g.by + x[i];
}
END
    host turn.weft.h 'std::complex<double> x(0, 4000), sum;
        WEFT_CHECK(turn_launch(q, one, {1, 2}, {10, 30}, gain{{0, 500}}, &x, &sum));
        r = sum.imag() + sum.real() / 100;' > main.cpp
    weftcc -O0 -Wall -Wextra -Werror main.cpp turn.c -lstdc++ -o program
    prints 4532.11 ./program
    compiles_alone turn.weft.h
}

run_tests "$@"
