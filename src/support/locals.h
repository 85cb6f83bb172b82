/* The room that a launch's arrays of run-time length take. */
#ifndef WEFT_SUPPORT_LOCALS_H
#define WEFT_SUPPORT_LOCALS_H

#include <weft/abi.h>

/* A variant has room for 2^this elements, so that few lengths need a variant of their own. */
static inline int capacity_shift(const weft_abi_kernel *kernel, const void *arguments,
                                 uint32_t bound)
{
    const int64_t elements = kernel->bounds->elements(arguments, bound);
    int shift = 4;
    while (INT64_C(1) << shift < elements) shift++;
    return shift;
}

/* What those arrays add to the kernel's `locals` in such a variant. */
static inline uint64_t capacity_bytes(const weft_abi_kernel *kernel, const void *arguments)
{
    uint64_t bytes = 0;
    for (uint32_t k = 0; kernel->bounds && k < kernel->bounds->count; k++)
        bytes += kernel->bounds->element_bytes[k] << capacity_shift(kernel, arguments, k);
    return bytes;
}

#endif
