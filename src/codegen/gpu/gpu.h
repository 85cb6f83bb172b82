/* Device programs, in the C that CUDA and OpenCL C 1.2 share. A dialect supplies what differs:
 * mostly a prelude, which defines these for the passes and the rest of the support code.
 *
 *   int8_t .. uint64_t
 *   WEFT_FUNCTION  WEFT_INLINE  WEFT_OUTLINE     before a function: any, always or never inlined
 *   WEFT_APART(function)                         the function, for a call that is seldom made
 *   WEFT_ENTRY(threads, resident)                before an entry
 *   WEFT_GLOBAL  WEFT_LOCAL  WEFT_RESTRICT       in pointer types
 *   WEFT_SHARED                                  before a static local variable, aligned to 16
 *   WEFT_IN_PLACE                                before an entry's parameter that is only read
 *   WEFT_HAS_DOUBLES                             0 or 1, whether or not the kernel uses them
 *   WEFT_ASSUME(condition)                       a hint
 *   WEFT_WAVE                                    1, or the threads that weft_shuffle_down spans
 *   weft_shuffle_down(uint32_t, lanes)           unless WEFT_WAVE is 1; weft_shuffle_xor too
 *   weft_thread()  weft_block(d)  weft_blocks()  as uint32_t; weft_blocks counts along dimension 0
 *   weft_barrier()                               orders local and global memory within a block
 *   weft_fence()                                 orders this thread's global accesses for all
 *   weft_cell_add_32(p, x)  weft_cell_max_32     unsigned atomics in either space, giving the old
 *   weft_cell_add_64(p, x)  weft_cell_max_64     value; the 64-bit ones only if WEFT_ATOMICS_64
 *   weft_cell_swap_32(p, old, x)  ..._64         the same, to compare and swap
 *   weft_bits_T                                  as print.h says
 *
 * WEFT_FP64 and WEFT_ATOMICS_64 are defined, as 0 or 1, ahead of the prelude. Then come
 * support/numbers.h, with weft_loc, weft_exact, and fmin, fmax, min, max and abs of each type, and
 * the dialect's library, with the rest of what print.h lists, except weft_assert. */
#ifndef WEFT_CODEGEN_GPU_GPU_H
#define WEFT_CODEGEN_GPU_GPU_H

#include "codegen/c/print.h"

typedef struct {
    const char *prelude, *library;
    print_dialect print;
} gpu_dialect;

/* Prints the support code and the unit's entries. */
void print_device_program(ir_unit *unit, const gpu_dialect *dialect, FILE *out);

#endif
