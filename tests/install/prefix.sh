# An installed Weft, once moved to a path with a space, builds programs outside the checkout.
. "$(dirname "$0")/common.sh"

install_and_move() {
    prefix="$scratch/moved here"
    [ -d "$prefix" ] && return
    "$cmake" --install "$WEFT_BUILD" --prefix "$scratch/first"
    mv "$scratch/first" "$prefix"
}

test_the_installed_programs_use_their_own_tree() {
    install_and_move
    uses_only_its_own_tree "$prefix"
    write_program
    "$prefix/bin/weftcc" -O0 main.c scale.c -o program
    prints 6 ./program
    ldd program | grep -F "$prefix/lib/libweft.so"
    "$prefix/bin/weft-hydro" "$weft_source/tests/hydro/cases/tiny_10x6.in"
    ls "$prefix"/share/man/man1/{weft,weftcc,weft-hydro}.1 "$prefix/share/doc/weft/kernels.md"
}

test_the_installed_weftcc_links_helpers_and_the_wrappers() {
    install_and_move
    write_program
    sed -i 's/^WEFT_KERNEL/double same(double);\n&/; s/f\.by;/same(f.by);/' scale.c
    echo 'double same(double x) { return x; }' > same.c
    "$prefix/bin/weftcc" -fweft-loops -O0 main.c scale.c same.c -o program
    prints 6 ./program
    ldd program | grep -F "$prefix/lib/libweft_loops.so"
}

test_the_installed_weft_wraps_a_build() {
    install_and_move
    wraps_a_loop "$prefix"
}

test_the_plugin_is_installed_and_is_built_once_for_another_gfortran() {
    needs make
    write_fortran_loop
    install_and_move
    export WEFT_CACHE_DIR=$PWD/cache
    "$prefix/bin/weftfc" -O0 -fopenmp -c term.f90 sum.f90
    [ ! -e cache ]

    # Each build of the plugin asks for its headers.
    another_gfortran "-print-file-name=plugin) echo built >> '$PWD/builds' ;;"
    printf 'a.out: main.o sum.o term.o ; gfortran -fopenmp $^\n%%.o: %%.f90 ; gfortran -fopenmp -c $<\n' > Makefile
    "$prefix/bin/weft" wrap make -B -j 3
    launches ./a.out
    prints built cat builds
}

# Plug-ins are found from the library's own place.
test_it_has_the_builds_devices() {
    install_and_move
    devices() { "$1/bin/weft" devices --json | grep '"selector"'; }
    prints "$(devices "$WEFT_BUILD")" devices "$prefix"
}

test_pkg_config_serves_a_plain_makefile() {
    needs make
    install_and_move
    write_program
    cat > Makefile << 'EOF'
WEFTCC = $(shell pkg-config --variable=weftcc weft)
CFLAGS = -O0 -MMD $(shell pkg-config --cflags weft)
LDLIBS = $(shell pkg-config --libs weft)
main: main.o scale.o
main.o: scale.weft.h
scale.weft.h: scale.c ; $(WEFTCC) $(CFLAGS) --header $< -o $@
scale.o: scale.c ; $(WEFTCC) $(CFLAGS) -c $<
-include *.d
EOF
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    make -j 2
    prints 6 ./main
    sed -i 's/double by/float by/' factor.h
    make -j 2
    prints 6 ./main
}

test_find_package_rebuilds_what_it_must_under_make_and_gcc() {
    needs make
    needs g++
    install_and_move
    write_project 'find_package(weft 0.1 REQUIRED)'
    CC=gcc CXX=g++ "$cmake" -S . -B out -G 'Unix Makefiles' -DCMAKE_PREFIX_PATH="$prefix"
    builds_what_it_must "$cmake" --build out --parallel 2
}

test_find_package_rebuilds_what_it_must_under_ninja_and_clang() {
    needs ninja
    needs "$clang"
    install_and_move
    write_project 'find_package(weft 0.1 REQUIRED)'
    CC=$clang CXX=${clang/clang/clang++} "$cmake" -S . -B out -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    builds_what_it_must "$cmake" --build out --parallel 2
}

# Here it is generated, listed among the sources too, and given flags after the call.
test_a_kernel_file_is_built_as_cmake_would_build_a_source() {
    install_and_move
    write_program
    mkdir own
    mv factor.h own
    sed 's/f\.by;/f.by + LATE + (sizeof TEXT != 4) + FLAG + OPTION;/' scale.c > scale.c.in
    rm scale.c
    cat > CMakeLists.txt << 'EOF'
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(weft REQUIRED)
configure_file(scale.c.in scale.c COPYONLY)
add_executable(program main.c scale.c)
weft_add_kernels(program scale.c)
set(CMAKE_C_FLAGS "-O0 -DLATE=1")
set_source_files_properties(scale.c PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/own COMPILE_DEFINITIONS "TEXT=\"a b\""
    COMPILE_FLAGS -DFLAG=10 COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:C>:-DOPTION=100>)
EOF
    "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$prefix"
    "$cmake" --build out --parallel 2
    prints 339 out/program
}

test_find_package_names_a_component_that_it_lacks() {
    install_and_move
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user NONE)' \
        'find_package(weft REQUIRED COMPONENTS algorithms teleport)' > CMakeLists.txt
    refused 'has no component teleport' "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$prefix"
}

write_mpi_program() {
    needs mpicc
    install_and_move
    [ -e "$prefix/lib/libweft_mpi.so" ] || skip 'no MPI was found'
    # shellcheck disable=SC2046
    export $(grep = "$weft_source/tests/mpi/environment.txt")
    write_program
    sed -i '1i #include <weft/mpi.h>
        s/weft_queue \*q;/& MPI_Init(NULL, NULL);/
        s/printf/WEFT_CHECK(weft_mpi_sum(MPI_COMM_WORLD, x, 2)); MPI_Finalize(); &/' main.c
}

test_mpicc_can_be_the_compiler() {
    write_mpi_program
    WEFT_CC=mpicc "$prefix/bin/weftcc" -O0 main.c scale.c -o program
    prints $'12\n12' mpiexec -n 2 ./program
}

test_the_mpi_component_brings_mpi() {
    write_mpi_program
    cat > CMakeLists.txt << 'EOF'
cmake_minimum_required(VERSION 3.22)
project(user C)
find_package(weft REQUIRED COMPONENTS mpi)
add_executable(program main.c)
weft_add_kernels(program scale.c)
target_link_libraries(program weft::mpi)
EOF
    CFLAGS=-O0 "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$prefix"
    "$cmake" --build out --parallel 2
    prints $'12\n12' mpiexec -n 2 out/program
}

run_tests "$@"
