# Under -fweft-loops, stack arrays are marked, and all else stays the compiler's own.
. "$(dirname "$0")/harness.sh"

write_recorder() {
    cat > recorder.c << 'EOF2'
#include <stdio.h>
#include <weft/abi_memory.h>
static struct { const void *start; size_t bytes; } marks[99];
static int count;
void weft_abi_stack_begin(void *start, size_t bytes) { marks[count].start = start, marks[count++].bytes = bytes; }
void weft_abi_stack_end(void *start) { if (!count || marks[--count].start != start) puts("wrong end"); }
int live_marks(void) { return count; }
void see(const char *name, const void *start)
{
    size_t bytes = 0;
    for (int k = 0; k < count; k++) if (marks[k].start == start) bytes = marks[k].bytes;
    printf("%s %zu\n", name, bytes);
}
EOF2
    weftcc -c recorder.c
}

# marks_hold FLAGS...
marks_hold() {
    write_recorder
    cp "$weft_source/tests/driver/marks.c.in" marks.c
    weftcc -fweft-loops -w "$@" -c marks.c
    weftcc "$@" marks.o recorder.o -o program
    ./program | xargs > seen
    line=$(grep -n __LINE__ marks.c | cut -d: -f1)
    echo tiny 8 marks 4, line "$line" passed 32768 small 0 rows 65536 held 32776 jumps 0 late 32768 \
        first 32768 each 32768 each 32768 jumps 1 late 32768 jumps 2 inner 32768 assembly 32768 \
        block 32768 block 65536 own 32768 cleaned 32768 given 32768 result 0 marks 1 | diff - seen
}

test_gcc_marks_the_arrays_that_escape() {
    needs gcc
    WEFT_CC=gcc marks_hold -O0 -g3
    WEFT_CC=gcc marks_hold -O2 -flto -D_FORTIFY_SOURCE=2
}

test_clang_marks_the_arrays_that_escape() {
    needs "$clang"
    WEFT_CC=$clang marks_hold -O2
}

test_an_exception_ends_the_marks_that_it_passes() {
    needs c++
    write_recorder
    echo 'void use(double *); void f(void) { double a[10000]; use(a); }' > f.c
    echo '#include <cstdio>
          extern "C" { void f(); int live_marks(); void use(double *) { throw live_marks(); } }
          int main() { try { f(); } catch (int n) { std::printf("%d %d\n", n, live_marks()); } }' > main.cpp
    weftcc -fweft-loops -O2 -c f.c
    c++ main.cpp f.o recorder.o -o program
    prints '1 0' ./program
}

write_noisy_file() {
    echo '#define LENGTH 10000' > length.h
    echo '#include "length.h"
          void use(double *);
          int f(void)
          {
              double a[LENGTH]; int unused, unset;
              use(a);
              return unset;
          }' > f.c
}

test_diagnostics_dependencies_and_lines_are_the_compilers() {
    write_noisy_file
    local flags=(-std=c89 -pedantic -O2 -g -Wall -MMD -MP -c f.c)
    cc "${flags[@]}" 2> plain.log
    mv f.d plain.d
    weftcc -fweft-loops "${flags[@]}" 2> marked.log
    grep -q unused marked.log
    cmp plain.log marked.log
    cmp plain.d f.d
    nm f.o | grep -q 'w weft_abi_stack_begin'
    objdump -dlr f.o | grep -E 'f\.c:|use' | grep -B 1 use | grep -q 'f\.c:6'
    files_are f.c f.d f.o length.h marked.log plain.d plain.log
    refused 'unused' weftcc -fweft-loops -Werror "${flags[@]}"
}

test_a_marked_object_links_without_weft() {
    write_noisy_file
    echo 'int f(void); void use(double *a) {} int main(void) { f(); return 0; }' > main.c
    weftcc -fweft-loops -c f.c
    cc main.c f.o -o program
    ./program
}

test_a_text_that_the_compiler_rejects_gives_way_to_the_users() {
    write_noisy_file
    printf '#!/bin/sh\ncase "$*" in *marked.i*) : > f.o; exit 1 ;; esac\nexec cc "$@"\n' > picky
    chmod +x picky
    WEFT_CC=./picky weftcc -fweft-loops -c f.c
    nm f.o > symbols
    grep -q 'T f' symbols
    lacks weft_abi symbols
}

test_ccache_hits_on_both_compiles() {
    needs ccache
    write_noisy_file
    export CCACHE_DIR=$PWD/cache WEFT_CC='ccache cc'
    weftcc -fweft-loops -c f.c -o first.o
    cp first.o before.o
    ccache --zero-stats
    weftcc -fweft-loops -c f.c -o first.o
    cmp before.o first.o
    ccache --print-stats | grep -Eq '^cache_miss\s+0$'
}

run_tests "$@"
