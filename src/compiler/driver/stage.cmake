_weft_embed(weft_compiler weft_gcc_prelude ${CMAKE_CURRENT_LIST_DIR}/prelude.inc)

add_executable(weftcc ${CMAKE_CURRENT_LIST_DIR}/main.c)
add_executable(weft::weftcc ALIAS weftcc)
target_link_libraries(weftcc PRIVATE weft_compiler)
set_target_properties(weftcc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(weftcc PRIVATE WEFTCC_VERSION="${PROJECT_VERSION}")
