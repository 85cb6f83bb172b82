# fusion_chains(DEVICE CHAINS). A device that compiles each fused run gets few.
function(fusion_chains device count)
  add_test(NAME fusion.chains.${device}
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/chains.py --devices ${device} --chains ${count})
  set_tests_properties(fusion.chains.${device} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       LABELS ${device} ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
endfunction()

fusion_chains(openmp 400)
fusion_chains(opencl 4)
fusion_chains(cuda 40)

add_test(NAME fusion.scenes COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scenes.py)
set_tests_properties(fusion.scenes PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})

# The runtime's mock GPU has memory of its own, and compiles nothing.
if(TARGET weft_mock)
  add_test(NAME fusion.chains.mock
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/chains.py --devices cuda --chains 200)
  set_tests_properties(fusion.chains.mock PROPERTIES TIMEOUT 600 LABELS mock ENVIRONMENT
    "WEFT_BUILD=${PROJECT_BINARY_DIR};LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/runtime/mock")
endif()
