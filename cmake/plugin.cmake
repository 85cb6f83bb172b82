# The plugin that reads Fortran's loops. All that it is made of is installed too, since weftcc builds
# it on first use for any other gfortran; see src/driver/plugin.c.
set(plugin_home ${PROJECT_BINARY_DIR}/lib/weft/plugin)
file(GLOB plugin_sources CONFIGURE_DEPENDS src/frontend/fortran/*.cc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/weft)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/share/weft/plugin SYMBOLIC)
file(GLOB plugin_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/frontend/fortran/*.cc
     src/frontend/fortran/*.h src/ir/*.h src/support/arena.h src/support/words.h)
foreach(file IN LISTS plugin_files)
  get_filename_component(folder ${file} DIRECTORY)
  install(FILES src/${file} DESTINATION share/weft/plugin/${folder} COMPONENT development)
endforeach()

# It is loaded into gfortran, so it takes none of this build's instrumentation.
file(GLOB ir_sources CONFIGURE_DEPENDS src/ir/*.c)
add_library(weft_ir STATIC ${ir_sources} src/support/arena.c src/support/tables.c src/support/words.c)
target_include_directories(weft_ir PUBLIC src include)
target_include_directories(weft_ir SYSTEM PRIVATE ${WEFT_STB_INCLUDE_DIR})
target_compile_options(weft_ir PRIVATE -fno-sanitize=all -fno-lto -ffp-contract=off -fno-fast-math)
set_target_properties(weft_ir PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                      C_EXTENSIONS ON ARCHIVE_OUTPUT_DIRECTORY $<1:${plugin_home}>)
add_dependencies(weftcc weft_ir)
install(TARGETS weft_ir ARCHIVE DESTINATION lib/weft/plugin COMPONENT development)

if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" OR CMAKE_CROSSCOMPILING OR NOT plugin_sources)
  return()
endif()
execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=plugin OUTPUT_VARIABLE gcc_plugin
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
_weft_check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  # Looked for again each time, since it may have been installed since.
  unset(WEFT_HAS_GMP CACHE)
  include(CheckIncludeFileCXX)
  check_include_file_cxx(gmp.h WEFT_HAS_GMP)
endif()
if(NOT WEFT_HAS_GMP OR NOT EXISTS ${gcc_plugin}/include/gcc-plugin.h)
  message(STATUS "The plugin for gfortran is left to be built on first use: it needs g++, and "
                 "GCC's plugin headers")
  return()
endif()

execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${CMAKE_Fortran_COMPILER} -v
                ERROR_VARIABLE identity OUTPUT_QUIET)
string(REGEX MATCH "Target: .*" identity "${identity}")
file(CONFIGURE OUTPUT ${plugin_home}/gfortran.txt CONTENT "@identity@" @ONLY)

add_library(weft_plugin MODULE ${plugin_sources})
set_target_properties(weft_plugin PROPERTIES PREFIX "" OUTPUT_NAME weft CXX_STANDARD 17
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 LINK_OPTIONS ""
                      LIBRARY_OUTPUT_DIRECTORY $<1:${plugin_home}>)
target_link_libraries(weft_plugin PRIVATE weft_ir)
target_include_directories(weft_plugin SYSTEM PRIVATE ${gcc_plugin}/include)
target_compile_options(weft_plugin PRIVATE -fno-rtti -fno-exceptions -Wall -Wextra
                                           $<$<BOOL:${WEFT_WERROR}>:-Werror>)
add_dependencies(weftcc weft_plugin)
install(TARGETS weft_plugin LIBRARY DESTINATION lib/weft/plugin COMPONENT development)
install(FILES ${plugin_home}/gfortran.txt DESTINATION lib/weft/plugin COMPONENT development)
