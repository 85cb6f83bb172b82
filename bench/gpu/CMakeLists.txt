# bench-gpu needs nvcc for its baselines. It is run as a command, since enabling CMake's CUDA
# language would add seconds to every configuration.
find_program(WEFT_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(WEFT_NVCC)
  get_filename_component(toolkit ${WEFT_NVCC} DIRECTORY)
  find_library(WEFT_CUDART cudart_static HINTS ${toolkit}/.. PATH_SUFFIXES lib64 lib)
  find_library(WEFT_CXX_RUNTIME libstdc++.so.6)
endif()
if(NOT WEFT_NVCC OR NOT WEFT_CUDART OR NOT WEFT_CXX_RUNTIME OR NOT TARGET weft_algorithms)
  return()
endif()
set(WEFT_BENCH_CUDA_ARCH sm_90 CACHE STRING "What bench-gpu's baselines are compiled for")

add_library(weft_bench_gpu_inputs STATIC)
weft_add_kernels(weft_bench_gpu_inputs inputs.c)
target_link_libraries(weft_bench_gpu_inputs PUBLIC weft_bench_kernels weft_algorithms)

function(weft_gpu_benchmark name)
  add_executable(${name} EXCLUDE_FROM_ALL)
  set(folders $<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>)
  foreach(part IN LISTS ARGN)
    add_custom_command(OUTPUT ${part}.o
      COMMAND ${WEFT_NVCC} -O3 -std=c++17 -arch=${WEFT_BENCH_CUDA_ARCH} --fmad=false
              "-I$<JOIN:${folders},;-I>" -MD -MF ${part}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${part}.cu
              -o ${CMAKE_CURRENT_BINARY_DIR}/${part}.o
      DEPENDS ${part}.cu
      DEPFILE ${part}.d
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${part}.o)
  endforeach()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${name} PRIVATE weft_bench_gpu_inputs ${WEFT_CUDART} ${WEFT_CXX_RUNTIME}
                                        ${CMAKE_DL_LIBS} pthread rt)
endfunction()

weft_gpu_benchmark(bench-gpu main stream library stencil tiles timestep cg lbm lj multigrid maths)
weft_gpu_benchmark(bench-gpu-sweep sweep)
target_link_libraries(bench-gpu-sweep PRIVATE weft_loops)
