# Each script gets Weft in one of a user's ways, and builds programs outside the checkout.
foreach(way prefix cmake debian subproject)
  add_test(NAME install.${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${way}.sh)
  set_tests_properties(install.${way} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
                       "WEFT_BUILD=${PROJECT_BINARY_DIR};WEFT_CMAKE=${CMAKE_COMMAND}")
endforeach()
