# Fortran builds under `weft wrap`: source forms, modules, build systems, and doing without the plugin.
. "$(dirname "$0")/common.sh"
cmake=${WEFT_CMAKE:-cmake}

test_each_form_of_source_has_its_loop_launched() {
    write_fortran_loop
    weft wrap gfortran -O0 -fopenmp -c term.f90 sum.f90 main.f90
    sed 's/^ */      /; s/^ *!\$omp/C$OMP/; s/contains; /contains\n      /; 2d; 1s/$/; use terms/' sum.f90 > sum.f
    sed 's/term(i)/TERM/; s/$/\r/' sum.f > sum.F
    sed 's/term(i)/TERM/; 1s/^/\xef\xbb\xbf/' sum.f90 > sum.F90
    for source in sum.f sum.F sum.F90; do
        weft wrap gfortran -O0 -fopenmp '-DTERM=term(i)' main.o $source term.o
        launches ./a.out
    done
    cp sum.F90 "it's, a=b.txt"
    WEFT_REPORT=report weftfc -O0 -fopenmp '-DTERM=term(i)' main.o term.o \
        -x f95-cpp-input -ffree-form "it's, a=b.txt"
    reports report "it's, a=b.txt:5 kernel"
}

test_modules_and_dependencies_are_those_of_the_plain_build() {
    write_fortran_loop
    mkdir modules
    build() { "$@" gfortran -O0 -fopenmp -cpp -MMD -J modules -c term.f90 sum.f90; }
    build
    cp sum.d plain.d
    touch -d 2001-01-01 modules/*.mod
    build weft wrap
    prints '' find modules -newermt 2002-01-01 -type f
    cmp sum.d plain.d
    files_are main.f90 modules plain.d sum.d sum.f90 sum.o term.d term.f90 term.o
    gfortran -fopenmp -I modules main.f90 sum.o term.o
    prints 9900 ./a.out
}

test_diagnostics_are_gfortrans_own() {
    write_fortran_loop
    same_answer gfortran -fopenmp -c sum.f90
    gfortran -c term.f90
    sed -i 's/; total = 0/; integer :: unused&/' sum.f90
    same_answer gfortran -O2 -fopenmp -Wall -Wextra -c sum.f90
    grep -q unused wrapped.log
    same_answer gfortran -O2 -fopenmp -Wall -Werror -c sum.f90
    same_answer gfortran -fopenmp -fsyntax-only sum.f90
    same_answer gfortran -fopenmp -c sum.f90 -o no/such/folder.o
    same_answer gfortran -fno-such-flag -c sum.f90
}

test_objects_are_the_same_in_any_folder() {
    for folder in a b; do
        mkdir $folder && cd $folder
        write_fortran_loop
        weft wrap gfortran -g -fopenmp -ffile-prefix-map="$PWD=." -c term.f90 "$PWD/sum.f90"
        cd ..
    done
    cmp a/sum.o b/sum.o
}

test_one_source_may_be_compiled_twice_for_a_program() {
    write_fortran_loop
    weft wrap gfortran -fopenmp -c term.f90
    sed -i 's/term(i)/SCALE * term(i)/' sum.f90
    weft wrap gfortran -fopenmp -cpp -Dsums=once -DSCALE=1 -c sum.f90 -o once.o
    weft wrap gfortran -fopenmp -cpp -Dsums=twice -DSCALE=2 -c sum.f90 -o twice.o
    echo "use once, a => total_of; use twice, b => total_of; print '(i0)', b(100) - a(100); end" > main.f90
    weft wrap gfortran -fopenmp main.f90 ./*.o
    launches ./a.out
}

test_without_the_plugins_headers_the_package_is_named_and_the_build_is_plain() {
    write_fortran_loop
    another_gfortran '-print-file-name=plugin) echo plugin; exit ;;'
    WEFT_CACHE_LIMIT=0 weft wrap gfortran -fopenmp term.f90 sum.f90 main.f90 2> log
    prints 1 grep -c . log
    grep 'loops of sum.f90 stay on the host: .* gcc-[0-9]*-plugin-dev' log
    prints 9900 ./a.out
}

test_a_crash_of_the_plugin_does_not_fail_the_build() {
    write_fortran_loop
    another_gfortran '*-fplugin=*) echo "f951: internal compiler error: oh" >&2; exit 4 ;;'
    sed -i '/^-v)/d' other/gfortran
    weft wrap gfortran -fopenmp term.f90 sum.f90 main.f90 2> log
    prints "weft: warning: the loops of sum.f90 stay on the host: gfortran fails with Weft's plugin: oh" cat log
    prints 9900 ./a.out
}

test_host_code_has_wefts_maths() {
    write_fortran_loop
    echo "interface
              pure real(8) function rounded(x) bind(c, name='weft_math_f64_exp_rounded')
                  real(8), value :: x
              end function
          end interface
          real(8) :: x(90000)
          x = [(k * 1d-4, k = 1, 90000)]
          x = exp(x) - [(rounded(x(k)), k = 1, 90000)]
          print '(i0)', count(x /= 0); end" > main.f90
    for level in -O0 -O3; do
        weft wrap gfortran $level main.f90
        prints 0 ./a.out
    done
}

test_each_way_to_use_mpi() {
    write_fortran_loop
    needs mpif90
    # shellcheck disable=SC2046
    export $(grep = "$weft_source/tests/mpi/environment.txt")
    weft wrap mpif90 -O0 -fopenmp -c term.f90
    for way in 'use mpi' 'use mpi_f08' "include 'mpif.h'"; do
        sed -i "2s/.*/use terms/; 3s/^/$way\\n/; 1{N;s/\\n/; /}" sum.f90
        sed -i 's/^end function/call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, i)\n&/' sum.f90
        echo "use sums; call MPI_Init(i); print '(i0)', total_of(100); call MPI_Finalize(i); end" > main.f90
        weft wrap mpif90 -O0 -fopenmp sum.f90 main.f90 term.o
        launches mpiexec -n 1 ./a.out
        write_fortran_loop
    done
}

