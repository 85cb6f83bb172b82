# `weft wrap` around single commands: what a build sees, what the link does, and the report.
. "$(dirname "$0")/common.sh"
needs gcc

test_questions_and_configure_checks_get_the_compilers_answers() {
    echo 'char MPI_Send(); int main(void) { return MPI_Send(); }' > mpi.c
    echo '#include <math.h>
          int main(int n, char **v) { return cos(n); }' > cos.c
    echo 'int main(void) { int unused; return 0; }' > warns.c
    same_answer gcc --version
    same_answer cc -v
    same_answer gcc -print-search-dirs
    same_answer gcc -E -dM -x c -
    same_answer gcc
    same_answer gcc warns.c -o
    same_answer gcc missing.c
    same_answer gcc -fno-such-flag -c warns.c
    same_answer gcc -fopenmp-targets=nvptx64 -c warns.c
    same_answer gcc -Wall -Werror -c warns.c
    same_answer gcc mpi.c
    same_answer sh -c 'gcc cos.c 2> /dev/null || echo libm is needed'
    same_answer sh -c 'gcc warns.c && readelf -d a.out | grep -e NEEDED -e PATH'
    same_answer sh -c 'command -v clang-3 gfortran-3 || echo none'
    refused 'cannot run no-such-command' weft wrap no-such-command
    refused 'usage: weft wrap' weft wrap
}

test_a_loop_is_launched_under_gcc_and_clang_and_a_second_wrap() {
    write_loop
    prints '' weft wrap weft wrap "$(command -v gcc)" -O0 -Wall -Wextra -Werror -fopenmp ./*.c -o program
    launches ./program
    files_are main.c profile program sum.c term.c
    needs_clang_with_openmp
    CC=$(command -v "$clang") weft wrap sh -c '$CC -O0 -fopenmp -Wall -Werror *.c -o program'
    launches ./program
}

test_a_link_that_cannot_have_weft_keeps_its_loops_on_the_host() {
    write_loop
    weft wrap gcc -O0 -fopenmp -c main.c sum.c term.c
    gcc -fopenmp ./*.o -o program
    prints 9900 ./program
    weft wrap gcc -fopenmp -static ./*.o -o program 2> log
    grep '^weft: 1 of 1 loops stays on the host' log
    prints 9900 ./program

    # This linker takes the user's own command, and no other.
    mkdir picky
    printf '#!/bin/sh\ncase "$*" in *-lweft*) echo no >&2; exit 1 ;; esac\nexec ld "$@"\n' > picky/ld
    chmod +x picky/ld
    WEFT_REPORT=report weft wrap gcc -Bpicky -fopenmp ./*.o -o program
    grep -P '^sum.c:5\thost\t.*does not link' report
    prints 9900 ./program
}

test_only_the_loop_whose_code_fails_stays_on_the_host() {
    write_loop
    echo 'void fill(int *a) {
          #pragma omp parallel for
          for (int i = 0; i < 9; i++) a[i] = 424242; }' >> sum.c
    mkdir bin
    cat > bin/gcc << END
#!/bin/sh
for word; do case \$word in */.weftcc-*.c) ! grep -q 424242 "\$word" || kill -SEGV \$\$ ;; esac; done
exec $(command -v gcc) "\$@"
END
    chmod +x bin/gcc
    PATH=$PWD/bin:$PATH WEFT_CACHE_LIMIT=0 WEFT_REPORT=report weft wrap gcc -O0 -fopenmp main.c sum.c term.c
    reports report 'sum.c:5 kernel' 'sum.c:10 host'
    launches ./a.out
}

