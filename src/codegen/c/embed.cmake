set(folder ${PROJECT_SOURCE_DIR}/src/devicelib/math)
_weft_embed(weft_passes math_constants_f32 ${folder}/constants_f32.h)
_weft_embed(weft_passes math_constants_f64 ${folder}/constants_f64.h)
# In the order of library.h.
set(parts lanes_scalar pairs constants_series fast_exp fast_log fast_trig fast_special fast wide
          accurate rounded)
list(TRANSFORM parts REPLACE ".+" "${folder}/\\0.h")
_weft_embed(weft_passes math_source ${PROJECT_SOURCE_DIR}/include/weft/detail/math_list.h ${parts})
