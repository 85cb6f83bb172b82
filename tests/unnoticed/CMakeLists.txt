# No ordinary program notices that its data is on a device.
if(NOT TARGET weft_mock)
  return()
endif()

find_package(Threads REQUIRED)

add_library(unnoticed_data SHARED)
weft_add_kernels(unnoticed_data data.c)
set_target_properties(unnoticed_data PROPERTIES LINKER_LANGUAGE C)

# unnoticed_test(NAME DEVICES device... COMMAND ...) also adds NAME.mock, on ../runtime's mock GPU.
function(unnoticed_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEVICES;COMMAND")
  set(mock WEFT_DEVICE=cuda WEFT_DEVICE_IS_MOCK=1 LD_LIBRARY_PATH=$<TARGET_FILE_DIR:weft_mock>)
  weft_test_on_devices(${name} DEVICES ${arg_DEVICES} COMMAND ${arg_COMMAND})
  add_test(NAME ${name}.mock COMMAND ${arg_COMMAND})
  set_tests_properties(${name}.mock PROPERTIES LABELS mock TIMEOUT 600 ENVIRONMENT "${mock}")
endfunction()

foreach(subject calls signals)
  add_executable(unnoticed_${subject} ${subject}.c)
  target_link_libraries(unnoticed_${subject} PRIVATE unnoticed_data weft_test_harness Threads::Threads)
  add_dependencies(unnoticed_${subject} weft_mock)
endforeach()
unnoticed_test(unnoticed_calls DEVICES check opencl cuda hip COMMAND unnoticed_calls)
unnoticed_test(unnoticed_signals DEVICES check opencl cuda hip COMMAND unnoticed_signals)

# The same, on the memory of a program that is linked as -fweft-loops links it.
add_executable(unnoticed_calls_on_heap calls.c)
target_link_options(unnoticed_calls_on_heap PRIVATE LINKER:--no-as-needed)
target_link_libraries(unnoticed_calls_on_heap PRIVATE weft_loops unnoticed_data weft_test_harness
                                                      Threads::Threads)
add_dependencies(unnoticed_calls_on_heap weft_mock)
unnoticed_test(unnoticed_calls_on_heap DEVICES cuda hip
               COMMAND env DATA_ON_HEAP=1 $<TARGET_FILE:unnoticed_calls_on_heap>)

if(NOT WEFT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  unnoticed_test(unnoticed.programs DEVICES cuda hip COMMAND skip_without_device
                 env WEFT_BUILD=${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh)
endif()

# programs.sh builds these. The target only gives scripts/lint their flags.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(unnoticed_programs OBJECT EXCLUDE_FROM_ALL blas.c hdf5.c ordinary.c profiler.c ranks.c tool.c)
  target_link_libraries(unnoticed_programs PRIVATE MPI::MPI_C)
  target_compile_options(unnoticed_programs PRIVATE -Wno-unused-parameter)
endif()
