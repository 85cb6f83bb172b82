foreach(subject accesses atomics complex contraction debugging dimensions divergence exact_maths
                exact_sums flags group_edges group_reductions groups integers lengths locals parameters
                pointers product_order ranges reducers reductions refusals sum_order transcendentals truths
                tuned_access user_reducers)
  weft_add_device_test(conformance_${subject} KERNELS ${subject}.c)
  weft_test_on_devices(conformance_${subject} DEVICES tbb COMMAND conformance_${subject})
  # Six billion items take too long one by one.
  weft_test_on_devices(conformance_${subject} DEVICES check
                       COMMAND conformance_${subject} * ranges_beyond_32_bits*)
  list(APPEND programs conformance_${subject})
endforeach()
weft_add_device_test(conformance_vendor_maths)
weft_add_kernels(conformance_vendor_maths FAST_MATH vendor_maths.c)
list(APPEND programs conformance_vendor_maths)
# A processor with AVX-512 would otherwise try only one of the two ways to gather.
foreach(subject accesses divergence)
  foreach(gather 0 1)
    set(name conformance_${subject}.gather${gather})
    weft_test_on_devices(${name} DEVICES openmp COMMAND conformance_${subject})
    set_property(TEST ${name}.openmp APPEND PROPERTY ENVIRONMENT WEFT_CPU_GATHER=${gather})
  endforeach()
endforeach()
add_custom_target(conformance DEPENDS ${programs})

target_compile_options(conformance_complex PRIVATE -Wno-psabi)
target_compile_options(conformance_contraction PRIVATE -O2 -ffp-contract=fast)
target_compile_options(conformance_flags PRIVATE -fwrapv)
# Their item loops run in order on purpose, which weftcc warns of.
target_compile_options(conformance_product_order PRIVATE -w)
target_compile_options(conformance_group_reductions PRIVATE -w)
target_link_libraries(conformance_sum_order PRIVATE weft_algorithms)
find_package(Threads REQUIRED)
target_link_libraries(conformance_groups PRIVATE Threads::Threads)
target_link_libraries(conformance_locals PRIVATE Threads::Threads)

weft_test_on_devices(conformance_sums_ignore_threads_and_instruction_sets DEVICES serial openmp
                     COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/same_bits.sh
                             $<TARGET_FILE:conformance_sum_order>)
