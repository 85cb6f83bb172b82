# weft_add_kernels gives a kernel file all that CMake gives a C source. In each project the kernel and
# a plain source evaluate the same expression, and the program prints both values.
. "$(dirname "$0")/common.sh"
needs ninja

# write_twins EXPRESSION [LINE...]: the lines come first in both files. CMake's follow on standard input.
write_twins() {
    { printf '%s\n' "${@:2}" && cat; } << EOF > kernel.c
#include <weft/kernel.h>
WEFT_KERNEL void evaluate(weft_index i, double x[1]) { x[i] = $1; }
EOF
    printf '%s\n' "${@:2}" "double plain(void); double plain(void) { return $1; }" > plain.c
    { echo 'double plain(void);' &&
        host kernel.weft.h 'WEFT_CHECK(evaluate_launch(q, one, &r)); printf("%g ", plain());'; } > main.c
    { printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user C)' 'find_package(weft REQUIRED)' &&
        cat; } > CMakeLists.txt
}

configure() { CFLAGS=-O0 "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$WEFT_BUILD" "$@"; }
build() { "$cmake" --build out --parallel 2 "$@"; }

takes_every_kind_of_flag() {
    mkdir -p 'a b/system' && cd 'a b'
    printf '%s\n' 'static int unused;' '#define IN_SYSTEM 1' > system/noisy.h
    printf '%s\n' 'static int idle;' 'static inline int precompiled(void) { return 2; }' > first.h
    echo '#define FROM_LIBRARY 4' > second.h
    write_twins 'IN_SYSTEM + precompiled() + FROM_LIBRARY + 8 * ((char)-1 > 0) + TEXT_BYTES + EXPORTS + LATE' \
        '#include <noisy.h>' '#define TEXT_BYTES (sizeof TEXT == 12 ? 16 : 0)' \
        '#if defined twins_EXPORTS && __STDC_VERSION__ == 201112 && __STRICT_ANSI__' \
        '#define EXPORTS 32' '#endif' << 'EOF'
add_definitions(-funsigned-char)
add_library(settings INTERFACE)
target_include_directories(settings SYSTEM INTERFACE system)
target_precompile_headers(settings INTERFACE ${PROJECT_SOURCE_DIR}/second.h)
add_library(twins SHARED plain.c)
weft_add_kernels(twins kernel.c)
target_link_libraries(twins PRIVATE settings)
target_precompile_headers(twins PRIVATE first.h)
target_compile_options(twins PRIVATE -Wall -Werror [=[-DTEXT="$a [@b@] \\'"]=])
set_target_properties(twins PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
set_source_files_properties(kernel.c plain.c PROPERTIES COMPILE_DEFINITIONS_SPECIAL LATE=64)
add_executable(program main.c)
target_link_libraries(program twins)
EOF
    configure -DCMAKE_BUILD_TYPE=Special "$@"
    build
    prints '127 127' out/program
    configure
    build > again
    lacks 'Building|Writing' again
    sed -i 's/return 2/return 130/' first.h
    build
    prints '255 255' out/program
    printf '%s\n' '#undef LATE' '#define LATE 0' > third.h
    sed -i 's|/second.h|& ${PROJECT_SOURCE_DIR}/third.h|' CMakeLists.txt
    build
    out/program | grep ' 191$' # CMake itself misses this change
}

test_every_kind_of_flag_arrives_under_make_and_gcc() {
    needs make
    CC=gcc takes_every_kind_of_flag -G 'Unix Makefiles'
}

test_every_kind_of_flag_arrives_under_ninja_and_clang() {
    needs "$clang"
    CC=$clang takes_every_kind_of_flag -G Ninja
}

test_each_configuration_has_its_flags_and_the_launcher() {
    printf '%s\n' '#!/bin/sh' 'log=$1 && shift && echo "$@" >> "$log" && exec "$@"' > 'my launcher'
    chmod +x 'my launcher'
    mkdir inner
    write_twins 'LEVEL + OWN' << 'EOF'
add_subdirectory(inner)
target_compile_definitions(program PRIVATE LEVEL=$<IF:$<CONFIG:One>,1,2>)
set_source_files_properties(kernel.c plain.c TARGET_DIRECTORY program PROPERTIES COMPILE_OPTIONS -DOWN=10)
EOF
    printf '%s\n' 'add_executable(program ../main.c ../plain.c)' 'weft_add_kernels(program ../kernel.c)' \
        > inner/CMakeLists.txt
    configure -G 'Ninja Multi-Config' '-DCMAKE_CONFIGURATION_TYPES=OneMore;One' \
        "-DCMAKE_C_COMPILER_LAUNCHER=$PWD/my launcher;$PWD/launched"
    build --config One
    build --config OneMore
    prints '11 11' out/inner/One/program
    prints '12 12' out/inner/OneMore/program
    grep -E -- ' -c .*/kernel\.c' launched
}

test_generated_headers_come_before_kernel_files() {
    write_twins 'LISTED + NAMED + AWAITED + LINKED' '#include "listed.h"' '#include "named.h"' \
        '#include "awaited.h"' '#include "linked.h"' << 'EOF'
foreach(name listed named awaited linked)
  add_custom_command(OUTPUT ${name}.h COMMAND cp ${PROJECT_SOURCE_DIR}/${name}.txt ${name}.h)
endforeach()
add_custom_target(awaited DEPENDS awaited.h)
add_library(linked STATIC plain.c linked.h)
add_library(twin INTERFACE)
target_link_libraries(twin INTERFACE linked)
add_executable(program main.c listed.h)
weft_add_kernels(program kernel.c)
set_source_files_properties(kernel.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/named.h)
add_dependencies(program awaited)
target_link_libraries(program twin)
target_include_directories(program PRIVATE ${PROJECT_BINARY_DIR})
EOF
    echo 'double plain(void) { return 0; }' > plain.c
    echo '#define LISTED 1' > listed.txt
    echo '#define NAMED 2' > named.txt
    echo '#define AWAITED 4' > awaited.txt
    echo '#define LINKED 8' > linked.txt
    configure -G Ninja
    build --target program_weft_headers
    build
    prints '0 15' out/program
}

test_static_libraries_may_link_each_other() {
    write_twins 7 << 'EOF'
add_library(kernels STATIC)
weft_add_kernels(kernels kernel.c)
add_library(plain STATIC plain.c)
target_link_libraries(kernels PRIVATE plain)
target_link_libraries(plain PRIVATE kernels)
add_executable(program main.c)
target_link_libraries(program kernels)
set_target_properties(kernels PROPERTIES UNITY_BUILD ON)
EOF
    configure -G Ninja
    build
    prints '7 7' out/program
    rm out/compile_commands.json
    build --target clean
    refused 'compile_commands.json' build
}

run_tests "$@"
