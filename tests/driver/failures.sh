# What goes wrong is named, and leaves nothing half done.
. "$(dirname "$0")/harness.sh"

test_a_refused_kernel_leaves_no_output() {
    write_program
    echo '#include <weft/kernel.h>
          void report(long);
          WEFT_KERNEL void bad(weft_index i) { report(i); }' > bad.c
    refused '^bad.c:3:[0-9]+: error' weftcc main.c scale.c bad.c -o program
    refused '^bad.c:3:[0-9]+: error' weftcc -MD -c bad.c
    refused '^bad.c:3:[0-9]+: error' weftcc --header bad.c
    files_are bad.c factor.h main.c scale.c
}

test_one_run_lists_every_refusal() {
    echo '#include <stdlib.h>
          #include <weft/kernel.h>
          long double scale;
          WEFT_KERNEL void first(weft_index i, long double wide, void (*call)(void), double *a) {
              a[i] = scale, a[i] += rand();
              if (rand() > 1) __asm__("nop");
              long double x = 1;
              a[i] = x; }
          WEFT_KERNEL void second(weft_index i, double *a, WEFT_SUM double *sum) {
              a[i] = scale;
              a[i] = *sum; }' > k.c
    weftcc -c k.c 2>&1 | grep error: | cut -d: -f2 | paste -s -d ' ' > lines || true
    prints '4 4 5 5 6 6 7 10 11' cat lines
}

test_a_proven_race_is_an_error() {
    echo '#include <weft/kernel.h>
          WEFT_KERNEL void k(weft_index i, const double *a, double *sum) { *sum += a[i]; }' > k.c
    refused '^k.c:2:.*error:.*race' weftcc -w -c k.c
}

test_an_error_in_what_a_kernel_reaches_is_never_passed_over() {
    echo '#include <weft/kernel.h>
          typedef unknown real;
          static double helper(double x) { real y = x; return y; }
          WEFT_KERNEL void k(weft_index i, double *r) { r[i] = helper(1); }' > k.c
    refused '^k.c:2:.*unknown' weftcc --header k.c
    sed -i 's/typedef unknown real;/#include "missing.h"/' k.c
    refused '^k.c:2:.*missing.h' weftcc -c k.c
    files_are k.c
}

test_an_error_in_host_code_is_ccs_to_report() {
    write_program
    echo 'int broken(void) { return undeclared; }' >> scale.c
    refused '^scale.c:4:.*undeclared' weftcc -O0 -c scale.c
    files_are factor.h main.c scale.c scale.weft.h
}

test_wrong_commands_name_the_cause() {
    write_program
    cp scale.c before
    mkdir other
    cp scale.c factor.h other
    echo @loop > loop
    refused 'absent.c: No such file|no such file.*absent.c' weftcc -c absent.c
    refused 'cannot read absent.c' weftcc --header absent.c
    refused 'no input files' weftcc
    refused '-o needs a value' weftcc scale.c -o
    refused 'cpu, cuda, opencl or omp-target' weftcc --emit=cdua scale.c
    refused 'takes one kernel file' weftcc --header scale.c main.c
    refused 'takes one file' weftcc -c scale.c main.c -o both.o
    refused 'cannot write absent/scale.weft.h' weftcc -c scale.c -o absent/scale.o
    refused 'would both write scale.weft.h' weftcc scale.c other/scale.c
    refused 'includes itself' weftcc @loop
    refused '-fno-such-flag' weftcc -fno-such-flag -c scale.c
    WEFT_CC=absent-cc refused 'cannot run absent-cc.*WEFT_CC' weftcc -c scale.c
    WEFT_CC=weftcc refused 'leads back to weftcc' weftcc -c scale.c
    refused 'also an input' weftcc -c scale.c -o ./scale.c
    refused 'also the input' weftcc --header scale.c -o scale.c
    [ "$(uname -m)" != x86_64 ] || refused '64-bit target' weftcc -m32 -c scale.c
    refused 'without -static' weftcc -static main.c scale.c
    refused 'write constants as' weftcc -fsingle-precision-constant -c scale.c
    refused 'standard input' weftcc -c -x c - < scale.c
    cmp scale.c before
}

test_a_signal_ends_the_compilers_and_leaves_no_files() {
    write_program
    cat > slow-cc << 'EOF'
#!/bin/sh
case "$*" in *launchers.c*) echo $$ > slow.new && mv slow.new slow && exec sleep 100 ;; esac
exec cc "$@"
EOF
    chmod +x slow-cc
    WEFT_CC=./slow-cc weftcc -O0 -c scale.c &
    local status=0
    until [ -e slow ] && [ -e scale.o ]; do kill -0 $! && sleep 0.05 || return 1; done
    kill -TERM $!
    wait $! || status=$?
    [ $status = 143 ]
    [ ! -e "/proc/$(cat slow)" ]
    files_are factor.h main.c scale.c scale.weft.h slow slow-cc
}

run_tests "$@"
