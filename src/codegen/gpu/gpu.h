/* One emitter writes every GPU's source, in the C that CUDA and OpenCL C 1.2 share. A dialect
 * supplies what differs: mostly a prelude, which defines these.
 *
 *   int8_t .. uint64_t
 *   WEFT_FUNCTION  WEFT_INLINE  WEFT_OUTLINE     before a function: any, always or never inlined
 *   WEFT_ENTRY(threads)                          before the entry point's name, `void` included
 *   WEFT_GLOBAL  WEFT_LOCAL  WEFT_RESTRICT       in pointer types
 *   WEFT_SHARED                                  before a static local variable, aligned to 16
 *   WEFT_POINTER_PARAMETER(restriction, name)    a device pointer among the entry's parameters
 *   WEFT_POINTER(name)                           its value, a WEFT_GLOBAL char *
 *   WEFT_DYNAMIC_PARAMETER                       after them, with a leading comma, or nothing
 *   WEFT_DYNAMIC_DECLARATION                     either gives weft_dynamic: WEFT_LOCAL chars
 *   WEFT_ASSUME(condition)  WEFT_ALIGNED(p)      hints; the second gives p, aligned to 16 bytes
 *   WEFT_WAVE                                    1, or the threads that weft_shuffle_down spans
 *   weft_shuffle_down(uint32_t, lanes)           unless WEFT_WAVE is 1
 *   weft_thread()  weft_block(d)  weft_blocks()  as uint32_t; weft_blocks counts along dimension 0
 *   weft_barrier()                               orders local and global memory within a block
 *   weft_fence()                                 orders this thread's global accesses for all
 *   weft_cell_add_32(p, x)  weft_cell_max_32     unsigned atomics in either space, giving the old
 *   weft_cell_add_64(p, x)  weft_cell_max_64     value; the 64-bit ones only if WEFT_ATOMICS_64
 *   WEFT_IN_PLACE                                optional: before a parameter that is pointed into
 *   weft_bits_T                                  as print.h says
 *
 * libweft defines WEFT_FP64 and WEFT_ATOMICS_64, as 0 or 1, ahead of the prelude. Then come
 * support/numbers.h, with weft_loc, weft_exact, and fmin, fmax, min, max and abs of each type, and
 * the dialect's library, with the rest of what print.h lists, except weft_assert.
 *
 * Pointers to a group's shared variables are spelt with WEFT_GROUP, which is WEFT_LOCAL or, where
 * they all spill together, WEFT_GLOBAL. libweft defines WEFT_SPILLS as 0 or 1 to say which. */
#ifndef WEFT_CODEGEN_GPU_GPU_H
#define WEFT_CODEGEN_GPU_GPU_H

#include "codegen/c/print.h"

typedef struct {
    const char *prelude, *library;
    /* Its hooks see the nodes that the shared emitter leaves, and must not use p->context. The
     * extra parameter is the shared emitter's. */
    print_dialect print;
    bool reads_in_place; /* a pointer can point into the entry's parameters; see WEFT_IN_PLACE */
    /* Optional. Takes a copy of a kernel, whose helpers other kernels may share, and returns the
     * kernel to print. Shared variables, accumulators and arrays keep their order. The pointers in
     * the argument block are global. */
    ir_kernel *(*prepare)(ir_unit *unit, ir_kernel *kernel);
} gpu_dialect;

extern const gpu_dialect cuda_dialect, opencl_dialect;

/* Writes one program with a general variant of each kernel, whose entry is weft_NAME. */
void gpu_emit_program(ir_unit *unit, const gpu_dialect *dialect, FILE *out);

#endif
