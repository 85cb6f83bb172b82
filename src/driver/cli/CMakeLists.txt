set(text_support ../../support/arena.c ../../support/files.c ../../support/words.c)
add_executable(weft-cli main.c devices.c cache.c stand_ins.c wrap.c ../../support/cache_folder.c
                        ${text_support})
set_target_properties(weft-cli PROPERTIES OUTPUT_NAME weft)
target_include_directories(weft-cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft-cli PRIVATE weft PkgConfig::WEFT_JANSSON)

add_executable(weft-stand-in ../stand_in/main.c ${text_support})
set_target_properties(weft-stand-in PROPERTIES OUTPUT_NAME stand-in
                      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/libexec/weft>)
target_include_directories(weft-stand-in PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(weft-cli weft-stand-in)

# All that `weft wrap` needs.
add_custom_target(weft-wrap)
add_dependencies(weft-wrap weft-cli weftcc weft_loops)
