"""Weft's recipe for Spack 1.0 or later; docs/install.md says how to use it."""

from pathlib import Path

from spack.package import depends_on, join_path, license, requires, resource, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Weft(CMakePackage):
    """Runs the OpenMP and OpenACC loops of unchanged C and Fortran, and kernels in plain C, on CPU
    vectors and threads or on a GPU, from one binary, with the bits that a plain loop gives."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")
    version("0.1.0", commit="be24222192b6765515bb76d98626e6e554fcc49e")

    variant("fortran", default=True, description="Build the Fortran modules and plugin")
    variant("mpi", default=True, description="Build <weft/mpi.h>, and weft-hydro for many ranks")
    variant("level_zero", default=False, description="Build the Level Zero back end")
    variant("tbb", default=False, description="Build the oneTBB back end")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+tbb")
    depends_on("cxx", type="build", when="+fortran")
    depends_on("gmp", type="build", when="+fortran")  # GCC's plugin headers include it
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("xxhash@0.8:")
    depends_on("jansson")
    depends_on("llvm@17: +clang")
    depends_on("mpi", when="+mpi")
    depends_on("intel-tbb@2021.1:", when="+tbb")
    # GPU drivers and their compilers are opened at run time, so they are no dependencies.
    depends_on("opencl-c-headers", type="build")
    depends_on("oneapi-level-zero", type="build", when="+level_zero")

    # Spack has no package for these headers.
    resource(
        name="stb",
        git="https://github.com/nothings/stb.git",
        commit="31c1ad37456438565541f4919958214b6e762fb4",
        placement="stb",
    )

    # The annotation is quoted because Spack also runs on Python 3.6.
    def cmake_args(self) -> "list[str]":
        # libclang is left to CMake, which looks in Spack's LLVM first. An external one of Debian's
        # has the prefix /usr, but keeps libclang in /usr/lib/llvm-*.
        arguments = [
            self.define("WEFT_EXTRAS", False),
            self.define("WEFT_STB_INCLUDE_DIR", join_path(self.stage.source_path, "stb")),
            self.define_from_variant("WEFT_FORTRAN", "fortran"),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_MPI", self.spec.satisfies("~mpi")),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_TBB", self.spec.satisfies("~tbb")),
        ]
        if self.spec.satisfies("~level_zero"):
            arguments.append(self.define("WEFT_LEVEL_ZERO_INCLUDE_DIR", False))
        return arguments
