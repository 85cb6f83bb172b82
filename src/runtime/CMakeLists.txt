find_package(Threads REQUIRED)

pkg_check_modules(WEFT_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
set(support affinity beacon cache cache_folder crew deferral error pages process reduction shield signals stack thread)
list(TRANSFORM support REPLACE ".+" "../support/\\0.c")
add_library(weft SHARED ${sources} ${support})
add_library(weft::weft ALIAS weft)
# A sanitizer calls these wrappers as it starts, before instrumented code can run. And glibc finds
# their holds by their place on the real stack.
set_source_files_properties(interpose/calls.c interpose/clocks.c interpose/handlers.c
                            interpose/holds.c interpose/interpose.c interpose/masks.c
                            interpose/rebind.c ../support/signals.c
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_target_properties(weft PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION}
                                      SOVERSION ${WEFT_SOVERSION})
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       $<INSTALL_INTERFACE:include>
                                PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(weft PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
target_compile_options(weft PRIVATE -ffp-contract=off -fno-fast-math -fno-semantic-interposition)
# Its threads and exit handlers outlive a dlclose of the plug-in that brought it in.
target_link_options(weft PRIVATE LINKER:-z,nodelete)
# The disk cache tells builds of the passes apart by it.
target_link_options(weft PRIVATE LINKER:--build-id)
target_link_libraries(weft PUBLIC m PRIVATE weft_passes Threads::Threads PkgConfig::WEFT_JANSSON
                                              ${CMAKE_DL_LIBS})

add_subdirectory(../devicelib/math ${PROJECT_BINARY_DIR}/src/devicelib/math)

# Each folder adds its own files to the library, if what they need is there.
file(GLOB backends CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/backends/*/CMakeLists.txt)
foreach(list_file ${backends})
  get_filename_component(folder ${list_file} DIRECTORY)
  get_filename_component(backend ${folder} NAME)
  add_subdirectory(${folder} ${PROJECT_BINARY_DIR}/src/backends/${backend})
endforeach()

add_subdirectory(interpose/allocator)
