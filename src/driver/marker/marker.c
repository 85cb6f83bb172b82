/* All of libweft_link.a, which only weftcc links. Kernels that wait for the link refer to this, so
 * any other link fails, and the name is its message. */
__attribute__((visibility("hidden"))) const char weft_kernels_call_other_files_so_link_with_weftcc =
    0;
