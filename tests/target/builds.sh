#!/bin/bash
# Building for omp-target, and each way in which a program can come to lack its device or its code.
# WEFT_OFFLOAD_CC is a Clang that offloads to the host.
. "$(dirname "$0")/../driver/harness.sh"

offload=(-O0 -fopenmp "-fopenmp-targets=$("$WEFT_OFFLOAD_CC" -dumpmachine)")
export OMP_WAIT_POLICY=passive

clang_weftcc() {
    WEFT_CC=$WEFT_OFFLOAD_CC weftcc "$@"
}

on() {
    WEFT_DEVICE=$1 "${@:2}"
}

# Builds ./two, which prints 6 and then launches `other`, which has no target code.
build_two_kernels() {
    write_program
    echo '#include <weft/kernel.h>
WEFT_KERNEL void other(weft_index i, WEFT_SUM double *r) { *r += 1; }' > other.c
    host other.weft.h '
    double x[] = {1, 2};
    WEFT_CHECK(scale_launch(q, weft_range1(0, 2), 2, (factor){2}, x));
    printf("%g\n", x[0] + x[1]);
    const weft_status asked = weft_device_check_kernel(weft_queue_device(q), WEFT_KERNEL_OF(other));
    if (other_launch(q, one, &r) != asked) return 2;
    WEFT_CHECK(asked);' > two.c
    weftcc -O0 -c other.c
    clang_weftcc "${offload[@]}" -c scale.c
    clang_weftcc "${offload[@]}" -include scale.weft.h two.c scale.o other.o -o two
}

test_without_the_flags_nothing_is_built_for_it() {
    write_program
    for flags in '' '-fopenmp -foffload=disable' -foffload-options=-lm; do
        weftcc -O0 $flags -c scale.c
        lacks 'omp_target|GOMP_target|note\.weft' scale.o
    done
    weftcc main.c scale.o -o scale
    refused 'no kernel in this program was built for it.*-fopenmp.*-foffload=' on omp-target ./scale
    on omp-target,serial ./scale 2> warning
    grep -q 'falling back to serial' warning
    readelf -d "$WEFT_BUILD/lib/libweft.so" > needed
    lacks omptarget needed
}

test_a_kernel_without_the_flags_is_refused_by_name() {
    build_two_kernels
    prints $'6\n1' on serial ./two
    refused 'other: it was built without code for omp-target; build other.c with -fopenmp' \
        on omp-target ./two
    refused 'there is no device 99' on omp-target:99 ./two
    OMP_TARGET_OFFLOAD=disabled refused 'OMP_TARGET_OFFLOAD' on omp-target ./two
}

test_a_link_without_the_flags_still_has_the_device_code() {
    write_program
    clang_weftcc "${offload[@]}" -c scale.c
    clang_weftcc -fopenmp main.c scale.o -lomptarget -o scale
    prints 6 ./scale
    OMP_TARGET_OFFLOAD=mandatory prints 6 on omp-target ./scale
}

test_gcc_without_a_device_never_runs_on_the_host() {
    cc -dM -E - < /dev/null | grep -q __clang__ && skip 'cc is not GCC'
    write_program
    weftcc -O0 -fopenmp -foffload-options=-lm -c scale.c
    weftcc -fopenmp -foffload=disable main.c scale.o -o scale
    prints 6 ./scale
    refused "GCC's OpenMP library finds no device|scale: OpenMP would run it on the host" \
        on omp-target ./scale
}

# Its own region reads what the launch left on the device, which the host's copy does not have.
test_a_kernel_file_keeps_its_own_target_regions() {
    cat > both.c << 'EOF'
#include <omp.h>
#include <weft/kernel.h>
WEFT_KERNEL void set(weft_index i, double *x) { x[i] = 5; }
EOF
    host both.weft.h '
    double *x = weft_buffer_alloc(sizeof *x), *there;
    WEFT_CHECK(set_launch(q, one, x));
    WEFT_CHECK(weft_buffer_access_native(q, x, WEFT_READ, (void **)&there));
    #pragma omp target device(1) is_device_ptr(there) map(from : r)
    r = omp_is_initial_device() ? -1 : *there;
    r += 10 * *x;' >> both.c
    clang_weftcc "${offload[@]}" both.c -o both
    prints 55 on omp-target:1 ./both
}

test_a_library_of_kernels_serves_a_program_without_openmp() {
    write_program
    clang_weftcc "${offload[@]}" -shared -fPIC -Wl,--gc-sections scale.c -o libscale.so
    weftcc main.c -L. -lscale -Wl,-rpath,"$PWD" -o scale
    prints 6 on omp-target ./scale
    prints 6 on openmp ./scale
}

test_kernels_may_come_from_a_static_library() {
    write_program
    clang_weftcc "${offload[@]}" -c scale.c
    ar rc libscale.a scale.o
    clang_weftcc "${offload[@]}" main.c -L. -lscale -o scale
    prints 6 on omp-target ./scale
    prints 6 on serial ./scale

    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user C)' \
        'find_package(weft REQUIRED)' 'add_library(kernels STATIC)' \
        'weft_add_kernels(kernels scale.c)' 'add_executable(scale main.c)' \
        'target_link_libraries(scale kernels)' > CMakeLists.txt
    rm scale.weft.h
    CC=$WEFT_OFFLOAD_CC cmake -B out "-DCMAKE_PREFIX_PATH=$WEFT_BUILD" "-DWEFT_OFFLOAD_FLAGS=${offload[*]}"
    cmake --build out
    prints 6 on omp-target out/scale
}

test_the_benchmark_agrees_with_its_baselines() {
    local bench=$weft_source/bench
    clang_weftcc "${offload[@]}" -D_GNU_SOURCE -I "$bench/frame" -I "$weft_source/examples" \
        "$bench"/frame/bench.c "$bench"/kernels/{black_scholes,flux,stencil,stream}.c \
        "$weft_source/examples/transpose/transpose.c" "$bench"/target/*.c -o bench
    ./bench --small --samples 1
}

run_tests "$@"