test_loops_and_kernels_may_share_a_program() {
    write_fortran_loop
    [ -e "$WEFT_BUILD/lib/libweft_fortran.so" ] || skip 'the module weft was not built'
    echo '#include <weft/kernel.h>
          WEFT_KERNEL void fill(weft_index i, int n, int x[n]) { x[i] = 100; }' > fill.c
    echo "use weft; use fill_weft; use sums
          type(weft_queue) :: q
          integer :: x(1)
          call weft_queue_create(q)
          call fill_launch(q, weft_range1(0, 1), 1, x)
          print '(i0)', total_of(x(1)); end" > main.f90
    weftcc --fortran fill.c
    weftfc -O0 -fopenmp fill.c fill.weft.f90 term.f90 sum.f90 main.f90
    launches ./a.out
}

# Under Ninja, CMake preprocesses each file in a step of its own.
test_cmake_with_a_shared_library() {
    write_fortran_loop
    needs ninja
    echo 'cmake_minimum_required(VERSION 3.22)
          project(p Fortran)
          find_package(OpenMP REQUIRED)
          add_library(sums SHARED sum.f90 term.f90)
          target_link_libraries(sums PRIVATE OpenMP::OpenMP_Fortran)
          add_executable(program main.f90)
          target_link_libraries(program sums)' > CMakeLists.txt
    weft wrap "$cmake" -S . -B out -G Ninja
    "$cmake" --build out
    launches out/program
}

test_fpm() {
    write_fortran_loop
    needs fpm
    mkdir src app
    mv sum.f90 term.f90 src
    sed 's/^/program main\n/; s/; /\n/g' main.f90 > app/main.f90
    sed -i 's/^module terms; /module terms\n/' src/term.f90
    printf 'name = "p"\n[fortran]\nimplicit-typing = true\n' > fpm.toml
    weft wrap fpm build --flag -fopenmp
    launches build/*/app/p
}

run_tests "$@"
