weft_add_device_test(target_lanes KERNELS lanes.c DEVICES serial)
target_compile_options(target_lanes PRIVATE -O0)

# The rest build their own programs, with a Clang whose offload library is installed.
file(GLOB libraries /usr/lib/llvm-*/lib/libomptarget.so)
list(TRANSFORM libraries REPLACE "lib/libomptarget.so$" bin OUTPUT_VARIABLE folders)
find_program(WEFT_OFFLOAD_CC clang PATHS ${folders} NO_DEFAULT_PATH
             DOC "A Clang that can offload to the host, for the tests of omp-target")

function(add_offload_test name compiler_flags)
  if(WEFT_OFFLOAD_CC)
    add_test(NAME target.${name} COMMAND ${ARGN})
  else()
    add_test(NAME target.${name} COMMAND sh -c "echo 'no Clang with libomptarget was found'; exit 77")
  endif()
  set(environment WEFT_BUILD=${PROJECT_BINARY_DIR} WEFT_OFFLOAD_CC=${WEFT_OFFLOAD_CC}
      "WEFT_CC=${WEFT_OFFLOAD_CC} ${compiler_flags}" OMP_WAIT_POLICY=passive)
  set_tests_properties(target.${name} PROPERTIES ENVIRONMENT "${environment}" LABELS omp-target
                       SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

set(conformance ${CMAKE_CURRENT_SOURCE_DIR}/conformance.sh ${PROJECT_BINARY_DIR})
set(flags "-O0 -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu")
add_offload_test(builds "" ${CMAKE_CURRENT_SOURCE_DIR}/builds.sh)
add_offload_test(conformance "" ${conformance} one ${flags} atomics debugging exact_sums group_edges
                 group_reductions groups lanes parameters pointers product_order reducers reductions
                 refusals truths user_reducers)
# A GPU's arrangement: each worker has several lanes.
add_offload_test(conformance_in_lanes -DWEFT_LANES=8 ${conformance} eight ${flags} debugging
                 exact_sums group_reductions lanes product_order)
