file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(weft_loops SHARED ${sources})
add_library(weft::loops ALIAS weft_loops)
set_target_properties(weft_loops PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION}
                                            SOVERSION ${WEFT_SOVERSION} EXPORT_NAME loops)
target_include_directories(weft_loops PRIVATE ${PROJECT_SOURCE_DIR}/src)
# A sanitizer's runtime calls these wrappers as it starts, and from within its allocator.
target_compile_options(weft_loops PRIVATE -fno-sanitize=all)
# The loader's lazy binding is not for malloc or a signal handler, and blocks outlive a dlclose.
target_link_options(weft_loops PRIVATE LINKER:-z,now LINKER:-z,nodelete)
target_link_libraries(weft_loops PUBLIC weft PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
