find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI, so <weft/mpi.h> is left out")
  return()
endif()

add_library(weft_mpi SHARED agree.c exchange.c halo.c mesh.c packing.c plan.c queue.c reduce.c)
add_library(weft::mpi ALIAS weft_mpi)
weft_add_kernels(weft_mpi blocks.c)
target_link_libraries(weft_mpi PUBLIC MPI::MPI_C PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(weft_mpi PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION}
                                          SOVERSION ${WEFT_SOVERSION} EXPORT_NAME mpi)
