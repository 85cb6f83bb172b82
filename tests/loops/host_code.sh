#!/bin/bash
# What the hooks must leave as it was in a C file's own code.
. "$(dirname "$0")/common.sh"

# The loop at sum.c:5 fills a static array, in a region whose last statement is on line 7.
write_region() {
    cat > sum.c << 'END'
int printf(const char *, ...); static long terms[100], total;
int main(void) {
#pragma omp parallel default(none) shared(terms, total)
  { _Pragma("omp for reduction(+ : total)")
    for (int i = 0; i < 100; i++) total += terms[i] = 2 * i;
#pragma omp single
    printf("%ld\n", total);
  }
  return (int)terms[0];
}
END
}

test_a_breakpoint_after_a_loop_has_one_place() {
    needs gdb
    write_region
    weft wrap cc -g -fopenmp sum.c -o program
    launches ./program
    gdb -q -batch -ex 'break sum.c:7' -ex 'break sum.c:9' program > places
    prints 2 grep -c 'file sum.c, line [79]\.$' places
}

test_address_sanitizer_sees_the_whole_of_a_static_array() {
    cc -fsanitize=address -x c - -o /dev/null <<< 'int main(void) {}' || skip 'there is no libasan'
    write_region
    weft wrap cc -fsanitize=address -fopenmp sum.c -o program
    ASAN_OPTIONS=detect_leaks=0 launches ./program
}

test_a_target_loop_survives_lto() {
    write_loop
    sed -i 's/omp parallel for/omp target teams distribute parallel for/' sum.c
    weft wrap cc -O1 -flto -fopenmp main.c sum.c term.c -o program
    launches ./program
}

test_a_file_that_does_not_compile_with_hooks_is_built_plainly_and_reported() {
    write_loop
    mkdir fussy
    cat > fussy/cc << END
#!/bin/sh
case \$* in *" -c -x cpp-output "*) exit 1 ;; esac
exec $(command -v cc) "\$@"
END
    chmod +x fussy/cc
    PATH=$PWD/fussy:$PATH WEFT_REPORT=report weft wrap cc -fopenmp main.c sum.c term.c -o program
    prints 9900 ./program
    reports report 'sum.c:5 host'
    grep 'does not accept' report
}

test_clang_reads_the_same_clauses() {
    needs_clang_with_openmp
    python3 "$weft_source/tests/loops/compare.py" --compiler "$clang" --devices openmp \
        "$weft_source"/tests/loops/programs/{clauses,offload}.c
}

run_tests "$@"
