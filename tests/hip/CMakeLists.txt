# What can be tested of the hip back end without an AMD GPU. With one, every suite runs on it too.
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(all ${CMAKE_CURRENT_BINARY_DIR})
set(source ${PROJECT_SOURCE_DIR}/src)

add_library(hip_to_cuda OBJECT ${source}/backends/cuda/api.c ${source}/backends/cuda/nvidia_api.c
                               ${source}/support/error.c)
_weft_embed(hip_to_cuda forward_shim shim.h)
target_include_directories(hip_to_cuda PUBLIC ${source} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(hip_to_cuda PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(hip_to_cuda PUBLIC ${CMAKE_DL_LIBS} pthread)
set_target_properties(hip_to_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# forwarder(FOLDER LIBRARY MAJOR source...) builds FOLDER/lib/libLIBRARY.so.MAJOR.
function(forwarder folder library major)
  set(target hip_${folder}_${library})
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE hip_to_cuda)
  target_compile_definitions(${target} PRIVATE FORWARD_MAJOR=${major}
    FORWARD_PROPERTIES=hipGetDeviceProperties$<$<NOT:$<EQUAL:${major},5>>:R0600>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${major}
                        C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY $<1:${all}/${folder}/lib>)
  add_dependencies(hip_forwarders ${target})
endfunction()

add_custom_target(hip_forwarders)
forwarder(rocm5 amdhip64 5 forward.c forward_compiler.c)
forwarder(rocm6 amdhip64 6 forward.c)
forwarder(rocm6 hiprtc 6 forward_compiler.c)
forwarder(rocm7 amdhip64 7 forward.c)
forwarder(rocm7 hiprtc 7 forward_compiler.c)
forwarder(lacking amdhip64 6 forward.c)
target_compile_definitions(hip_lacking_amdhip64 PRIVATE hipGraphExecDestroy=absent)

add_test(NAME hip_headers COMMAND sh ${here}/headers.sh ${PROJECT_SOURCE_DIR})
add_test(NAME hip_discovery COMMAND sh ${here}/discovery.sh $<TARGET_FILE:weft-cli>
                                    $<TARGET_FILE_DIR:cuda_mock> ${all} $<TARGET_FILE:vendor_hider>)

find_program(WEFT_LLVM_OBJDUMP NAMES llvm-objdump-19 llvm-objdump-20 llvm-objdump-21 llvm-objdump-18
                                     llvm-objdump-17 llvm-objdump PATHS /opt/rocm/llvm/bin)
add_test(NAME hip_instructions COMMAND sh ${here}/instructions.sh $<TARGET_FILE:gpu_compile>
                                       $<TARGET_FILE:weftcc> ${WEFT_LLVM_OBJDUMP})

add_executable(hip_variants variants.c)
target_link_libraries(hip_variants PRIVATE mock_gpu_kernels ${CMAKE_DL_LIBS})
foreach(case 7.wave64 6.wave32 5.wave64)
  string(SUBSTRING ${case} 0 1 major)
  add_test(NAME hip_variants.rocm${case} COMMAND sh ${here}/variants.sh $<TARGET_FILE:hip_variants>
           $<TARGET_FILE:weft-cli> $<TARGET_FILE_DIR:cuda_mock> ${all} ${major})
  list(APPEND tests hip_variants.rocm${case})
endforeach()
set_tests_properties(hip_variants.rocm6.wave32 PROPERTIES ENVIRONMENT FORWARD_WAVE=32)

weft_test_compiles(hip gfx90a)
set_tests_properties(hip_headers hip_instructions ${tests} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
