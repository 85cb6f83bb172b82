if(NOT TARGET runtime_test_support OR NOT WEFT_OPENCL_INCLUDE_DIR)
  return()
endif()
find_library(WEFT_OPENCL_LIBRARY OpenCL)
if(NOT WEFT_OPENCL_LIBRARY)
  return()
endif()

add_library(interop_libraries STATIC library.c cuda_library.c opencl_library.c)
target_include_directories(interop_libraries PUBLIC . ../runtime)
target_include_directories(interop_libraries SYSTEM PUBLIC ${WEFT_OPENCL_INCLUDE_DIR})
target_link_libraries(interop_libraries PUBLIC runtime_test_support ${WEFT_OPENCL_LIBRARY}
                                               ${CMAKE_DL_LIBS})
foreach(name sharing contexts streams)
  add_executable(interop_${name} ${name}.c)
  target_link_libraries(interop_${name} PRIVATE interop_libraries)
endforeach()

weft_test_on_devices(interop_sharing DEVICES opencl cuda hip COMMAND interop_sharing)
weft_test_on_devices(interop_contexts DEVICES opencl COMMAND interop_contexts)
set_property(TEST interop_contexts.opencl APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")
weft_test_on_devices(interop_streams DEVICES cuda hip COMMAND interop_streams)

# On two GPUs of the mock CUDA driver, and through the libraries that forward HIP's calls to it.
foreach(name sharing streams)
  foreach(way mock rocm5 rocm7)
    set(device cuda:0)
    set(folders $<TARGET_FILE_DIR:cuda_mock>)
    if(NOT way STREQUAL mock)
      set(device hip:0)
      set(folders $<TARGET_FILE_DIR:hip_${way}_amdhip64>:${folders})
    endif()
    add_test(NAME interop_${name}.${way} COMMAND interop_${name})
    set_tests_properties(interop_${name}.${way} PROPERTIES LABELS mock SKIP_RETURN_CODE 77
      ENVIRONMENT "WEFT_DEVICE=${device};MOCK_CUDA_DEVICES=2"
      ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${folders})
  endforeach()
endforeach()
