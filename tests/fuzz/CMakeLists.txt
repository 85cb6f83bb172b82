set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME fuzz_extremes COMMAND ${here}/extremes.sh $<TARGET_FILE:weftcc>)

# The fuzzers need Clang and its run-time libraries, whichever compiler builds the rest.
find_program(WEFT_FUZZ_CLANG NAMES clang-19 clang-20 clang-21 clang-18 clang-17 clang)
if(WEFT_FUZZ_CLANG)
  set_tests_properties(fuzz_extremes PROPERTIES ENVIRONMENT CLANG=${WEFT_FUZZ_CLANG})
  execute_process(COMMAND ${WEFT_FUZZ_CLANG} -print-resource-dir OUTPUT_VARIABLE resources
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB libfuzzer ${resources}/lib/*/libclang_rt.fuzzer*.a)
endif()
if(NOT libfuzzer OR WEFT_SANITIZE)
  add_test(NAME fuzz_parsers COMMAND sh -c "echo 'needs libFuzzer, and no WEFT_SANITIZE'; exit 77")
  set_tests_properties(fuzz_parsers PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

set(CMAKE_C_COMPILER_LAUNCHER ${here}/instead.sh ${WEFT_FUZZ_CLANG})
set(CMAKE_C_LINKER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
add_compile_options(-O0 -g1 -UNDEBUG -fsanitize=fuzzer,address,undefined,float-cast-overflow
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)
include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

function(add_fuzzer name)
  add_executable(fuzz_${name} ${name}.c ${ARGN})
  add_test(NAME fuzz_${name} COMMAND ${here}/fuzz.sh $<TARGET_FILE:fuzz_${name}>)
endfunction()

set(core ${PROJECT_SOURCE_DIR}/src/runtime/core)
set(support ${PROJECT_SOURCE_DIR}/src/support)
add_library(fuzz_errors OBJECT ${support}/error.c)
target_compile_definitions(fuzz_errors PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
add_fuzzer(selectors ${core}/select.c ${core}/device.c no_runtime.c ${support}/affinity.c
           ${support}/process.c ${support}/shield.c $<TARGET_OBJECTS:fuzz_errors>)
add_fuzzer(cache ${support}/cache.c ${support}/cache_folder.c $<TARGET_OBJECTS:fuzz_errors>)

file(GLOB ir CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ir/*.c)
add_fuzzer(ir ${ir} ${support}/arena.c ${support}/tables.c)
set_target_properties(fuzz_ir PROPERTIES C_EXTENSIONS ON)
# What stb_ds and obstacks do within themselves is not ours to judge.
set_source_files_properties(${support}/arena.c ${support}/tables.c PROPERTIES COMPILE_OPTIONS
                            -fno-sanitize=undefined)
target_include_directories(fuzz_ir SYSTEM PRIVATE ${WEFT_STB_INCLUDE_DIR})

# weft-hydro's readers are built again with the sanitizers, and the rest of it is linked as it is.
set(readers checkpoint deck history keywords message simulation spelling words)
list(JOIN readers "|" replaced)
list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/apps/hydro/\\0.c")
add_library(fuzz_hydro OBJECT refusal.c ${readers})
add_dependencies(fuzz_hydro weft-hydro)
set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS "-include;${here}/redirect.h")
# Tracing its comparisons would take most of the time, and find no keyword.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/apps/hydro/spelling.c APPEND PROPERTY COMPILE_OPTIONS
             -fno-sanitize-coverage=trace-cmp)
target_include_directories(fuzz_hydro PUBLIC ${PROJECT_SOURCE_DIR}/apps/hydro
                                             $<TARGET_PROPERTY:weft-hydro,INCLUDE_DIRECTORIES>)
target_compile_definitions(fuzz_hydro PUBLIC $<TARGET_PROPERTY:weft-hydro,COMPILE_DEFINITIONS>)
get_target_property(kernels weft-hydro SOURCES)
list(FILTER kernels INCLUDE REGEX "\\.o$")
get_target_property(libraries weft-hydro LINK_LIBRARIES)
set(others "$<FILTER:$<TARGET_OBJECTS:weft-hydro>,EXCLUDE,/(main|${replaced})\\.c\\.o$>")
foreach(name decks checkpoints)
  add_fuzzer(${name} ${others})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_hydro ${kernels} ${libraries})
endforeach()
