include(programs.cmake)
weft_add_loop_tests(loops)

foreach(subject wrap builds host_code fortran placement)
  add_test(NAME loops.${subject} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.sh)
  set_tests_properties(loops.${subject} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT
                       "WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CMAKE=${CMAKE_COMMAND}")
endforeach()
