# Each example is a folder whose kernels are in NAME.c. It builds as bin/NAME. dam_break and spots
# are plain OpenMP, and have Makefiles for `weft wrap make`.
foreach(name cg generator heat matmul monte_carlo timestep transpose)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${name}.c)
  add_executable(${name} ${sources})
  weft_add_kernels(${name} ${name}/${name}.c)
endforeach()
add_subdirectory(cublas)
if(TARGET weft_mpi)
  add_subdirectory(heat_mpi)
endif()

if(TARGET weft_fortran)
  add_executable(timestep_fortran timestep_fortran/main.f90)
  weft_add_kernels(timestep_fortran timestep/timestep.c)
  target_compile_options(timestep_fortran PRIVATE $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffp-contract=off>)
endif()
