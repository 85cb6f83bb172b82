/* weftcc's stages, in the order in which the driver runs them on a file with kernels. A stage that
 * refuses something says so through ir_error, and the driver stops after it. */
#ifndef WEFT_COMPILER_STAGES_H
#define WEFT_COMPILER_STAGES_H

#include <stdio.h>

#include "front/source.h"

/* front/: fills unit->kernels from a file that was preprocessed with -DWEFT_FRONT_END_. After a
 * refusal it holds those that are whole enough to be analysed, for more refusals. */
void lower_unit(ir_unit *unit, c_source *source);

/* analysis/: finds folds, groups and accesses, and fills the members marked "analysis". */
void analyse_unit(ir_unit *unit);

/* The emitters each write a whole C file that mentions none of the user's headers. For a kernel
 * NAME they define hidden symbols, which the kernel's descriptor points at. */

/* analysis/: weft_TAG_NAME_reach, for each kernel with arrays. */
void emit_reach(ir_unit *unit, FILE *out);

/* cpu/: compiled once for each instruction set, with -DWEFT_VARIANT=baseline, avx2 or avx512, to
 * define weft_TAG_NAME_VARIANT. The baseline also defines weft_TAG_NAME_scratch_bytes for each
 * kernel that needs scratch. */
void emit_cpu(ir_unit *unit, FILE *out);
bool cpu_needs_scratch(const ir_kernel *kernel);

/* check/: weft_TAG_NAME_check, the instrumented entry. It is static, so the descriptors follow it
 * in the same file. */
void emit_check(ir_unit *unit, FILE *out);

/* target/: weft_TAG_NAME_target, and for the first kernel weft_TAG_NAME_target_runtime. It is
 * compiled only if the user gives offload flags. */
void emit_omp_target(ir_unit *unit, FILE *out);

/* gpu/: weft_TAG_NAME_gpu, which embeds the device source. */
void emit_gpu(ir_unit *unit, FILE *out);

/* gpu/: that device source, for people to read and for vendors' compilers to compile. */
void emit_cuda(ir_unit *unit, FILE *out);
void emit_opencl(ir_unit *unit, FILE *out);

#endif
