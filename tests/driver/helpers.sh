# Under -fweft-loops, kernels call helpers in other files, and the link finishes their code.
. "$(dirname "$0")/harness.sh"

flags=(-fweft-loops -O0 -Wall -Werror)

# write_kernel EXPRESSION [DECLARATIONS]: k.c sets r to that, of a = 3, and main.c prints it.
write_kernel() {
    printf '#include <weft/kernel.h>\n%s\n' "${2:-double f(double);}" > k.c
    echo "WEFT_KERNEL void k(weft_index i, double a, double r[1]) { r[i] = $1; }" >> k.c
    host k.weft.h 'WEFT_CHECK(k_launch(q, one, 3, &r));' > main.c
}

# Each file has its own `step`, its own table, and its own view of the structs.
write_three_files() {
    echo 'typedef struct { double x, y; } pair;
          struct path;
          double f(pair p), g(const pair *p), walk(const struct path *p);
          inline double half(double x) { return x / 2; }' > shared.h
    write_kernel 'f((pair){a, 1}) + step(a)' '#include "shared.h"
        static double step(double x) { return 1000 * x; }'
    echo '#include "shared.h"
          extern inline double half(double);
          static const double table[] = {10, 20};
          static double step(double x) { return x + table[(int)x % 2]; }
          double f(pair p) { p.x = step(p.x); return g(&p); }' > f.c
    echo '#include <stdio.h>
          #include "shared.h"
          struct path { const pair *at; const struct path *next; };
          static double step(double x) { return 2 * x; }
          double walk(const struct path *p) { return step(p->at->x) + half(p->at->y); }
          double g(const pair *p) { return walk(&(struct path){p, NULL}); }
          void report(FILE *out) { fputs("host code", out); }' > g.c
}

test_helpers_come_from_static_libraries_and_a_relink_follows_an_edit() {
    write_three_files
    weftcc "${flags[@]}" -ffunction-sections -fPIC -c k.c main.c f.c g.c
    ar rc libf.a f.o
    ar rc libg.a g.o
    ld -r k.o main.o -o both.o
    weftcc "${flags[@]}" both.o -L. -lf -lg -Wl,--gc-sections -s -o program
    prints 3046.5 ./program
    WEFT_DEVICE=check prints 3046.5 ./program
    lacks 'host code|"g\.c" \[' program

    sed -i 's/2 \* x/4 * x/' g.c
    weftcc "${flags[@]}" -c g.c
    weftcc both.o libf.a g.o libg.a -o program
    prints 3092.5 ./program
    refused link_with_weftcc cc both.o f.o g.o -L"$WEFT_BUILD/lib" -lweft -lm
    refused link_with_weftcc cc -shared both.o -o lib.so
}

# Where glibc's sin, cos or exp is not correctly rounded, the host would differ from the launch.
test_a_helper_gives_the_host_the_bits_that_it_gives_a_kernel() {
    echo '#include <math.h>
          double f(double x) { return sin(x) * cos(x) + exp(x) + tanf(x); }' > f.c
    echo '#include <weft/kernel.h>
          #include <stdio.h>
          double f(double);
          WEFT_KERNEL void k(weft_index i, double r[9999]) { r[i] = f(i * 1e-4); }
          #include "k.weft.h"
          int main(void) {
              static double r[9999];
              weft_queue *q;
              WEFT_CHECK(weft_queue_create(NULL, 0, &q));
              WEFT_CHECK(k_launch(q, weft_range1(0, 9999), r));
              int differing = 0;
              for (int i = 0; i < 9999; i++) differing += r[i] != f(i * 1e-4);
              printf("%d\n", differing);
          }' > k.c
    weftcc -fweft-loops -O2 -c f.c
    weftcc "${flags[@]}" k.c f.o -o program
    prints 0 ./program
}

# lto_build COMPILER FLAGS...
lto_build() {
    write_three_files
    export WEFT_CC=$1
    weftcc -fweft-loops -O2 "${@:2:1}" -c f.c g.c
    ar rc --plugin "$("$1" -print-file-name="$3")" libg.a g.o
    weftcc "${flags[@]}" "${@:2:1}" main.c k.c f.o libg.a -o program
    prints 3046.5 ./program
}

