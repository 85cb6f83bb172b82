# An installed Weft, once moved, builds the Fortran projects of docs/fortran.md outside the checkout.
. "$(dirname "$0")/../driver/harness.sh"
cmake=${WEFT_CMAKE:-cmake}

# from_the_manual FILE prints the page's block of that name.
from_the_manual() {
    awk -v name="$1" '/^```/ && $2 == name { on = 1; next } on && /^```/ { exit } on' \
        "$weft_source/docs/fortran.md"
}

write_project() {
    prefix=$scratch/moved
    if [ ! -d "$prefix" ]; then
        "$cmake" --install "$WEFT_BUILD" --prefix "$scratch/first"
        mv "$scratch/first" "$prefix"
    fi
    from_the_manual heat.c > heat.c
    from_the_manual main.f90 > main.f90
}

test_a_plain_makefile_builds_the_manuals_program() {
    needs make
    write_project
    from_the_manual Makefile > Makefile
    PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig make -j 2 CFLAGS=-O0 FFLAGS= FC="$FC"
    prints "40.00 after 2 steps" ./heat
}

test_cmake_builds_a_mixed_target_and_rebuilds_what_it_must() {
    write_project
    from_the_manual CMakeLists.txt > CMakeLists.txt
    "$cmake" -S . -B out -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_FLAGS=-O0
    "$cmake" --build out --parallel 2
    prints "40.00 after 2 steps" out/heat
    sed -i 's/double alpha/float alpha/' heat.c
    "$cmake" --build out --parallel 2
    prints "40.00 after 2 steps" out/heat
    "$cmake" --build out > again
    lacks 'Building|Writing' again
}

run_tests "$@"
