# Shared by the scripts beside it: installing what a fresh Debian or Ubuntu lacks, and configuring.
# shellcheck shell=bash
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo > /dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo. As root, run: $*" >&2
        exit 1
    fi
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2> /dev/null | head -n 1)" = installed ]
}

refresh_packages() {
    [ -n "${refreshed:-}" ] || as_root apt-get update -qq
    refreshed=1
}

install_packages() {
    if ! command -v apt-get > /dev/null; then
        echo "There is no apt-get here, so nothing is installed. Weft needs the likes of: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do is_installed "$package" || missing+=("$package"); done
    [ ${#missing[@]} != 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}"
    refresh_packages
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        "${missing[@]}"
}

# Sets $llvm to a version of libclang that is installed, or else to one that apt offers.
choose_llvm() {
    local versions=(19 20 21 18 17)
    for llvm in "${versions[@]}"; do
        if ! command -v apt-get > /dev/null || is_installed "libclang-$llvm-dev"; then return; fi
    done
    refresh_packages
    for llvm in "${versions[@]}"; do
        if apt-get install --simulate "libclang-$llvm-dev" > /dev/null 2>&1; then return; fi
    done
    echo "Weft needs libclang 17 or later, which this system's apt does not offer." \
        "Debian 12 and Ubuntu 24.04 do; for older ones, see apt.llvm.org." >&2
    exit 1
}

# Installs what building needs, and any packages named.
set_up() {
    choose_llvm
    install_packages gcc libc6-dev cmake ninja-build pkg-config "libclang-$llvm-dev" libjansson-dev \
        libstb-dev libxxhash-dev opencl-c-headers "$@"
}

# gfortran, and what builds its plugin.
install_fortran() {
    install_packages gfortran g++
    ! command -v gfortran > /dev/null || install_packages "gcc-$(gfortran -dumpversion)-plugin-dev"
}

# A folder that is already configured keeps its generator.
configure() {
    local generator=(-G Ninja)
    [ ! -e "$build/CMakeCache.txt" ] || generator=()
    cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@"
}

# The programs behind the tests that these arguments of ctest choose. A test is named after its
# program, but for one that is a script.
programs_of_tests() {
    ctest "$@" --show-only 2> /dev/null | sed -n 's/^ *Test .*: \([^.]*\)\..*/\1/p' |
        grep -v sums_ignore | sort -u
}
