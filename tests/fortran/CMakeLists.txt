if(NOT TARGET weft_fortran)
  add_test(NAME fortran COMMAND sh -c "echo 'no Fortran compiler was found'; exit 77")
  set_tests_properties(fortran PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
add_compile_options(-O0 "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-g;-fcheck=all;-Wno-compare-reals>")

add_library(fortran_checks STATIC checks.f90)
weft_add_kernels(fortran_checks kernels.c)

add_executable(fortran_interface interface.f90 algorithms.f90 launches.f90 logicals.f90 runtime.f90)
target_link_libraries(fortran_interface PRIVATE fortran_checks)
weft_test_on_devices(fortran_interface DEVICES serial openmp opencl cuda hip
                     COMMAND skip_without_device $<TARGET_FILE:fortran_interface>)

weft_test_on_devices(example_timestep_fortran DEVICES openmp cuda COMMAND skip_without_device
                     sh ${PROJECT_SOURCE_DIR}/tests/examples/answers.sh timestep_fortran
                     $<TARGET_FILE:timestep_fortran>)

if(TARGET weft_mpi_fortran)
  include(../mpi/ranks.cmake)
  add_executable(fortran_ranks ranks.f90)
  target_link_libraries(fortran_ranks PRIVATE fortran_checks weft_mpi_fortran)
  foreach(ranks 1 3)
    weft_add_mpi_test(fortran_ranks.${ranks} RANKS ${ranks} DEVICE serial
                      COMMAND $<TARGET_FILE:fortran_ranks>)
  endforeach()
  weft_add_mpi_test(fortran_ranks.failure RANKS 2 DEVICE serial
                    COMMAND $<TARGET_FILE:fortran_ranks> fail)
  set_tests_properties(fortran_ranks.failure PROPERTIES
                       PASS_REGULAR_EXPRESSION "weft: [^\n]*the deck is missing"
                       FAIL_REGULAR_EXPRESSION "is missing.*is missing;went on")

  add_executable(fortran_integer_ranks integer_ranks.f90)
  target_link_libraries(fortran_integer_ranks PRIVATE fortran_checks weft_mpi_fortran)
  weft_add_mpi_test(fortran_integer_ranks RANKS 3 DEVICE serial
                    COMMAND $<TARGET_FILE:fortran_integer_ranks>)
else()
  add_test(NAME fortran_ranks COMMAND sh -c "echo 'no MPI with mpi_f08 was found'; exit 77")
  set_tests_properties(fortran_ranks PROPERTIES SKIP_RETURN_CODE 77)
endif()

if(TARGET weft_plugin)
  include(../loops/programs.cmake)
  weft_add_loop_tests(fortran.loops)
  add_test(NAME fortran.loops.random COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/random_loops.py 4 1)
  set_tests_properties(fortran.loops.random PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
endif()

# These use weftcc and an installed Weft as a user would; see ../driver/harness.sh.
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  foreach(subject module packaging)
    add_test(NAME fortran.${subject} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.sh)
    set_tests_properties(fortran.${subject} PROPERTIES TIMEOUT 600 ENVIRONMENT
        "WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CMAKE=${CMAKE_COMMAND};FC=${CMAKE_Fortran_COMPILER}")
  endforeach()
endif()
