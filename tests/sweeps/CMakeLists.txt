# sweeps.SUBJECT: see sweeps.py. On a GPU, `bits` runs there too.
function(sweeps_test name)
  add_test(NAME sweeps.${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/sweeps.py ${ARGN})
  set_tests_properties(sweeps.${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
endfunction()

foreach(device opencl cuda hip)
  sweeps_test(bits.${device} bits ${device})
  set_tests_properties(sweeps.bits.${device} PROPERTIES LABELS ${device})
endforeach()
sweeps_test(races races)
sweeps_test(plans plans $<TARGET_FILE_DIR:cuda_mock>)
