# The compiler. What needs no libclang is a library of its own, which libweft holds too.
find_path(WEFT_STB_INCLUDE_DIR stb_ds.h PATH_SUFFIXES stb REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.c analysis/*.c passes/*.c codegen/*.c)
add_library(weft_passes STATIC ${sources} support/arena.c support/conflict.c support/domain.c
            support/tables.c support/witness.c support/words.c)
target_include_directories(weft_passes PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(weft_passes SYSTEM PUBLIC ${WEFT_STB_INCLUDE_DIR})
target_link_libraries(weft_passes PUBLIC m)
set_target_properties(weft_passes PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Its hash shifts bytes into an int's sign bit, which GCC and Clang define but UBSan reports.
set_source_files_properties(support/tables.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift-base)
file(GLOB_RECURSE embeddings CONFIGURE_DEPENDS codegen/embed.cmake)
foreach(embedding ${embeddings})
  include(${embedding})
endforeach()

file(GLOB llvm_roots /usr/lib/llvm-1[7-9] /usr/lib/llvm-[2-9][0-9])
list(SORT llvm_roots ORDER DESCENDING)
find_path(WEFT_CLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_roots} PATH_SUFFIXES include REQUIRED)
find_library(WEFT_CLANG_LIBRARY clang HINTS ${WEFT_CLANG_INCLUDE_DIR}/../lib REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS frontend/*.c)
file(GLOB driver CONFIGURE_DEPENDS driver/*.c)
list(FILTER driver EXCLUDE REGEX "/driver/main.c$")
add_library(weft_compiler STATIC ${sources} ${driver} support/cache.c support/cache_folder.c
                                 support/error.c support/files.c support/workspace.c)
target_compile_definitions(weft_compiler PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
_weft_embed(weft_compiler weft_gcc_prelude driver/prelude.inc)
_weft_embed(weft_compiler weft_stand_ins frontend/directives/stand_ins.inc)
target_include_directories(weft_compiler SYSTEM PUBLIC ${WEFT_CLANG_INCLUDE_DIR})
target_link_libraries(weft_compiler PUBLIC weft_passes ${WEFT_CLANG_LIBRARY})

foreach(target weft_passes weft_compiler)
  # stb_ds uses typeof.
  set_target_properties(${target} PROPERTIES C_EXTENSIONS ON)
  # It folds kernels' constants, and GNU C would fuse that arithmetic on Arm.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-fast-math)
endforeach()

add_executable(weftcc driver/main.c)
add_executable(weft::weftcc ALIAS weftcc)
target_link_libraries(weftcc PRIVATE weft_compiler)
set_target_properties(weftcc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(weftcc PRIVATE WEFTCC_VERSION="${PROJECT_VERSION}")
# By this name it is -fweft-loops for gfortran.
add_custom_command(TARGET weftcc POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                   COMMAND ${CMAKE_COMMAND} -E create_symlink weftcc weftfc)

# It goes into users' programs, so it takes none of this build's instrumentation.
add_library(weft_link STATIC driver/marker/marker.c)
target_compile_options(weft_link PRIVATE -fno-sanitize=all -fno-lto -g0)
set_target_properties(weft_link PROPERTIES POSITION_INDEPENDENT_CODE ON
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(weftcc weft_link)