test_odd_commands_build_as_they_would_without_weft() {
    write_loop
    printf '.section .note.GNU-stack, "", %%progbits\n.data\n.globl datum\ndatum: .long 1\n' > datum.S
    echo '-O0 -fopenmp "sum.c" term.c datum.S' > 'some flags'
    weft wrap gcc '@some flags' -x c - -o 'my program' < main.c
    launches './my program'
    weft wrap gcc -fopenmp -c sum.c -o /dev/null
    weft wrap gcc -fopenmp -x c-header term.c -o term.gch
    weft wrap gcc -O0 -fopenmp -std=c99 -pedantic-errors -MMD -MP -c sum.c -o out.o
    prints 'out.o: sum.c' cat out.d
    ! gcc -m32 -c sum.c || weft wrap gcc -m32 -fopenmp -c sum.c
    needs g++
    weft wrap gcc -O0 -c term.c
    sed -i 's/^ *long sum/extern "C" &/' main.c
    weft wrap g++ -fopenmp main.c out.o term.o
    launches ./a.out
}

test_warnings_are_the_compilers_own() {
    write_loop
    echo 'int early(void) { int unused; return 0; }' >> sum.c
    same_answer gcc -O2 -fopenmp -Wall -c sum.c
    grep -q unused wrapped.log
    nm sum.o | grep weft_loop
    echo 'int late(void) { int unset; return unset; }' >> sum.c
    same_answer gcc -O2 -fopenmp -Wall -c sum.c
    grep -q uninitialized wrapped.log
    same_answer gcc -O2 -fopenmp -Wall -Werror -c sum.c
}

test_libraries_give_only_the_members_that_are_taken() {
    write_loop
    sed 's/long sum/long unused/' sum.c > unused.c
    echo 'static int a[9];
          __attribute__((constructor)) static void twice(void) {
          #pragma omp parallel for
          for (int i = 0; i < 9; i++) a[i] += i;
          if (a[8] != 8) __builtin_abort(); }' > twice.c
    weft wrap gcc -O0 -fopenmp -fPIC -c main.c sum.c term.c twice.c unused.c
    ar rc libsum.a sum.o term.o unused.o
    WEFT_REPORT=report weft wrap gcc -fopenmp main.o twice.o twice.o -L. -lsum -Wl,--gc-sections -s
    reports report 'sum.c:5 kernel' 'twice.c:4 host'
    launches ./a.out

    weft wrap gcc -fopenmp -shared sum.o term.o -Wl,--no-undefined -o libsum.so
    weft wrap gcc main.o -L. -lsum -Wl,-rpath,"$PWD"
    readelf -d a.out | grep -m 1 NEEDED | grep libweft_loops
    launches ./a.out
}

test_a_plain_program_can_open_and_close_a_wrapped_library() {
    write_loop
    echo '#include <dlfcn.h>
          #include <stdio.h>
          int main(void) {
              long total = 0;
              for (int k = 0; k < 2; k++) {
                  void *library = dlopen("./libsum.so", RTLD_NOW);
                  total += ((long (*)(int))dlsym(library, "sum"))(100);
                  dlclose(library);
              }
              printf("%ld\n", total / 2);
          }' > main.c
    weft wrap gcc -O0 -fopenmp -shared -fPIC sum.c term.c -o libsum.so
    gcc main.c
    WEFT_DEVICE=openmp launches ./a.out
}

test_a_link_compiles_only_the_loops_that_have_changed() {
    write_loop
    mkdir bin
    printf '#!/bin/sh\necho "$*" >> %s/commands\nexec %s "$@"\n' "$PWD" "$(command -v gcc)" > bin/gcc
    chmod +x bin/gcc
    export PATH=$PWD/bin:$PATH WEFT_CACHE_DIR=$PWD/cache
    weft wrap gcc -O0 -fopenmp main.c sum.c term.c
    grep -q descriptors commands
    rm commands
    echo 'int other(void) { return 1; }' >> term.c
    weft wrap gcc -O0 -fopenmp main.c sum.c term.c
    lacks descriptors commands
    launches ./a.out
    sed -i 's/2 \* i/4 * i/' term.c
    weft wrap gcc -O0 -fopenmp main.c sum.c term.c
    prints 19800 ./a.out
}

