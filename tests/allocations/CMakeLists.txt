if(NOT TARGET weft_test_harness)
  return()
endif()

add_library(allocations_library MODULE library.c)
set_target_properties(allocations_library PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)

# A sanitizer's allocator and libc's behave differently.
if(NOT WEFT_SANITIZE)
  add_executable(allocations_records records.c)
  target_include_directories(allocations_records PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(allocations_records PRIVATE LIBRARY="$<TARGET_FILE:allocations_library>")
  target_link_libraries(allocations_records PRIVATE weft_loops weft_test_harness ${CMAKE_DL_LIBS})
  add_dependencies(allocations_records allocations_library)
  weft_test_on_devices(allocations_records DEVICES serial COMMAND allocations_records)
endif()
