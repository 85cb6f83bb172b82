/* What the CPU emitter's files share. */
#ifndef WEFT_CODEGEN_CPU_CPU_H
#define WEFT_CODEGEN_CPU_CPU_H

#include "codegen/c/print.h"

/* ---- folds.c: a task's accumulators, which code reaches through the pointer `folds` ---- */

/* Whether it stays in its partial result's memory, so that `folds` holds only a pointer. */
bool has_bins(const ir_accumulator *accumulator);
const char *held_type(printer *p, const ir_accumulator *accumulator);
/* "struct NAME_folds", or NULL if the kernel has no accumulators. */
const char *folds_type(printer *p, const ir_kernel *kernel);
void define_folds(printer *p, const ir_kernel *kernel);
/* An accumulator's life: `total` is an lvalue, which gains all that is folded between the two. */
void begin_folding(printer *p, const ir_accumulator *accumulator, const char *total);
void end_folding(printer *p, const ir_accumulator *accumulator, const char *total);
/* Says which item of a row follows, counted from the row's start. */
void print_fold_lane(printer *p, const ir_kernel *kernel, const char *position);
void print_fold(printer *p, const ir_stmt *fold);

/* ---- scratch.c: group variables too large for the stack, reached through `scratch` ---- */

bool lives_in_scratch(const ir_var *var);
void print_scratch_variables(printer *p, const ir_kernel *kernel);
/* The statements of a function that returns the bytes needed, with the parameters in scope. */
void print_scratch_bytes(printer *p, const ir_kernel *kernel);

/* ---- emit.c: parts of an entry, which has `task` in scope ---- */

/* Declares the kernel's parameters, with their values from `block`, a `struct TAG`. */
void unpack_arguments(printer *p, const ir_kernel *kernel, const char *tag, const char *block);
/* Prints begin_folding or end_folding for each of the task's partial results. */
void fold_partials(printer *p, const ir_kernel *kernel,
                   void (*print)(printer *, const ir_accumulator *, const char *));
void print_kernel_call(printer *p, const ir_kernel *kernel);

#endif
