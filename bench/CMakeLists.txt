add_library(weft_bench_frame STATIC frame/bench.c)
target_include_directories(weft_bench_frame PUBLIC frame)
target_link_libraries(weft_bench_frame PUBLIC m)

# Weft's side of every benchmark, built as by plain `weftcc -O2`.
set(examples ${PROJECT_SOURCE_DIR}/examples)
add_library(weft_bench_kernels STATIC ports/start.c)
weft_add_kernels(weft_bench_kernels
  kernels/black_scholes.c kernels/flux.c kernels/maths.c kernels/ordinary.c kernels/sparse.c
  kernels/stencil.c kernels/stream.c ports/lbm.c ports/lj.c ports/multigrid.c
  ${examples}/cg/cg.c ${examples}/matmul/matmul.c ${examples}/timestep/timestep.c
  ${examples}/transpose/transpose.c)
target_compile_options(weft_bench_kernels PRIVATE -O2)
target_include_directories(weft_bench_kernels PUBLIC kernels ports ${examples})
target_link_libraries(weft_bench_kernels PUBLIC weft weft_algorithms weft_bench_frame)

foreach(part fortran cpu gpu memory opencl target)
  add_subdirectory(${part})
endforeach()
if(TARGET weft_mpi)
  add_subdirectory(mpi)
endif()
