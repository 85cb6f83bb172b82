add_executable(weft-cli main.c devices.c cache.c ../../support/cache_folder.c)
set_target_properties(weft-cli PROPERTIES OUTPUT_NAME weft)
target_include_directories(weft-cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft-cli PRIVATE weft PkgConfig::WEFT_JANSSON)