test_the_report_serves_many_links_and_follows_edits() {
    needs make
    for folder in a b c; do mkdir $folder && (cd $folder && write_loop); done
    sed -i '1i\\' b/sum.c
    printf 'all: a/p b/p c/p\n%%/p: %%/sum.c\n\tcd $* && cc -O0 -fopenmp main.c sum.c term.c -o p\n' > Makefile
    WEFT_REPORT=report weft wrap make -j 3
    reports report 'sum.c:5 kernel' 'sum.c:6 kernel'
    sed -i '1i int rand(void);\n' b/sum.c
    sed -i 's/term(i);/rand();/' b/sum.c
    WEFT_REPORT=report weft wrap make -j 3 > log 2>&1
    reports report 'sum.c:5 kernel' 'sum.c:8 host'
    grep rand report
    lacks '^weft' log
    WEFT_REPORT=no/such/folder weft wrap make -B a/p 2> log
    grep 'warning: cannot write the report' log
}

# glibc's exp differs from the correctly rounded one for some of these, and Weft's does not.
test_host_code_has_wefts_maths_unless_the_flags_or_the_program_say_otherwise() {
    echo '#include <math.h>
          #include <stdio.h>
          double weft_math_f64_exp_rounded(double) __attribute__((weak));
          int main(void) {
              int differing = 0;
              for (volatile double x = 0; x < 9 && weft_math_f64_exp_rounded; x += 1e-4)
                  differing += exp(x) != weft_math_f64_exp_rounded(x);
              printf("%d %d %g\n", !!weft_math_f64_exp_rounded, differing, exp(differing));
          }' > main.c
    for flags in -O2 '-O2 -flto'; do
        # shellcheck disable=SC2086
        weft wrap gcc $flags main.c -lm
        prints '1 0 1' ./a.out
    done
    weft wrap gcc -c main.c
    gcc main.o -lm
    prints '0 0 1' ./a.out
    echo 'double exp(double x) { return 7; }' > own.c
    weft wrap gcc main.o own.c
    prints '0 0 7' ./a.out
    weft wrap gcc -Ofast -c main.c
    nm main.o > symbols
    lacks relay symbols
}

test_contraction_is_off_unless_the_command_asks() {
    [ "$(uname -m)" = x86_64 ] || skip 'it reads x86 code'
    echo 'double f(double a, double b, double c) { return a * b + c; }' > f.c
    fusions() { weft wrap gcc -O2 -mfma "$@" -c f.c && objdump -d f.o | awk '/vfmadd/ { n++ } END { print n + 0 }'; }
    prints 0 fusions
    prints 1 fusions -ffp-contract=fast
    prints 1 fusions -ffast-math
    prints 0 fusions -Ofast -ffp-contract=off
}

test_the_compilers_own_offloading_is_off() {
    write_loop
    sed -i 's/omp parallel for/omp target teams distribute parallel for map(total)/' sum.c
    sed -i '1s/.*/_Pragma("omp declare target") & _Pragma("omp end declare target")/' sum.c term.c
    weft wrap gcc -O0 -fopenmp -foffload=default -c main.c sum.c term.c
    for target in nvptx-none amdgcn-amdhsa; do
        mkdir -p tools/accel/$target
        ln -s /bin/false tools/accel/$target/mkoffload
    done
    ! gcc -Btools -fopenmp ./*.o || skip 'this GCC does not offload unasked'
    weft wrap gcc -Btools -fopenmp ./*.o
    launches ./a.out
    OMP_DISPLAY_ENV=true ./a.out 2> settings
    grep "OMP_TARGET_OFFLOAD *= *'DISABLED'" settings
}

test_a_wrapped_build_may_have_kernels_too() {
    write_program
    weft wrap sh -c 'cc -O0 -c scale.c && cc -O0 -c main.c && cc main.o scale.o -o program'
    prints 6 ./program
}

run_tests "$@"
