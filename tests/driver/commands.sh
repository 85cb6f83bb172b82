# weftcc stands in for cc. Most tests pass -O0, which builds one CPU variant instead of three.
. "$(dirname "$0")/harness.sh"

test_one_command_builds_a_program_that_needs_nothing_else() {
    write_program
    mkdir out
    weftcc -O2 -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Werror main.c scale.c -o out/program
    rm ./*.[ch]
    cd out
    files_are program scale.weft.h
    prints 6 env -i WEFT_DEVICE=serial ./program
}

test_c_takes_many_files_and_names_their_objects() {
    write_program
    echo 'int unused;' > other.cpp
    echo '.section .note.GNU-stack,"",%progbits' > code.s
    needs g++
    weftcc -O0 -c main.c other.cpp scale.c code.s
    ar rc libscale.a scale.o
    weftcc main.o other.o code.o -L. -lscale
    prints 6 ./a.out
}

test_a_parallel_makefile_rebuilds_what_a_header_changes() {
    needs make
    write_program
    cat > Makefile << 'EOF'
CC = weftcc
CFLAGS = -O0 -MMD -MP
main: main.o scale.o
main.o: scale.weft.h
scale.weft.h: scale.c factor.h ; $(CC) --header $< -o $@
-include *.d
EOF
    make -j2
    prints 6 ./main
    grep -q '^scale.o: scale.c factor.h' scale.d
    lacks weftcc- scale.d
    touch -d '-1 minute' ./*
    sed -i 's/double by/float by/' factor.h
    make -j2
    prints 6 ./main
}

test_dependencies_of_a_one_step_build_name_the_program() {
    write_program
    cat scale.c main.c > whole.c
    sed -i s/scale.weft.h/whole.weft.h/ whole.c
    weftcc -O0 -MMD whole.c -o whole
    grep -q '^whole: whole.c factor.h' whole.d
}

test_a_shared_library_exports_launchers_alone() {
    write_program
    weftcc -O0 -shared -fPIC scale.c -o libscale.so
    weftcc main.c -L. -lscale -Wl,-rpath,"$PWD" -o program
    prints 6 ./program
    nm -D --defined-only libscale.so > symbols
    grep -q ' scale_launch$' symbols
    grep -q ' weft_kernel_of_scale$' symbols
    lacks ' weft_' <(grep -v weft_kernel_of_ symbols)
}

test_a_static_kernel_is_private_to_its_program_or_library() {
    local part
    for part in sea:1 ice:2; do
        echo "#include <weft/kernel.h>
              static WEFT_KERNEL void begin(weft_index i, double r[1]) { r[i] = ${part#*:}; }" > "${part%:*}.c"
        part=${part%:*}
        echo "#include \"$part.weft.h\"
              double $part(weft_queue *q) { double r; begin_launch(q, weft_range1(0, 1), &r); return r; }" > "use_$part.c"
        weftcc -O0 -fPIC -c "$part.c" "use_$part.c"
        weftcc -shared "$part.o" "use_$part.o" -o "lib$part.so"
        lacks begin <(nm -D "lib$part.so")
    done
    host weft/weft.h 'double sea(weft_queue *), ice(weft_queue *); r = 10 * sea(q) + ice(q);' > main.c
    weftcc main.c -L. -lsea -lice -Wl,-rpath,"$PWD" -o shared
    weftcc main.c ./*.o -o joined
    prints 12 ./shared
    prints 12 ./joined
    printf '#include "sea.weft.h"\n#include "ice.weft.h"\n' > both.c
    refused only_one_kernel_may_be_called_begin weftcc -c both.c
}

test_a_kernel_in_cplusplus_is_refused() {
    needs g++
    echo '#include <weft/kernel.h>
          WEFT_KERNEL void declared(weft_index i);' > k.cpp
    weftcc -c k.cpp
    echo 'WEFT_KERNEL void two(weft_index i, double *r) { r[i] = 2; }' >> k.cpp
    refused '^k.cpp:3:.*must be C' weftcc -c k.cpp
}

test_a_compilers_cache_hits() {
    needs ccache
    write_program
    export CCACHE_DIR=$TMPDIR/cache WEFT_CC='ccache cc'
    mkdir out
    weftcc -O0 -g -c scale.c -o out/scale.o
    ccache --zero-stats
    weftcc -O0 -g -c scale.c -o out/scale.o
    ccache --print-stats > counts
    grep -P '^cache_miss\t0$' counts
    grep -P '_cache_hit\t[1-9]' counts
}

test_a_prefix_map_leaves_no_trace_of_the_folder() {
    local folder
    for folder in first second; do
        mkdir -p "$folder/out"
        (cd "$folder" && write_program && sed -i '1a #include <assert.h>
                                                  s/{ x/{ assert(n); x/' scale.c &&
            weftcc -O2 -g -ffile-prefix-map="$PWD"=. -c "$PWD/scale.c" -o "$PWD/out/scale.o")
    done
    cmp first/out/scale.o second/out/scale.o
    lacks "$PWD" first/out/scale.weft.h
    mv first moved
    weftcc moved/main.c -Imoved/out moved/out/scale.o -o program
    prints 6 ./program
    cp moved/out/scale.weft.h second
    weftcc -fsyntax-only second/main.c
}

test_launchers_need_no_more_of_the_processor_than_kernels() {
    [ "$(uname -m)" = x86_64 ] || skip 'this is not x86-64'
    write_program
    weftcc -O3 -march=skylake-avx512 -mavx2 -c scale.c
    objdump -d scale.o | awk '/^[0-9a-f]+ </ { is_launcher = /launch/ } is_launcher' > code
    grep -q 'call' code
    lacks $'\t''v[a-z]+ ' code
}

test_preprocessing_is_ccs_and_leaves_no_files() {
    write_program
    weftcc -E scale.c | grep -F 'x[i] *= f.by'
    prints 'scale.o: scale.c factor.h' weftcc -MM scale.c
    weftcc -fsyntax-only scale.c
    files_are factor.h main.c scale.c
    weftcc -MM main.c scale.c | grep '^main.o: main.c scale.weft.h'
    weftcc -S scale.c -o - | grep '^scale:'
}

test_a_file_without_kernels_gives_ccs_own_object() {
    echo 'int twice(int x) { return 2 * x; }' > plain.c
    weftcc -O2 -c plain.c
    cc -O2 -c plain.c -o expected.o
    cmp plain.o expected.o
    files_are expected.o plain.c plain.o
}

test_code_that_only_gcc_reads_compiles_around_kernels() {
    needs gcc
    echo '#include <weft/kernel.h>
          int outer(int x) { int inner(int y) { return x + y; } return inner(1); }' > nested.c
    WEFT_CC=gcc weftcc -c nested.c
    files_are nested.c nested.o
    echo 'WEFT_KERNEL void k(weft_index i, WEFT_SUM double *r) { *r += i; }' >> nested.c
    WEFT_CC=gcc weftcc -O0 -fno-tree-pre -fipa-pta -Wlogical-op --param max-unroll-times=2 \
        -specs /dev/null --std gnu11 -c nested.c
    nm nested.o | grep 'T k_launch$'
}

test_x_and_response_files_are_followed() {
    write_program
    mv scale.c 'scale.kernel'
    printf '%s\r\n' '-O0 "-DUNUSED=a b" @inner' > outer
    echo "-x c scale.kernel -x none main.c -o 'my program'" > inner
    weftcc @outer
    prints 6 './my program'
}

test_a_source_may_come_from_standard_input() {
    echo 'int main(void) { return 0; }' | weftcc -x c - -o program
    ./program
}

test_clang_and_a_wrapper_with_arguments_can_be_the_compiler() {
    needs "$clang"
    write_program
    mkdir hidden
    mv factor.h hidden
    WEFT_CC="env 'UNUSED=a b' $clang -Ihidden" weftcc -O2 -Wall -Werror -c scale.c
    WEFT_CC=$clang weftcc -Wall -Werror main.c scale.o -o program
    prints 6 ./program
}

test_a_wrapper_that_adds_libraries_can_be_the_compiler() {
    write_program
    echo 'int from_library(void) { return 0; }' | cc -shared -fPIC -x c - -o libonly.so
    echo 'int from_library(void); int call(void) { return from_library(); }' >> scale.c
    printf '#!/bin/sh\nexec cc "$@" -L. -lonly -Wl,-rpath,.\n' > like-mpicc
    chmod +x like-mpicc
    WEFT_CC=./like-mpicc weftcc -O0 main.c scale.c --output=program
    prints 6 ./program
}

# As Spack's does, which adds nothing to a command that has -v.
test_kernels_see_the_include_folders_that_a_wrapper_adds() {
    write_program
    mkdir dependency
    mv factor.h dependency
    printf '#!/bin/sh\ncase " $* " in *" -v "*) exec cc "$@" ;; esac\nexec cc "$@" -Idependency\n' > wrapper
    chmod +x wrapper
    WEFT_CC=./wrapper weftcc --header scale.c
    grep dependency/factor.h scale.weft.h
}

test_link_time_optimisation_works() {
    write_program
    weftcc -O2 -flto -c scale.c main.c
    weftcc -O2 -flto main.o scale.o -o program
    prints 6 ./program
}

test_coverage_files_are_named_as_cc_names_them() {
    write_program
    export WEFT_CC=gcc
    needs gcc
    weftcc -O0 --coverage -c scale.c
    weftcc --coverage -c main.c
    weftcc --coverage main.o scale.o -o program
    ./program
    prints 'main.gcda main.gcno scale.gcda scale.gcno' echo *.gc*
}

test_objects_are_reproducible() {
    write_program
    weftcc -O0 -g -c scale.c -o first.o
    TMPDIR=$PWD weftcc -O0 -g -c scale.c -o second.o
    cmp first.o second.o
}

test_odd_paths_and_line_ends_work() {
    local folder='a "b" \c é $(x),y'
    mkdir "$folder" out
    (cd "$folder" && write_program && sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' ./*)
    mv "$folder/scale.c" "$folder/2 é-k.c"
    sed -i 's/scale.weft/2 é-k.weft/' "$folder/main.c"
    weftcc -O0 -g "$folder/main.c" "$folder/2 é-k.c" -o out/program
    prints 6 out/program
}

test_it_describes_itself_and_its_compiler() {
    weftcc --help | grep -e --header
    weftcc --version | grep '^weftcc [0-9]'
    prints "$(cc -dumpmachine)" weftcc -dumpmachine
}

test_emit_prints_each_targets_code() {
    write_program
    weftcc --emit=cpu scale.c | grep '#line .*scale.c'
    weftcc --emit=cuda scale.c | grep __global__
    weftcc --emit=opencl scale.c -o scale.cl
    grep __kernel scale.cl
    files_are factor.h main.c scale.c scale.cl
}

run_tests "$@"
