# Vendors' libraries that are broken, and programs that must not touch them.
add_library(vendor_impostor MODULE impostor.c)
add_test(NAME vendors_broken
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/broken.sh $<TARGET_FILE:weft-cli>
                 $<TARGET_FILE:vendor_impostor> $<TARGET_FILE:generator>)

# These change what the machine seems to have.
foreach(disguise hider device_file)
  add_library(vendor_${disguise} MODULE ${disguise}.c)
  target_compile_options(vendor_${disguise} PRIVATE -Wno-unused-parameter -fno-sanitize=all)
  target_link_options(vendor_${disguise} PRIVATE -fno-sanitize=all)
endforeach()

add_test(NAME vendors_passed_over
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/passed_over.sh $<TARGET_FILE:weft-cli>
                 $<TARGET_FILE:vendor_device_file> $<TARGET_FILE_DIR:cuda_mock>
                 $<TARGET_FILE_DIR:hip_rocm7_amdhip64>)
