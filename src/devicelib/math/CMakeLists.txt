# libweft's maths functions: the same source for each type, and for each number of lanes.
function(_weft_add_math source width lanes)
  set(target weft_math_${source}_f${width}x${lanes})
  add_library(${target} OBJECT ${source}.c)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE WEFT_MATH_WIDTH=${width} LANES=${lanes})
  # Sanitizers and debug information make these files slow to compile. tests/math has them.
  target_compile_options(${target} PRIVATE -O2 -g0 -fno-sanitize=all -fno-fast-math -fno-math-errno
                                           -ffp-contract=off -fno-tree-slp-vectorize ${ARGN})
  target_sources(weft PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

_weft_add_math(host 32 1)
_weft_add_math(host 64 1)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  _weft_add_math(lanes 32 1 -mfma)
  _weft_add_math(lanes 64 1 -mfma)
  _weft_add_math(lanes 32 4 -march=x86-64-v3)
  _weft_add_math(lanes 32 8 -march=x86-64-v3)
  _weft_add_math(lanes 64 4 -march=x86-64-v3)
  _weft_add_math(lanes 32 16 -march=x86-64-v4)
  _weft_add_math(lanes 64 8 -march=x86-64-v4)
endif()
