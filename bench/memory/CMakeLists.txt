add_executable(bench-memory host.c)
target_link_libraries(bench-memory PRIVATE weft_loops weft_bench_frame ${CMAKE_DL_LIBS})
target_compile_options(bench-memory PRIVATE -O2)
weft_add_kernels(bench-memory main.c)
