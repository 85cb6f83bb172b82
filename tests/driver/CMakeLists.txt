# Each script uses weftcc as a user would, in a scratch folder; see harness.sh.
foreach(subject compile meaning commands header failures helpers marks)
  add_test(NAME driver.${subject} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${subject}.sh)
  set_tests_properties(driver.${subject} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CMAKE=${CMAKE_COMMAND}")
endforeach()
