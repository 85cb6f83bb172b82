/* The printers. Each takes a unit that has been through its stage of passes. */
#ifndef WEFT_CODEGEN_EMIT_H
#define WEFT_CODEGEN_EMIT_H

#include <stdio.h>

#include "ir/sketch.h"

/* The emitters each write a whole C file that mentions none of the user's headers. For a kernel
 * NAME they define hidden symbols, which the kernel's descriptor points at. */

/* footprint.c: weft_TAG_NAME_footprint, for each kernel with arrays. */
void emit_footprints(ir_unit *unit, FILE *out);

/* cpu.c: compiled once for each instruction set, with -DWEFT_VARIANT=baseline, avx2 or avx512, to
 * define weft_TAG_NAME_VARIANT. */
void emit_cpu(ir_unit *unit, FILE *out);

/* check.c: weft_TAG_NAME_check, the instrumented entry. It is static, so the descriptors follow it
 * in the same file. */
void emit_check(ir_unit *unit, FILE *out);

/* target.c: weft_TAG_NAME_target, and for the first kernel weft_TAG_NAME_target_runtime. It is
 * compiled only if the user gives offload flags. */
void emit_omp_target(ir_unit *unit, FILE *out);

/* gpu/: weft_TAG_NAME_gpu, which embeds the kernel's IR. */
void emit_gpu(ir_unit *unit, FILE *out);

/* gpu/ and opencl/: a device program with the unit's entries, for a vendor's compiler. */
void emit_cuda(ir_unit *unit, FILE *out);
void emit_opencl(ir_unit *unit, FILE *out);

/* regions.c: the hook of each region. */
void emit_regions(ir_unit *unit, region_verdicts verdicts, FILE *out);

/* imports.c: for a unit that still has imports, a weak weft_TAG_NAME_kernel that no launch takes,
 * and that only weftcc can link. */
void emit_placeholders(ir_unit *unit, FILE *out);

/* The instruction sets that have code, from WEFT_ABI_BASELINE up. The first serves any below it. */
typedef struct {
    int first, last;
} variant_range;

/* descriptor.c: weft_TAG_NAME_kernel, and for each loop, on the host or not, its launcher and its
 * hook. It follows emit_gpu's and emit_check's text in one file. */
void emit_descriptors(ir_unit *unit, variant_range built, bool has_target, FILE *out);

#endif
