if(NOT TARGET weft_mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'no MPI was found'; exit 77")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
include(ranks.cmake)

add_executable(mpi_library halos.c main.c reductions.c refusals.c)
weft_add_kernels(mpi_library kernels.c)
target_link_libraries(mpi_library PRIVATE weft_mpi m)
foreach(ranks 1 2 3 5 7 8)
  weft_add_mpi_test(mpi_library.${ranks} RANKS ${ranks} DEVICE serial COMMAND $<TARGET_FILE:mpi_library>)
endforeach()
foreach(device opencl cuda hip)
  weft_add_mpi_test(mpi_library.2.${device} RANKS 2 DEVICE ${device} COMMAND $<TARGET_FILE:mpi_library>)
endforeach()

add_executable(mpi_device_memory device_memory.c)
target_include_directories(mpi_device_memory PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mpi_device_memory PRIVATE weft_mpi cuda_mock cuda_nvrtc_13_0)
target_link_options(mpi_device_memory PRIVATE LINKER:--disable-new-dtags,--no-as-needed)
set_target_properties(mpi_device_memory PROPERTIES ENABLE_EXPORTS ON)
weft_add_mpi_test(mpi_device_memory RANKS 2 DEVICE serial COMMAND $<TARGET_FILE:mpi_device_memory>)
# What the mock NVRTC makes must not reach a cache that the real one fills.
set_property(TEST mpi_device_memory APPEND PROPERTY ENVIRONMENT
             WEFT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/mock-cache)

# The example's total is an exact sum, so any number of ranks prints what a plain loop does.
foreach(ranks 1 6)
  weft_add_mpi_test(example_heat_mpi.${ranks} RANKS ${ranks} DEVICE serial COMMAND $<TARGET_FILE:heat_mpi>)
  set_tests_properties(example_heat_mpi.${ranks} PROPERTIES PASS_REGULAR_EXPRESSION "holds 195144.21390857967 after")
endforeach()
