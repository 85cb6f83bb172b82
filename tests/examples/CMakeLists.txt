set(check skip_without_device sh ${CMAKE_CURRENT_SOURCE_DIR}/answers.sh)
foreach(name cg generator heat matmul monte_carlo timestep transpose)
  weft_test_on_devices(example_${name} DEVICES serial openmp opencl cuda hip
                       COMMAND ${check} ${name} $<TARGET_FILE:${name}>)
endforeach()
# The others take too long on check.
foreach(name generator matmul monte_carlo transpose)
  weft_test_on_devices(example_${name} DEVICES check COMMAND ${check} ${name} $<TARGET_FILE:${name}>)
endforeach()
set(tables ${PROJECT_SOURCE_DIR}/examples/timestep)
weft_test_on_devices(example_timestep DEVICES check
                     COMMAND timestep ${tables}/cells.tsv ${tables}/nodes.tsv 2 5 2.4)
if(TARGET cublas)
  weft_test_on_devices(example_cublas DEVICES cuda COMMAND ${check} cublas $<TARGET_FILE:cublas>)
endif()

add_test(NAME example_timestep_reads_tables_as_people_save_them
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/tables.sh $<TARGET_FILE:timestep>)

add_test(NAME example_wrapped COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/wrapped.sh)
set_tests_properties(example_wrapped PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
