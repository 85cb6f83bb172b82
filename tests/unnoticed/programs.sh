#!/bin/bash
# Other people's libraries and tools, on data that is newer on $WEFT_DEVICE. See ../driver/harness.sh.
here=$(cd "$(dirname "$0")" && pwd)
device=$WEFT_DEVICE
# shellcheck source=tests/driver/harness.sh
. "$here/../driver/harness.sh"
export WEFT_DEVICE=$device
library=$WEFT_BUILD/lib/libunnoticed_data.so
# A program gets libweft through that library alone, or links it itself.
indirect=(-I "$here" "$library" "-Wl,-rpath,$WEFT_BUILD/lib")
direct=("${indirect[@]}" -L "$WEFT_BUILD/lib" "-Wl,--push-state,--no-as-needed" -lweft "-Wl,--pop-state")
if [ -n "${DATA_ON_HEAP:-}" ]; then
    direct=(-L "$WEFT_BUILD/lib" "-Wl,--push-state,--no-as-needed" -lweft_loops "-Wl,--pop-state" "${direct[@]}")
    indirect=("${direct[@]}")
fi

# line_of MARK
line_of() {
    grep -n "$1" "$here/tool.c" | cut -d: -f1
}

test_a_program_that_gets_libweft_through_a_library() {
    cc -D_GNU_SOURCE "$here/tool.c" "${indirect[@]}" -o lazy
    cc -D_GNU_SOURCE -O2 -D_FORTIFY_SOURCE=2 -w -fno-pie -no-pie -fno-plt -Wl,-z,now "$here/tool.c" \
        "${indirect[@]}" -o sealed
    prints "read 105" ./lazy
    prints "read 105" ./sealed
}

test_static_mapped_and_stack_arrays() {
    weftcc -O1 -D_GNU_SOURCE -fweft-loops "$here/ordinary.c" "${indirect[@]}" -o ordinary
    ./ordinary
}

test_fortran_io() {
    needs gfortran
    gfortran -pthread "$here/data.f90" "$here/files.f90" "${direct[@]}" -o files
    ./files
}

test_hdf5() {
    pkg-config --exists hdf5 || skip "there is no HDF5"
    # shellcheck disable=SC2046
    cc "$here/hdf5.c" "${direct[@]}" $(pkg-config --cflags --libs hdf5) -o hdf5
    ./hdf5
}

test_threaded_blas() {
    pkg-config --exists openblas || skip "there is no OpenBLAS"
    # shellcheck disable=SC2046
    cc "$here/blas.c" "${direct[@]}" $(pkg-config --libs openblas) -o blas
    ./blas
}

test_python() {
    [ -z "${DATA_ON_HEAP:-}" ] || skip "dlopen hides the heap"
    needs python3
    python3 "$here/plug_in.py" "$library"
}

test_gdb() {
    needs gdb
    cc -D_GNU_SOURCE -g "$here/tool.c" "${direct[@]}" -o tool
    gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-solib-add off' \
        -ex 'break stop_here' -ex 'run wild' -ex 'print x[9]' -ex continue ./tool > log 2>&1 || true
    if grep -q 'ptrace: Operation not permitted' log; then skip "gdb may not trace here"; fi
    grep -q '^.1 = 109$' log || fail "gdb did not show the current value: $(cat log)"
    grep -A 2 'received signal SIGSEGV' log | grep -q "tool.c:$(line_of WILD)" ||
        fail "gdb did not stop at the wild store: $(cat log)"
}

test_address_sanitizer() {
    cc -D_GNU_SOURCE -g -w -fsanitize=address "$here/tool.c" "${direct[@]}" -o tool
    # Drivers leak, and CUDA needs the gap.
    export ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0
    prints "read 105" ./tool
    refused "SEGV .*tool.c:$(line_of WILD)" ./tool wild
    refused "heap-buffer-overflow" ./tool overrun <<< "more than fits"
}

test_valgrind() {
    needs valgrind
    [ -n "${WEFT_DEVICE_IS_MOCK:-}" ] || skip "valgrind runs with the mock GPU alone"
    cc -D_GNU_SOURCE -g "$here/tool.c" "${direct[@]}" -o tool
    prints "read 105" valgrind --quiet --error-exitcode=1 ./tool
    weftcc -D_GNU_SOURCE -g -fweft-loops "$here/tool.c" "${indirect[@]}" -o on_heap
    DATA_ON_HEAP=1 prints "read 105" valgrind --quiet --error-exitcode=1 ./on_heap
}

# ranks_under SUFFIX ARGUMENT...: that MPI's own compilers, and its mpiexec with these arguments.
ranks_under() {
    local start=("mpiexec.$1" "${@:2}" -n 2)
    needs "mpicc.$1"
    "mpicc.$1" -shared -fPIC "$here/profiler.c" -o profiler.so
    "mpicc.$1" -w -fno-pie -no-pie "$here/ranks.c" "$PWD/profiler.so" "${direct[@]}" -o ranks
    timeout 300 "${start[@]}" ./ranks > log 2>&1 || fail "$(tail log)"
    grep -q profiled log
    lacks 'errno = 14' log
    needs gfortran
    "mpif90.$1" -DBINDING=mpi -DREQUEST=integer "$here/data.f90" "$here/ranks.F90" "${direct[@]}" -o older
    timeout 100 "${start[@]}" ./older
    # Here MPI comes ahead of libweft.
    "mpif90.$1" -DBINDING=mpi_f08 "-DREQUEST=type(MPI_Request)" "$here/data.f90" "$here/ranks.F90" \
        "${indirect[@]}" -o newer
    timeout 100 "${start[@]}" ./newer
}

# A rank reads a large message straight from its sender's memory, where the system allows that.
test_open_mpi() {
    # shellcheck disable=SC2046
    export $(grep = "$weft_source/tests/mpi/environment.txt" | grep -v single_copy)
    export OMPI_MCA_osc=^ucx
    ranks_under openmpi
    # A plug-in brings MPI in after libweft, and keeps it to itself.
    [ -z "${DATA_ON_HEAP:-}" ] || return 0
    needs python3
    mpicc.openmpi -w -shared -fPIC "$here/ranks.c" "${indirect[@]}" -o ranks.so
    timeout 300 mpiexec.openmpi -n 2 python3 -c 'import ctypes, sys
ctypes.CDLL(sys.argv[1])
sys.exit(ctypes.CDLL("./ranks.so").main())' "$library"
}

test_mpich() {
    export UCX_TLS=self,sm HWLOC_PLUGINS_PATH=/nonexistent
    ranks_under mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1
}

run_tests "$@"
