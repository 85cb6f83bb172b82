# cpack's two packages, unpacked in a folder: one builds a program, and the other alone runs it.
. "$(dirname "$0")/common.sh"
needs dpkg-shlibdeps
needs file

test_programs_are_built_with_one_package_and_run_with_the_other() {
    "${cmake%cmake}cpack" --config "$WEFT_BUILD/CPackConfig.cmake" -B made
    prints 2 grep -c . <(ls made/*.deb)
    dpkg-deb --field made/weft_*.deb Depends > builder_needs
    for package in weft-runtime libclang1- libclang-common- gcc; do grep $package builder_needs; done
    dpkg-deb --field made/weft-runtime_*.deb Depends > runner_needs
    grep libjansson runner_needs
    lacks 'clang|llvm|-dev' runner_needs

    for package in made/*.deb; do dpkg-deb --extract "$package" root; done
    uses_only_its_own_tree "$PWD/root/usr"
    write_program
    root/usr/bin/weftcc -O0 main.c scale.c -o program
    (mkdir loops && cd loops && wraps_a_loop "$OLDPWD/root/usr")

    rm -r root
    dpkg-deb --extract made/weft-runtime_*.deb root
    prints 6 ./program
    launches loops/program
    refused 'install the package weft' root/usr/bin/weft wrap make
    root/usr/bin/weft-hydro "$weft_source/tests/hydro/cases/tiny_10x6.in"
    find root -type f -executable -exec ldd {} + > libraries
    lacks 'clang|LLVM' libraries
}

run_tests "$@"
