add_executable(analysis_expectations expectations.c)
target_link_libraries(analysis_expectations PRIVATE weft_compiler PkgConfig::cmocka)
target_compile_definitions(analysis_expectations PRIVATE
                           CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases"
                           INCLUDES="${PROJECT_SOURCE_DIR}/include")
add_test(NAME analysis_expectations COMMAND analysis_expectations)

weft_add_device_test(analysis_footprints KERNELS footprints.c DEVICES serial)
weft_add_device_test(analysis_dependences KERNELS dependences.c DEVICES serial)
weft_add_device_test(analysis_races KERNELS races.c DEVICES serial openmp opencl cuda hip)
weft_add_device_test(analysis_groups KERNELS groups.c DEVICES serial openmp opencl cuda hip)
weft_add_device_test(analysis_reductions KERNELS reductions.c DEVICES serial openmp opencl cuda hip)

add_executable(analysis_conflicts conflicts.c)
target_link_libraries(analysis_conflicts PRIVATE weft_passes PkgConfig::cmocka)
add_test(NAME analysis_conflicts COMMAND analysis_conflicts)
