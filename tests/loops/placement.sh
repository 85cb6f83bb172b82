# A wrapped program as it runs: where its loops go, what they copy, its clocks and its profile.
. "$(dirname "$0")/common.sh"
needs gcc
export OMP_NUM_THREADS=2

# on_mock COMMAND...: with the GPUs of tests/runtime/mock.c, and no device named.
on_mock() {
    WEFT_DEVICE='' LD_LIBRARY_PATH=$WEFT_BUILD/tests/runtime/mock "$@"
}

build_steps() {
    [ -e "$WEFT_BUILD/tests/runtime/mock/libweft.so" ] || skip 'the mock is not built'
    cp "$weft_source/tests/loops/running/steps.c" .
    weft wrap gcc -O1 -fopenmp steps.c -o steps
}

test_a_small_program_starts_no_gpu_and_a_long_one_moves_there() {
    build_steps
    MOCK_GPUS=0 on_mock ./steps small 2> log
    prints '' cat log
    WEFT_PROFILE=1 on_mock ./steps long 2> profile
    grep -A2 '^Kernels on openmp' profile | grep 'steps\.c:22'
    grep -A2 '^Kernels on cuda:0' profile | grep 'steps\.c:22'
}

test_arrays_stay_on_a_named_device_and_a_data_clause_sends_them() {
    build_steps
    prints $'heap stays\nstatic stays\nstack has edges' on_mock env WEFT_DEVICE=cuda ./steps steady
    prints $'spared\nsent\nspared\nsent' on_mock env WEFT_DEVICE=cuda ./steps work
    prints 1 on_mock env WEFT_DEVICE=cuda ./steps hint
    WEFT_DEVICE=openmp WEFT_PROFILE=1 ./steps small 2> profile
    grep -F 'Loops: 1 of 1 ran as kernels (100.0%), in 20000 of 20000 calls' profile
    WEFT_DEVICE=nowhere refused 'WEFT_DEVICE="nowhere"' ./steps small
}

test_ranks_share_the_cores_unless_threads_are_set() {
    threads() { WEFT_DEVICE=openmp "$@" weft devices --json | python3 -c 'import json, sys
print(*[d["compute_units"] for d in json.load(sys.stdin)["devices"] if d["selector"] == "openmp"])'; }
    prints 1 threads env -u OMP_NUM_THREADS OMPI_COMM_WORLD_LOCAL_SIZE=5000
    prints 2 threads env OMPI_COMM_WORLD_LOCAL_SIZE=5000
}

# ends_chain COMMAND...: its loops wait in the queue until it reads a clock.
ends_chain() {
    WEFT_DEVICE=openmp WEFT_FUSION=force WEFT_LOG=info "$@" 2> log
    grep 'the run ends since the host reads a clock' log || fail "$*: $(cat log)"
}

test_each_clock_of_c_finishes_the_loops() {
    cat > clocks.c << 'END'
#include <omp.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
double x[9000];
int main(int count, char **words) {
    for (int step = 0; step < 2; step++)
#pragma omp parallel for
        for (int i = 0; i < 9000; i++) x[i] += i;
    switch (*words[1]) {
    case '1': return omp_get_wtime() < 0;
    case '2': return clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    case '3': return gettimeofday(&(struct timeval){0}, 0);
    case '4': return getrusage(RUSAGE_SELF, &(struct rusage){0});
    case '5': return clock() < 0;
    }
}
END
    weft wrap gcc -fopenmp clocks.c -o clocks
    for clock in 1 2 3 4 5; do ends_chain ./clocks $clock; done
    if ends_chain ./clocks 0; then fail 'no clock was read'; fi
}

test_each_clock_of_fortran_and_mpi_finishes_the_loops() {
    needs mpif90
    cat > clocks.f90 << 'END'
program clocks
  use mpi
  real(8), allocatable :: x(:)
  real(8) :: seconds
  integer :: i, step, values(8)
  character :: which
  call get_command_argument(1, which)
  if (which == '4') call MPI_Init(i)
  allocate (x(9000), source=0d0)
  do step = 1, 2
    do concurrent (i = 1:9000)
      x(i) = x(i) + i
    end do
  end do
  if (which == '1') call system_clock(i)
  if (which == '2') call cpu_time(seconds)
  if (which == '3') call date_and_time(values=values)
  if (which == '4') seconds = MPI_Wtime()
  if (x(5) /= 10) error stop
  if (which == '4') call MPI_Finalize(i)
end program
END
    WEFT_REPORT=report weft wrap mpif90 clocks.f90 -o clocks
    grep -q kernel report || skip 'there is no plugin for gfortran'
    export OMPI_MCA_ess_singleton_isolated=1
    for clock in 1 2 3 4; do ends_chain ./clocks $clock; done
}

test_the_profile_says_why_and_check_finds_a_race() {
    cat > race.c << 'END'
#include <stdlib.h>
int to[100];
int main(int count, char **words) { int x[100];
#pragma omp parallel for
    for (int i = 0; i < 100; i++) to[i] = rand() % 1 + (i == 70 && count > 1 ? 7 : i);
#pragma omp parallel for
    for (int i = 0; i < 100; i++)
        x[to[i]] = i;
}
END
    weft wrap gcc -fopenmp race.c -o race
    WEFT_DEVICE=check WEFT_PROFILE=1 ./race 2> profile
    grep -A2 '^Loops on the host' profile | grep -E "race\.c:5 +1 .*'rand'"
    grep -F 'Loops: 1 of 2 ran as kernels (50.0%)' profile
    WEFT_DEVICE=check refused \
        'race.c:7: race.c:8: iteration 70 writes element \[7\] of "x", which iteration 7 wrote' \
        ./race racy
}

test_a_failed_assert_on_a_stack_array_aborts() {
    cat > asserts.c << 'END'
#include <assert.h>
int main(int count, char **words) {
    int x[9000] = {[77] = 1};
#pragma omp parallel for
    for (int i = 0; i < 9000; i++) { assert(x[i] < count); x[i]++; }
}
END
    weft wrap gcc -fopenmp asserts.c -o asserts
    for device in openmp check; do
        WEFT_DEVICE=$device refused 'asserts.c:5: .*Assertion' timeout 60 ./asserts
    done
}

run_tests "$@"
