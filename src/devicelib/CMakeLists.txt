add_library(weft_algorithms SHARED checks.c compact.c scan.c sort.c)
add_library(weft::algorithms ALIAS weft_algorithms)
weft_add_kernels(weft_algorithms compact_kernels.c scan_kernels.c sort_kernels.c)
set_target_properties(weft_algorithms PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION}
                                                 SOVERSION ${WEFT_SOVERSION} EXPORT_NAME algorithms)
