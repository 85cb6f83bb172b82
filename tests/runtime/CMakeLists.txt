if(NOT TARGET weft_test_harness)
  return()
endif()
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

add_library(runtime_test_support STATIC support.c)
weft_add_kernels(runtime_test_support kernels.c)
target_link_libraries(runtime_test_support PUBLIC weft_test_harness Threads::Threads)
set_property(GLOBAL APPEND PROPERTY WEFT_TEST_KERNEL_FILES ${CMAKE_CURRENT_SOURCE_DIR}/kernels.c)

# libweft with the mock in place of the GPU back ends. A test finds it by LD_LIBRARY_PATH.
get_target_property(math_objects weft WEFT_MATH_OBJECTS)
add_library(weft_mock SHARED mock.c ${math_objects}
            "$<FILTER:$<TARGET_OBJECTS:weft>,EXCLUDE,/backends/(cuda|hip|opencl|level_zero|gpu)/|_support|_source>")
set_target_properties(weft_mock PROPERTIES OUTPUT_NAME weft SOVERSION ${WEFT_SOVERSION} C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/mock>)
target_include_directories(weft_mock PRIVATE
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(weft_mock PRIVATE $<TARGET_PROPERTY:weft,LINK_LIBRARIES>)
add_dependencies(weft_mock weft)

# runtime_test(NAME device...) builds NAME.c. The device "mock" is that library's first GPU.
function(runtime_test name)
  set(devices ${ARGN})
  list(REMOVE_ITEM devices mock)
  add_executable(runtime_${name} ${name}.c)
  target_link_libraries(runtime_${name} PRIVATE runtime_test_support)
  if(devices)
    weft_test_on_devices(runtime_${name} DEVICES ${devices} COMMAND runtime_${name})
  endif()
  if(mock IN_LIST ARGN)
    add_dependencies(runtime_${name} weft_mock)
    add_test(NAME runtime_${name}.mock COMMAND runtime_${name})
    set_tests_properties(runtime_${name}.mock PROPERTIES LABELS mock TIMEOUT 600 ENVIRONMENT
      "WEFT_DEVICE=cuda;OMP_WAIT_POLICY=passive;LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/mock")
  endif()
endfunction()

set(all serial openmp opencl cuda hip mock)
runtime_test(buffers ${all})
runtime_test(coherence serial check opencl cuda hip mock)
runtime_test(copies ${all})
runtime_test(checks ${all})
runtime_test(queues ${all})
runtime_test(graphs ${all})
runtime_test(process openmp tbb opencl cuda hip mock)
runtime_test(endings serial openmp tbb check opencl cuda hip)
runtime_test(manners serial openmp tbb opencl cuda hip)
add_executable(runtime_manners_with_openmp manners.c)
target_link_libraries(runtime_manners_with_openmp PRIVATE runtime_test_support OpenMP::OpenMP_C)
weft_test_on_devices(runtime_manners_with_openmp DEVICES serial openmp tbb opencl
                     COMMAND runtime_manners_with_openmp)
weft_add_device_test(runtime_vast KERNELS vast.c DEVICES serial openmp tbb check opencl cuda hip)
runtime_test(selectors mock)
runtime_test(cpu openmp)
runtime_test(exact serial)
runtime_test(placement serial)
target_sources(runtime_placement PRIVATE ${PROJECT_SOURCE_DIR}/src/runtime/loops/contest.c
                                         ${PROJECT_SOURCE_DIR}/src/runtime/loops/model.c)
target_include_directories(runtime_placement PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(runtime_cpu PRIVATE OpenMP::OpenMP_C)

# A locale with a decimal comma, from the sources in Debian's `locales`. Without them its test skips.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/de_DE/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE ERROR_QUIET)
endif()
target_compile_definitions(runtime_process PRIVATE LOCALES="${locales}")

runtime_test(profile openmp opencl cuda hip mock)
add_library(runtime_nvtx_tool MODULE nvtx_tool.c)
set_target_properties(runtime_nvtx_tool PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
add_dependencies(runtime_profile runtime_nvtx_tool)
target_compile_definitions(runtime_profile PRIVATE NVTX_TOOL="$<TARGET_FILE:runtime_nvtx_tool>")
target_link_libraries(runtime_profile PRIVATE PkgConfig::WEFT_JANSSON)

runtime_test(cli serial)
add_dependencies(runtime_cli weft-cli)
target_compile_definitions(runtime_cli PRIVATE WEFT_COMMAND="$<TARGET_FILE:weft-cli>")
target_link_libraries(runtime_cli PRIVATE PkgConfig::WEFT_JANSSON)
