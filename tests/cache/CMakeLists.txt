set(support ${PROJECT_SOURCE_DIR}/src/support)
add_executable(cache_entries entries.c ${support}/cache.c ${support}/cache_folder.c)
target_include_directories(cache_entries PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                 ${PROJECT_SOURCE_DIR}/include)
target_compile_options(cache_entries PRIVATE -Wno-unused-parameter)
target_link_options(cache_entries PRIVATE LINKER:--wrap=write)
target_link_libraries(cache_entries PRIVATE PkgConfig::cmocka)
add_test(NAME cache_entries COMMAND cache_entries)

# programs.sh makes its own builds of this. This one shows that it compiles cleanly.
add_executable(cache_program)
weft_add_kernels(cache_program program.c)

if(WEFT_OPENCL_INCLUDE_DIR)
  weft_test_on_devices(cache_programs DEVICES opencl cuda hip COMMAND
    ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh $<TARGET_FILE:weftcc> $<TARGET_FILE:weft-cli>
    $<TARGET_FILE:opencl_disguise>)
endif()
