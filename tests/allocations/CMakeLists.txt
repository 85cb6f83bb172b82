if(NOT TARGET weft_test_harness)
  return()
endif()

add_library(allocations_library MODULE library.c)
set_target_properties(allocations_library PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)

# A sanitizer's allocator and libc's behave differently.
if(NOT WEFT_SANITIZE)
  add_executable(allocations_records records.c)
  target_include_directories(allocations_records PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(allocations_records PRIVATE LIBRARY="$<TARGET_FILE:allocations_library>")
  target_link_libraries(allocations_records PRIVATE weft_loops weft_test_harness ${CMAKE_DL_LIBS})
  add_dependencies(allocations_records allocations_library)
  weft_test_on_devices(allocations_records DEVICES serial COMMAND allocations_records)
endif()

# allocations_test(NAME source...) builds NAME.c, a kernel file, linked as by -fweft-loops.
function(allocations_test name)
  add_executable(allocations_${name} ${ARGN})
  set_target_properties(allocations_${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(allocations_${name} PRIVATE weft_loops weft_test_harness Threads::Threads
                                                    ${CMAKE_DL_LIBS})
  weft_add_kernels(allocations_${name} ${name}.c)
  add_dependencies(allocations_${name} weft_mock)
endfunction()

function(allocations_test_on_mock name)
  add_test(NAME allocations_${name}.mock COMMAND ${ARGN})
  set_tests_properties(allocations_${name}.mock PROPERTIES LABELS mock TIMEOUT 600 ENVIRONMENT
    "WEFT_DEVICE=cuda:0;OMP_WAIT_POLICY=passive;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/runtime/mock")
endfunction()

find_package(Threads REQUIRED)
allocations_test(residence)
target_compile_definitions(allocations_residence PRIVATE LIBRARY="$<TARGET_FILE:allocations_library>")
add_dependencies(allocations_residence allocations_library)
weft_test_on_devices(allocations_residence DEVICES openmp check opencl cuda hip
                     COMMAND allocations_residence)
allocations_test_on_mock(residence allocations_residence)

allocations_test(model model_arrays.c)
weft_test_on_devices(allocations_model DEVICES opencl cuda hip COMMAND allocations_model 4000 1 check)
weft_test_on_devices(allocations_model_beside_the_cpu DEVICES check
                     COMMAND allocations_model 4000 2 openmp)
allocations_test_on_mock(model allocations_model 30000 3 cuda:1)

if(NOT WEFT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_library(allocations_steps STATIC)
  weft_add_kernels(allocations_steps programs/steps.c)
  allocations_test_on_mock(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs/run.sh $<TARGET_FILE:weftcc>
                           $<TARGET_FILE:allocations_steps>)
endif()
