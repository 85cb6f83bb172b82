# The modules weft and weft_mpi. Their .mod files suit only the compiler that made them, so their
# sources are installed too.
set(modules ${PROJECT_BINARY_DIR}/lib/weft/fortran)

# Arrays reach C as descriptors, whose layout is the Fortran compiler's. Its header is copied, since
# its folder holds others that do not suit every C compiler.
execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include OUTPUT_VARIABLE own
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(REAL_PATH ${CMAKE_Fortran_COMPILER} home)
get_filename_component(home ${home}/../.. ABSOLUTE)
find_file(WEFT_FORTRAN_BINDING_HEADER ISO_Fortran_binding.h NO_DEFAULT_PATH
          HINTS ${home}/include/flang ${own} ${home}/include ${home}/opt/compiler/include)
if(NOT WEFT_FORTRAN_BINDING_HEADER OR
   (CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 12))
  message(STATUS "Fortran is left out: it needs gfortran 12, or another compiler whose "
                 "ISO_Fortran_binding.h is named by WEFT_FORTRAN_BINDING_HEADER")
  return()
endif()
configure_file(${WEFT_FORTRAN_BINDING_HEADER} binding/ISO_Fortran_binding.h COPYONLY)

# Fortran has no generic code, so allocating is repeated for each type that buffers.c lists.
foreach(part typed ranked)
  file(READ weft_${part}.inc.in ${part}_template)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS weft_${part}.inc.in)
  set(${part} "")
endforeach()
foreach(type "real(c_float)" "real(c_double)" "integer(c_int8_t)" "integer(c_int16_t)"
             "integer(c_int32_t)" "integer(c_int64_t)" "logical(c_bool)" "type(weft_loc)"
             "complex(c_float_complex)" "complex(c_double_complex)")
  string(REGEX REPLACE ".*\\((.*)\\)" "\\1" name "${type}")
  set(specifics "")
  foreach(rank RANGE 7)
    string(REPEAT ", :" ${rank} shape)
    string(REGEX REPLACE "^, (.*)" "(\\1)" shape "${shape}")
    string(CONFIGURE "${ranked_template}" text @ONLY)
    string(APPEND ranked "${text}")
    string(APPEND specifics "\n    module procedure alloc_${name}_${rank}")
  endforeach()
  string(CONFIGURE "${typed_template}" text @ONLY)
  string(APPEND typed "${text}")
endforeach()
file(CONFIGURE OUTPUT weft_typed.inc CONTENT "${typed}" @ONLY)
file(CONFIGURE OUTPUT weft_ranked.inc CONTENT "${ranked}" @ONLY)
# Nothing in it is worth the seconds that optimising would take.
set_source_files_properties(weft_buffers.f90 PROPERTIES COMPILE_OPTIONS -O0)

function(_weft_add_binding target name)
  add_library(${target} SHARED ${ARGN})
  add_library(weft::${name} ALIAS ${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                             PUBLIC $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:lib/weft/fortran>)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden EXPORT_NAME ${name}
                        Fortran_MODULE_DIRECTORY ${modules} VERSION ${PROJECT_VERSION}
                        SOVERSION ${WEFT_SOVERSION})
  install(TARGETS ${target} EXPORT weft
          LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development)
  install(FILES ${ARGN} DESTINATION share/weft/fortran COMPONENT development)
endfunction()

_weft_add_binding(weft_fortran fortran weft.f90 weft_algorithms.f90 weft_buffers.f90
                  weft_device_lists.f90 weft_errors.f90 weft_interop.f90 weft_profiler.f90
                  weft_queues.f90 weft_support.f90 weft_types.f90
                  algorithms.c arrays.h buffers.c launch.c logicals.c support.c)
target_link_libraries(weft_fortran PUBLIC weft PRIVATE weft_algorithms)
# Threads may call it, so no local variable may be static, nor a second entry be taken for recursion.
target_compile_options(weft_fortran PRIVATE $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-frecursive>)

if(TARGET weft_mpi)
  find_package(MPI QUIET COMPONENTS C Fortran)
  if(MPI_Fortran_FOUND AND MPI_Fortran_HAVE_F08_MODULE)
    file(READ weft_mpi_comm.inc.in comm_template)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS weft_mpi_comm.inc.in)
    set(comm "type(MPI_Comm)")
    set(suffix "")
    string(CONFIGURE "${comm_template}" for_type @ONLY)
    set(comm "integer(c_int)")
    set(suffix _integer)
    string(CONFIGURE "${comm_template}" for_integer @ONLY)
    file(CONFIGURE OUTPUT weft_mpi_comm.inc CONTENT "${for_type}${for_integer}" @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft_mpi_comm.inc DESTINATION share/weft/fortran
            COMPONENT development)

    _weft_add_binding(weft_mpi_fortran mpi_fortran weft_mpi.f90 halos.c ranks.c ranks.h)
    target_link_libraries(weft_mpi_fortran PUBLIC weft_fortran weft_mpi MPI::MPI_Fortran)
  else()
    message(STATUS "This MPI has no mpi_f08 for this compiler, so the module weft_mpi is left out")
  endif()
endif()

install(DIRECTORY ${modules}/ DESTINATION lib/weft/fortran COMPONENT development)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft_typed.inc ${CMAKE_CURRENT_BINARY_DIR}/weft_ranked.inc
        DESTINATION share/weft/fortran COMPONENT development)
set(description ${PROJECT_BINARY_DIR}/lib/pkgconfig/weft-fortran.pc)
configure_file(${PROJECT_SOURCE_DIR}/cmake/weft-fortran.pc.in ${description} @ONLY)
install(FILES ${description} DESTINATION lib/pkgconfig COMPONENT development)
