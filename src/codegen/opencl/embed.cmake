_weft_embed(weft_passes opencl_prelude ${CMAKE_CURRENT_LIST_DIR}/support/prelude.cl)
_weft_embed(weft_passes opencl_library ${CMAKE_CURRENT_LIST_DIR}/support/library.cl)