test_helpers_survive_gccs_lto() {
    needs gcc
    lto_build gcc -flto liblto_plugin.so
}

test_helpers_survive_clangs_lto() {
    needs "$clang"
    echo 'int main(void) { return 0; }' | "$clang" -flto=thin -x c - || skip 'it cannot link LTO'
    lto_build "$clang" -flto=thin ../lib/LLVMgold.so
}

test_vector_code_and_reductions_cross_files() {
    echo '#include <weft/kernel.h>
          long at(long j, long i, long n);
          void add(double *sum, double x);
          WEFT_KERNEL void k(weft_index i, int n, const double x[2 * n], WEFT_SUM double *sum)
          { add(sum, x[at(1, i, n)]); }' > k.c
    echo 'long at(long j, long i, long n) { return j * n + i; }
          void add(double *sum, double x) { *sum += x; }' > f.c
    host k.weft.h 'double x[200]; (void)one;
                   for (int i = 0; i < 200; i++) x[i] = i;
                   WEFT_CHECK(k_launch(q, weft_range1(0, 100), 100, x, &r));' > main.c
    weftcc -fweft-loops -fweft-remarks -O2 main.c k.c f.c -o program 2> remarks
    lacks remark remarks
    prints 14950 ./program
}

# Both files have a `bias`, and share `total`, whose length only one of them knows.
globals_cross_files() {
    write_kernel '(total[2 * i] = 1, f(a, i) + bias + total[2 * i + 1])' '
        double f(double, long); extern double total[];
        static double bias; void set_mine(void) { bias = 1000; }'
    host k.weft.h 'void set_mine(void), set_yours(void); extern double total[];
                   set_mine(), set_yours();
                   WEFT_CHECK(k_launch(q, one, 3, &r));
                   WEFT_CHECK(k_launch(q, one, 3, &r));
                   r += 10000 * total[1];' > main.c
    echo 'double total[2];
          static double bias;
          static const char *const names[] = {"", "\1"};
          static int count(long i) { { static int calls = 7; (void)calls; } static int calls[1]; return ++calls[i]; }
          void set_yours(void) { bias = 100; }
          double f(double x, long i)
          { total[2 * i + 1] = total[2 * i] + count(i); return x + bias + *names[x > 0]; }' > f.c
    weftcc -fweft-loops -O2 "$@" -c f.c
    weftcc "${flags[@]}" "$@" main.c k.c f.o -o program
    prints 31107 ./program
    WEFT_DEVICE=check prints 31107 ./program
}

test_helpers_use_their_own_files_variables() {
    needs gcc
    WEFT_CC=gcc globals_cross_files -flto -flto-partition=max
}

test_a_files_static_variable_survives_lto() {
    write_kernel 'f(a)' 'double f(double); void set(double);'
    host k.weft.h 'void set(double); set(5); WEFT_CHECK(k_launch(q, one, 3, &r));' > main.c
    echo 'static double by; void set(double x) { by = x; } double f(double x) { return by * x; }' > f.c
    weftcc -fweft-loops -O2 -flto -c f.c main.c k.c
    weftcc -fweft-loops -O2 -flto main.o k.o f.o -o program
    prints 15 ./program
}

test_helpers_use_their_own_files_variables_under_clang() {
    needs "$clang"
    WEFT_CC=$clang globals_cross_files
}

