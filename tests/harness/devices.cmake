# Registers tests once for each device. "baseline" and "avx2" are the OpenMP device held to that
# instruction set. A test that exits with 77 is reported as skipped.
include_guard(GLOBAL)

# weft_test_on_devices(NAME [DEVICES device...] COMMAND program argument...) adds the tests
# NAME.serial, NAME.openmp and so on, each labelled with its device.
function(weft_test_on_devices name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEVICES;COMMAND")
  if(NOT arg_DEVICES)
    set(arg_DEVICES serial openmp baseline avx2 opencl cuda hip)
    if(WEFT_OFFLOAD_FLAGS)
      list(APPEND arg_DEVICES omp-target)
    endif()
  endif()
  foreach(device IN LISTS arg_DEVICES)
    set(environment WEFT_DEVICE=${device})
    if(device MATCHES "^(baseline|avx2)$")
      set(environment WEFT_DEVICE=openmp WEFT_CPU_ISA=${device})
    endif()
    # PoCL would compile each kernel twice: once for the cache, and once for its launch's shape.
    list(APPEND environment WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache
         WEFT_IR_FLAGS=--verify-ir OMP_WAIT_POLICY=passive POCL_WORK_GROUP_SPECIALIZATION=0)
    add_test(NAME ${name}.${device} COMMAND ${arg_COMMAND})
    set_tests_properties(${name}.${device} PROPERTIES ENVIRONMENT "${environment}" LABELS ${device}
                         SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endfunction()

# weft_add_device_test(NAME [KERNELS file...] [SOURCES file...] [DEVICES device...]) builds bin/NAME
# with the harness, and runs it on each device. KERNELS go through weftcc, and may hold the tests
# too. The global property WEFT_TEST_KERNEL_FILES lists them all.
function(weft_add_device_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "KERNELS;SOURCES;DEVICES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${name} PRIVATE weft_test_harness)
  # The plain loop is the reference, so it must not contract.
  target_compile_options(${name} PRIVATE -ffp-contract=off)
  if(arg_KERNELS)
    weft_add_kernels(${name} ${arg_KERNELS})
  endif()
  foreach(file IN LISTS arg_KERNELS)
    get_filename_component(file "${file}" ABSOLUTE)
    set_property(GLOBAL APPEND PROPERTY WEFT_TEST_KERNEL_FILES "${file}")
  endforeach()
  weft_test_on_devices(${name} DEVICES ${arg_DEVICES} COMMAND ${name})
endfunction()
