# What the tests of installing share, beyond that of wrapped builds. The build tree is off the path.
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/../loops/common.sh"
cmake=${WEFT_CMAKE:-cmake}
PATH=${PATH#*:}
unset LD_LIBRARY_PATH CC CXX

# uses_only_its_own_tree PREFIX: no program or library there has a run path to the build, and each
# finds Weft's libraries there.
uses_only_its_own_tree() {
    local file
    while IFS= read -r -d '' file; do
        objdump --private-headers "$file" > headers
        lacks "PATH.*$WEFT_BUILD" headers
        ldd "$file" | grep -vF "=> $1/" > others
        lacks 'libweft|not found' others
    done < <(find "$1/bin" "$1/lib" -type f \( -path "$1/bin/*" -o -name '*.so*' \) -print0)
    if grep -rIlF -e "$WEFT_BUILD" -e "$weft_source/" "$1"; then fail "these name the checkout"; fi
}

# wraps_a_loop PREFIX: it builds ./program, with that tree's libraries.
wraps_a_loop() {
    write_loop
    "$1/bin/weft" wrap cc -O0 -fopenmp main.c sum.c term.c -o program
    launches ./program
    ldd program | grep -F "$1/lib/libweft_loops.so"
    "$1/bin/weftfc" --help
}

# write_project HOW_TO_GET_WEFT: a library of kernels, with flags of its own, and a C++ program.
write_project() {
    mkdir -p 'my project/include' && cd 'my project'
    write_program
    mv factor.h include
    mv main.c main.cpp
    echo '#define EXTRA 0' > extra.h
    sed -i '1a #include "extra.h"' scale.c
    sed -i 's/f\.by;/f.by + EXTRA + (sizeof TEXT != 6) + OPTION;/' scale.c
    cat > CMakeLists.txt << EOF
cmake_minimum_required(VERSION 3.14)
project(user C CXX)
$1
add_library(kernels STATIC)
weft_add_kernels(kernels scale.c)
target_include_directories(kernels PRIVATE include)
target_compile_definitions(kernels PRIVATE "TEXT=\"a 'b'\"")
target_compile_options(kernels PRIVATE -O0 \$<\$<COMPILE_LANGUAGE:C>:-DOPTION=0>)
add_executable(program main.cpp)
target_link_libraries(program kernels)
EOF
}

# builds_what_it_must COMMAND...: it builds out/program, and then only what each edit touches.
builds_what_it_must() {
    "$@"
    prints 6 out/program
    "$@" > again
    lacks 'Building|Writing' again
    echo '#define EXTRA 1' > extra.h
    "$@" > again
    lacks 'main\.' again
    prints 9 out/program
    sed -i 's/double by/float by/' include/factor.h
    "$@"
    prints 9 out/program
}