test_a_helper_that_cannot_be_used_is_refused_by_name() {
    write_kernel 'f(a)'
    refused "'f', which has no visible body.*-fweft-loops" weftcc -c k.c
    weftcc "${flags[@]}" -c k.c main.c
    link_with() {
        echo "$1" > f.c
        weftcc -fweft-loops -w k.o main.o f.c "${@:2}" -o program
    }
    refused "k.c:3:.*'f', which no object of this link offers" link_with 'int other;'
    refused "'f', which is weak in f.c" link_with '__attribute__((weak)) double f(double x) { return x; }'
    refused "'f' disagrees with its definition at f.c:1 on the type of 'x'" \
        link_with 'double f(float x) { return x; }'
    refused "f.c:2: a kernel cannot call 'rand'" link_with '#include <stdlib.h>
        static int noise(void) { return rand(); }
        int first(void) { return noise(); } double f(double x) { return x + noise(); }'
    refused 'f.c:2: this pragma means nothing' link_with 'static void add(double *x) {
        _Pragma("omp atomic") *x += 1; }
        void first(double *x) { add(x); } double f(double x) { add(&x); return x; }'
    echo 'double f(double); double g(double x) { return f(x); }' > g.c
    refused "recursion, and 'f'" link_with 'double g(double); double f(double x) { return g(x); }' g.c
    refused "'f', since under --wrap" \
        link_with 'double f(double x) { return x; } double __wrap_f(double x) { return -x; }' -Wl,--wrap,f
    weftcc -c f.c
    refused "'f', which no object of this link offers; compile.*-fweft-loops" weftcc k.o main.o f.o -o program
    [ ! -e program ]
}

test_the_linkers_choice_is_the_kernels_and_the_loaders_is_checked() {
    write_kernel 'f(a)'
    echo '__attribute__((weak)) double f(double x) { return 1; }' > weak.c
    echo 'inline double f(double x) { return 2; } double g(void) { return f(0); }' > inline.c
    echo 'double f(double x) { return 10 * x; }' > f.c
    weftcc "${flags[@]}" -shared -fPIC weak.c inline.c k.c f.c -o libk.so
    weftcc -c main.c
    weftcc main.o ./libk.so -o program
    prints 30 ./program
    weftcc main.o weak.c ./libk.so -o program
    refused "k: it holds its library's 'f', but the program.*interposes" ./program
}

test_a_file_that_libclang_misreads_still_builds_and_offers_the_rest() {
    needs gcc
    write_kernel 'f(a)'
    echo 'int nested(int n) { int twice(int x) { return 2 * x; } struct { int v[n]; } s; return twice(sizeof s); }
          double f(double x) { return x + 1; }' > f.c
    WEFT_CC=gcc weftcc "${flags[@]}" main.c k.c f.c -o program
    prints 4 ./program
}

test_offers_leave_the_code_alone_and_are_reproducible() {
    mkdir one two
    echo 'double f(double x) { return 2 * x; }' | tee one/f.c > two/f.c
    for folder in one two; do
        (cd $folder && weftcc -fweft-loops -O2 -g -ffile-prefix-map="$PWD"=. -c "$PWD/f.c")
    done
    cmp one/f.o two/f.o
    cd one
    cc -O2 -c f.c -o plain.o
    weftcc -O2 -fweft-loops -fno-weft-loops -c f.c -o off.o
    cmp plain.o off.o
    prints "$(objdump -d plain.o | tail -n +4)" eval 'objdump -d f.o | tail -n +4'
    echo 'double f(double); int main(void) { return f(2) != 4; }' > main.c
    weftcc -fweft-loops -static main.c f.o -o program
    ./program
}

test_pkg_config_links_the_wrappers_for_another_compiler() {
    needs pkg-config
    echo 'int main(void) { return 0; }' > main.c
    read -ra libraries <<< "$(PKG_CONFIG_PATH=$WEFT_BUILD/lib/pkgconfig pkg-config --libs weft-loops)"
    cc -Wl,--as-needed main.c "${libraries[@]}" -o program
    ./program
    readelf -d program | grep libweft_loops
}

test_cmake_builds_with_the_flag() {
    write_three_files
    echo 'cmake_minimum_required(VERSION 3.22)
          project(p C)
          find_package(weft REQUIRED)
          add_library(helpers STATIC f.c g.c)
          add_executable(program main.c)
          weft_add_kernels(program k.c)
          target_link_libraries(program PRIVATE helpers)
          weft_use_loops(program helpers)' > CMakeLists.txt
    "${WEFT_CMAKE:-cmake}" -S . -B out -DCMAKE_PREFIX_PATH="$WEFT_BUILD" -DCMAKE_C_FLAGS=-O0 \
        -DCMAKE_C_COMPILER_LAUNCHER=env
    "${WEFT_CMAKE:-cmake}" --build out -j 2
    prints 3046.5 out/program
    readelf -d out/program | grep -q libweft_loops
}

run_tests "$@"
