if(NOT WEFT_OPENCL_INCLUDE_DIR)
  return()
endif()

weft_add_device_test(opencl_spaces KERNELS spaces.c DEVICES serial opencl cuda hip)
weft_add_device_test(opencl_calls KERNELS calls.c DEVICES opencl)
find_package(Threads REQUIRED)
target_link_libraries(opencl_calls PRIVATE Threads::Threads)

add_library(opencl_disguise MODULE disguise.c)
target_include_directories(opencl_disguise SYSTEM PRIVATE ${WEFT_OPENCL_INCLUDE_DIR})
target_link_libraries(opencl_disguise PRIVATE ${CMAKE_DL_LIBS})
weft_add_device_test(opencl_modest KERNELS modest.c DEVICES opencl)
set_property(TEST opencl_modest.opencl APPEND PROPERTY ENVIRONMENT
             LD_PRELOAD=$<TARGET_FILE:opencl_disguise> DISGUISE_MODEST=1 DISGUISE_NAME=modest)

add_test(NAME opencl_discovery COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/discovery.sh
                                       $<TARGET_FILE:weft-cli> $<TARGET_FILE:opencl_disguise>)
set_tests_properties(opencl_discovery PROPERTIES SKIP_RETURN_CODE 77)

add_executable(opencl_races)
weft_add_kernels(opencl_races races.c)
target_link_libraries(opencl_races PRIVATE weft_test_harness)
weft_test_on_devices(opencl_races DEVICES opencl
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/races.sh $<TARGET_FILE:opencl_races>)

find_program(WEFT_OPENCL_CLANG NAMES clang-19 clang-14 clang)
get_property(files GLOBAL PROPERTY WEFT_TEST_KERNEL_FILES)
list(FILTER files INCLUDE REGEX "/tests/(conformance|language|cuda|opencl)/")
list(REMOVE_DUPLICATES files)
add_test(NAME opencl_is_strict
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/strict.sh ${WEFT_OPENCL_CLANG} $<TARGET_FILE:weftcc>
                 ${PROJECT_SOURCE_DIR}/tests/harness ${files})
set_tests_properties(opencl_is_strict PROPERTIES SKIP_RETURN_CODE 77)
