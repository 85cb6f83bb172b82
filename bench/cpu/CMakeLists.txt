set(WEFT_BENCH_MARCH native CACHE STRING "The -march of the CPU benchmark's baselines")

find_package(OpenMP REQUIRED COMPONENTS C)
set(rows maths.c ordinary.c ports.c same_source.c scan.c sparse.c stencil.c stream.c tiled.c
         ../ports/lbm_openmp.c ../ports/lj_openmp.c ../ports/multigrid_openmp.c)
add_library(weft_bench_fast_math OBJECT ${rows})
target_compile_options(weft_bench_fast_math PRIVATE -ffast-math)
target_compile_definitions(weft_bench_fast_math PRIVATE BENCH_FAST_MATH)
foreach(port lbm_step_openmp lj_list_openmp lj_forces_openmp multigrid_cycle_openmp)
  target_compile_definitions(weft_bench_fast_math PRIVATE ${port}=${port}_fast_math)
endforeach()

# It is linked without -ffast-math, which would flush denormals for Weft too.
add_executable(weft-bench-cpu main.c ${rows} $<TARGET_OBJECTS:weft_bench_fast_math>)
foreach(target weft-bench-cpu weft_bench_fast_math)
  # GNU C, as under plain `gcc -O3`, lets the baselines contract into FMA.
  set_target_properties(${target} PROPERTIES C_EXTENSIONS ON)
  target_compile_options(${target} PRIVATE -O3 -march=${WEFT_BENCH_MARCH})
  target_link_libraries(${target} PRIVATE weft_algorithms weft_bench_kernels OpenMP::OpenMP_C)
endforeach()

# The sort's baseline is libstdc++'s, and must share the C compiler's OpenMP.
_weft_check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_sources(weft-bench-cpu PRIVATE sort.c gnu_sort.cpp)
  target_compile_definitions(weft-bench-cpu PRIVATE BENCH_HAS_GNU_SORT)
  set_source_files_properties(gnu_sort.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
endif()

add_test(NAME bench_cpu_agrees_with_its_baselines COMMAND weft-bench-cpu --small --samples 1)
set_tests_properties(bench_cpu_agrees_with_its_baselines PROPERTIES
                     ENVIRONMENT OMP_WAIT_POLICY=passive)
