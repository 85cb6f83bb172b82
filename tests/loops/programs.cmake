# weft_add_loop_tests(PREFIX) makes a test of each file or folder in programs/; see compare.py.
include_guard(GLOBAL)

function(weft_add_loop_tests prefix)
  file(GLOB programs CONFIGURE_DEPENDS programs/*)
  foreach(program IN LISTS programs)
    get_filename_component(name ${program} NAME_WE)
    add_test(NAME ${prefix}.${name}
             COMMAND python3 ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compare.py ${program})
    set_tests_properties(${prefix}.${name} PROPERTIES TIMEOUT 600
                         ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endfunction()
