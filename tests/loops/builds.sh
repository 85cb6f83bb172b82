# Each build system, unchanged, gives a program whose loop is launched.
. "$(dirname "$0")/common.sh"
needs gcc
needs make
cmake=${WEFT_CMAKE:-cmake}

write_cmake_project() {
    write_loop
    echo "cmake_minimum_required(VERSION 3.22)
          project(p C)
          add_compile_options(-O0 -fopenmp)
          add_link_options(-fopenmp)
          add_library(terms STATIC term.c sum.c)
          add_executable(program main.c)
          target_link_libraries(program PRIVATE terms)
          ${1:-}" > CMakeLists.txt
}

test_a_cmake_folder_keeps_working_without_the_wrap() {
    write_cmake_project
    weft wrap "$cmake" -S . -B out -DCMAKE_C_COMPILER="$(command -v gcc)"
    "$cmake" --build out --parallel 2
    launches out/program
}

test_a_cmake_project_can_ask_for_loops_itself() {
    write_cmake_project 'find_package(weft REQUIRED)
                         weft_use_loops(program terms)'
    "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$WEFT_BUILD"
    weft wrap "$cmake" --build out --parallel 2 2> log
    launches out/program
    grep 'was configured without Weft' log
}

test_autoconf_and_libtool() {
    needs autoreconf
    needs automake
    needs libtoolize
    write_loop
    echo 'AC_INIT([p], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AC_OPENMP
LT_INIT([disable-static])
AC_SEARCH_LIBS([cos], [m])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT' > configure.ac
    # shellcheck disable=SC2016
    echo 'AM_CFLAGS = $(OPENMP_CFLAGS)
lib_LTLIBRARIES = libsum.la
libsum_la_SOURCES = sum.c term.c
bin_PROGRAMS = program
program_SOURCES = main.c
program_LDADD = libsum.la' > Makefile.am
    autoreconf --install
    weft wrap ./configure CFLAGS=-O0 > log
    grep 'containing cos... -lm' log
    weft wrap make
    launches ./program
}

test_meson() {
    needs meson
    needs ninja
    write_loop
    echo "project('p', 'c')
          openmp = dependency('openmp')
          terms = static_library('terms', 'sum.c', 'term.c', dependencies: openmp)
          executable('program', 'main.c', link_with: terms)" > meson.build
    export CCACHE_DIR=$PWD/cache
    weft wrap meson setup out
    weft wrap ninja -C out
    launches out/program
}

# The plain build comes first, so that the cache holds objects that must not be taken.
test_ccache_before_and_after_the_stand_ins() {
    needs ccache
    write_loop
    export CCACHE_DIR=$PWD/cache
    mkdir masks
    ln -s "$(command -v ccache)" masks/gcc
    # shellcheck disable=SC2016
    printf 'program: main.o sum.o term.o\n\t$(CC) $(CFLAGS) $^ -o $@\nCFLAGS = -O0 -fopenmp\n' > Makefile
    make CC='ccache gcc'
    for _ in misses hits; do
        ccache --zero-stats
        weft wrap make -B CC='ccache gcc'
        launches ./program
    done
    ccache --print-stats | grep -Eq '^cache_miss\s+0$'
    PATH=$PWD/masks:$PATH weft wrap make -B CC=gcc
    launches ./program
}

test_mpicc_and_mpif90_reach_the_stand_ins() {
    needs mpicc
    needs mpif90
    needs gfortran
    write_loop
    weft wrap mpicc -O0 -fopenmp -c sum.c term.c
    echo "use iso_c_binding
          interface
              integer(c_long) function sum(n) bind(c)
                  import
                  integer(c_int), value :: n
              end function
          end interface
          print '(i0)', sum(100)
          end" > main.f90
    weft wrap mpif90 -O0 -fopenmp main.f90 sum.o term.o
    launches ./a.out
}

test_pip_builds_an_extension() {
    python3 -c 'import setuptools, pip, wheel' || skip 'there is no pip with setuptools and wheel'
    write_loop
    echo "from setuptools import Extension, setup
setup(name='p', version='1', py_modules=[], ext_modules=[Extension('total', ['sum.c', 'term.c'],
      extra_compile_args=['-O0', '-fopenmp'], extra_link_args=['-fopenmp'])])" > setup.py
    weft wrap python3 -m pip install --no-index --no-build-isolation --no-cache-dir --target site .
    launches python3 -c 'import ctypes, glob; print(ctypes.CDLL(glob.glob("site/total*.so")[0]).sum(100))'
}

run_tests "$@"
