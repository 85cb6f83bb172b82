cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Runs the parallel loops of C and Fortran on CPUs and GPUs")
# Of every library. It rises with WEFT_ABI_VERSION, so that an old program never loads them.
set(WEFT_SOVERSION 1)

if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
  message(FATAL_ERROR "Weft is built in a folder of its own: remove CMakeCache.txt and CMakeFiles, "
                      "and run cmake -S . -B build")
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_EXTRAS "Build the examples, the benchmarks and the tests" ${PROJECT_IS_TOP_LEVEL})
set(WEFT_OFFLOAD_FLAGS "" CACHE STRING "The C compiler's flags that build kernels for omp-target")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wall> $<$<COMPILE_LANGUAGE:C>:-Wextra>)
if(WEFT_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
# A parent project may have no build type.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:C>,$<CONFIG:>>:-O2>)
add_compile_definitions(_GNU_SOURCE)

# The build tree has the layout of an installed one, so weftcc finds its way in both alike.
# As generator expressions, these gain no folder for each configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN/../lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

find_package(PkgConfig REQUIRED)
# Only its header is used, by the compiler, the runtime and weft-hydro.
find_path(WEFT_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(NOT WEFT_XXHASH_INCLUDE_DIR IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
  include_directories(include) # ahead of a Weft that is installed beside xxHash
  include_directories(SYSTEM ${WEFT_XXHASH_INCLUDE_DIR})
endif()
include(cmake/embed.cmake)
include(cmake/kernels.cmake)
include(cmake/languages.cmake)
include(cmake/sanitize.cmake)
include(cmake/targets.cmake)
enable_testing()

# Generated code includes these, and is compiled where no dependency file sees it.
file(GLOB support CONFIGURE_DEPENDS include/weft/abi*.h include/weft/detail/*.h
     include/weft/detail/reader/*.h)
set_property(GLOBAL PROPERTY WEFT_SUPPORT_HEADERS ${support})

set(parts src src/runtime src/driver/cli src/devicelib src/bindings/mpi)
include(cmake/fortran.cmake)
if(PROJECT_IS_TOP_LEVEL OR WEFT_EXTRAS)
  list(APPEND parts apps/hydro)
endif()
foreach(part IN LISTS parts)
  add_subdirectory(${part})
endforeach()
include(cmake/plugin.cmake)
_weft_list_targets(product_targets)

if(WEFT_EXTRAS)
  add_subdirectory(examples)
  add_subdirectory(bench)
  pkg_check_modules(WEFT_CMOCKA QUIET cmocka)
  if(WEFT_CMOCKA_FOUND)
    add_subdirectory(tests)
  else()
    message(STATUS "The tests are not built: cmocka was not found")
  endif()
endif()

include(cmake/install.cmake)

# Kernel files are not in compile_commands.json, so scripts/lint finds their flags here.
get_property(kernel_files GLOBAL PROPERTY WEFT_KERNEL_FILES)
list(JOIN kernel_files "\n" kernel_files)
file(WRITE ${PROJECT_BINARY_DIR}/kernel_files.tsv "${kernel_files}\n")
