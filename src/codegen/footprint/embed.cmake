_weft_embed(weft_passes footprint_support ${CMAKE_CURRENT_LIST_DIR}/support.h)
