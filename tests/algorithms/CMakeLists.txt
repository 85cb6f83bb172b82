weft_add_device_test(algorithms_scan SOURCES scan.c)
weft_add_device_test(algorithms_compact SOURCES compact.c)
weft_add_device_test(algorithms_sort SOURCES sort.c)
# `check` takes the kernels that are shaped for a GPU, and would find their races.
weft_test_on_devices(algorithms_sort DEVICES check COMMAND algorithms_sort)
weft_add_device_test(algorithms_random KERNELS random.c)
target_link_libraries(algorithms_scan PRIVATE weft_algorithms)
target_link_libraries(algorithms_compact PRIVATE weft_algorithms)
target_link_libraries(algorithms_sort PRIVATE weft_algorithms)
