find_package(Python3 3.10 COMPONENTS Interpreter)
file(GLOB cases CONFIGURE_DEPENDS passes/*.wir)
if(Python3_FOUND)
  add_test(NAME ir.passes COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/passes.py
                                  $<TARGET_FILE:weftcc> ${cases})
else()
  add_test(NAME ir.passes COMMAND sh -c "echo 'no Python was found'; exit 77")
endif()
set_tests_properties(ir.passes PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME ir.text COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/text.sh)
set_tests_properties(ir.text PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
