# find_package(weft) gives weft::weft, weft::algorithms, weft::loops, weft::weftcc, weft_add_kernels
# and weft_use_loops. If Weft was built with them, it also gives weft::mpi, weft::fortran and
# weft::mpi_fortran.
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(weft_FOUND FALSE)
  set(weft_NOT_FOUND_MESSAGE "Weft needs CMake 3.22 or later")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/kernels.cmake")

# Each library is a component. Those for MPI bring MPI's own targets.
include(CMakeFindDependencyMacro)
foreach(_weft_component IN LISTS weft_FIND_COMPONENTS)
  set(weft_${_weft_component}_FOUND FALSE)
  if(TARGET weft::${_weft_component})
    set(weft_${_weft_component}_FOUND TRUE)
    if(_weft_component STREQUAL "mpi")
      find_dependency(MPI COMPONENTS C)
    elseif(_weft_component STREQUAL "mpi_fortran")
      find_dependency(MPI COMPONENTS C Fortran)
    endif()
  elseif(weft_FIND_REQUIRED_${_weft_component})
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "This Weft has no component ${_weft_component}")
  endif()
endforeach()
