# cpack makes two Debian packages. weft-runtime runs programs; weft builds them, and alone needs
# libclang.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft project" CACHE STRING "The Debian packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "${PROJECT_SOURCE_DIR}/build[^/]*/")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME weft-runtime)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS libgomp1) # opened at run time
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME weft)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS "cmake, gfortran, libopenmpi-dev, pkg-config")
# Fortran's loops are read by a plug-in, which is built on first use for a gfortran that has none.
string(REGEX MATCH "^[0-9]+" gcc_version "${CMAKE_Fortran_COMPILER_VERSION}")
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "g++, gcc-${gcc_version}-plugin-dev")
endif()
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "gcc | c-compiler, binutils, libc6-dev")
# libclang reads its own <stddef.h> and the like, which Debian packages apart from it.
file(REAL_PATH ${WEFT_CLANG_LIBRARY} libclang)
if(libclang MATCHES "libclang-([0-9]+)\\.so")
  string(APPEND CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS ", libclang-common-${CMAKE_MATCH_1}-dev")
endif()

include(CPack)
cpack_add_component(runtime DESCRIPTION "The libraries that programs need to run, weft and weft-hydro.")
cpack_add_component(development DEPENDS runtime
                    DESCRIPTION "weftcc, the stand-ins of weft wrap, the headers, and the files for CMake and pkg-config.")
