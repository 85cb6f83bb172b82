set(support ${CMAKE_CURRENT_LIST_DIR}/support)
foreach(part numbers block cells rounding partials lanes sums)
  _weft_embed(weft_passes gpu_${part} ${support}/${part}.h)
endforeach()
_weft_embed(weft_passes cuda_prelude ${support}/cuda_prelude.h ${support}/cuda_nvidia.h
            ${support}/cuda_amd.h)
_weft_embed(weft_passes cuda_library ${support}/cuda_library.h)
