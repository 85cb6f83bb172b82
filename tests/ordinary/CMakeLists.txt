# Kernels on memory that is in no buffer.
if(NOT TARGET weft_test_harness OR WEFT_SANITIZE)
  return()
endif()

set(devices serial openmp check opencl cuda hip)
weft_add_device_test(ordinary_pointers KERNELS ordinary_pointers.c DEVICES ${devices})
target_link_libraries(ordinary_pointers PRIVATE weft_loops)
target_link_options(ordinary_pointers PRIVATE LINKER:--no-as-needed)
foreach(device ${devices})
  set_property(TEST ordinary_pointers.${device} APPEND PROPERTY ENVIRONMENT WEFT_MEMORY_LIMIT=1M)
endforeach()
