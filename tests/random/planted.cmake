# With -DWEFT_PLANTED_FAULTS=ON, each fault below is built into a weftcc and a libweft of its own, and
# its test passes when the random kernels catch it: ctest -L planted. The changed file takes the place
# of the original in the library of passes.
find_package(Threads REQUIRED)
function(plant name device file right wrong)
  file(READ ${PROJECT_SOURCE_DIR}/src/${file} text)
  string(REPLACE "${right}" "${wrong}" changed "${text}")
  if(changed STREQUAL text)
    message(FATAL_ERROR "src/${file} no longer has `${right}`; plant another fault")
  endif()
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.new "${changed}")
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/${name}.new ${name}.c COPYONLY)
  add_executable(weftcc-${name} ${name}.c ${PROJECT_SOURCE_DIR}/src/driver/main.c)
  target_link_libraries(weftcc-${name} PRIVATE weft_compiler)
  target_compile_definitions(weftcc-${name} PRIVATE WEFTCC_VERSION="planted")
  add_library(weft-${name} SHARED ${name}.c $<TARGET_OBJECTS:weft>)
  target_link_libraries(weft-${name} PRIVATE $<TARGET_PROPERTY:weft,LINK_LIBRARIES>)
  target_link_options(weft-${name} PRIVATE $<TARGET_PROPERTY:weft,LINK_OPTIONS>)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}-lib)
  get_target_property(soname weft SOVERSION)
  set_target_properties(weft-${name} PROPERTIES OUTPUT_NAME weft SOVERSION ${soname}
                                                LIBRARY_OUTPUT_DIRECTORY ${folder})
  set_target_properties(weftcc-${name} weft-${name} PROPERTIES C_EXTENSIONS ON COMPILE_OPTIONS -w)
  add_test(NAME planted_${name}
           COMMAND ${random_kernels} --weftcc $<TARGET_FILE:weftcc-${name}> --work ${name} --count 1000
                   --jobs 2 --no-shrink --first-failure --devices ${device})
  set_tests_properties(planted_${name} PROPERTIES LABELS planted SKIP_RETURN_CODE 77
                       ENVIRONMENT LD_LIBRARY_PATH=${folder}
                       PASS_REGULAR_EXPRESSION "${device}: status")
endfunction()

plant(parentheses baseline codegen/c/expr.c ": own + 1" ": own")
plant(scratch serial passes/host/scratch.c "(var->length ? var->type->element : var->type)->bytes" "8")
plant(masks serial passes/vectorise/branches.c "vec_both(v, v->mask, side ?" "vec_both(v, NULL, side ?")
plant(strides serial passes/vectorise/shapes.c "vec_binary(v, op, stride_of(v, a), stride_of(v, b))"
      "vec_binary(v, OP_ADD, stride_of(v, a), stride_of(v, b))")
plant(writes opencl passes/mark_arrays.c "r->uses & USE_WRITE" "r->uses & USE_WRITE && !array->is_read")
plant(nans serial passes/find_reductions.c "f->nan_styles & (NAN_DROPPED | NAN_COMPARED)" "false")
plant(bounds opencl passes/gpu/distribute_items.c "!is_integer_constant(lo, 0)" "false")
plant(division opencl codegen/opencl/dialect.c "weft_divide_f32(%s, %s)" "(%s * (1 / (%s)))")
plant(barriers cuda passes/gpu/distribute_items.c "\"weft_barrier\"" "\"__threadfence_block\"")
plant(copies cuda codegen/gpu/cuda.c "(%s, %s);\", arguments[2]->integer," "(%s, %s);\", arguments[2]->integer / 2,")
