/* The contract between code compiled with -fweft-loops and libweft_loops. Programs do not use it
 * directly, and it is no more stable than <weft/abi.h>. */
#ifndef WEFT_ABI_MEMORY_H
#define WEFT_ABI_MEMORY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The life of a local variable whose address escapes. Its end retires the devices' copies, and also
 * ends the marks that the thread has begun since. An end without a beginning is ignored. Both keep
 * errno, and may be called in a signal handler. */
__attribute__((visibility("default"))) void weft_abi_stack_begin(void *start, size_t bytes);
__attribute__((visibility("default"))) void weft_abi_stack_end(void *start);

#ifdef __cplusplus
}
#endif

#endif
