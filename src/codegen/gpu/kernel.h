/* What the GPU emitter's files share. */
#ifndef WEFT_CODEGEN_GPU_KERNEL_H
#define WEFT_CODEGEN_GPU_KERNEL_H

#include <weft/abi_gpu.h>

#include "analysis/summary.h"
#include "codegen/gpu/gpu.h"
#include "ir/tree.h"

typedef LIST(ir_expr *) expr_list;
typedef LIST(ir_stmt *) stmt_list;

/* ---- survey.c: what is in a kernel ---- */

/* In the order of their declarations. */
var_list shared_variables(ir_unit *unit, const ir_kernel *kernel);
/* A shared variable is printed as an array: of at least one element, or -1 if it has a `length`. */
const ir_type *element_of_variable(const ir_var *var);
int64_t elements_of_variable(const ir_var *var);
/* The item loops that form one with the outermost, outermost first. */
stmt_list nest_of(ir_unit *unit, const ir_stmt *outermost);
/* How many items the loop has, or -1 if its bounds are not constants. */
int64_t loop_items(const ir_stmt *loop);
/* The same for a nest; also -1 if they are too many to number. */
int64_t nest_items(stmt_list nest);
/* Adds the integer parameters, and members of parameters, that an expression reads. */
void add_values(ir_unit *unit, const ir_kernel *kernel, ir_expr *expr, expr_list *values);
/* Of such a value, in the argument block. */
int64_t offset_of_value(const ir_expr *value);

/* ---- describe.c, shape.c and threads.c: how a kernel is laid over threads ---- */

typedef struct {
    ir_kernel *kernel;              /* the GPU's own copy */
    weft_abi_gpu_kernel descriptor; /* but for its sources and `count` */
    expr_list pitches, sizes;
    ir_expr *group_items; /* of `sizes` alone; or NULL */
    stmt_list asserts;
    var_list tables; /* large parameters that are only read, and so need no copy */
} gpu_kernel;

gpu_kernel describe_kernel(ir_unit *unit, ir_kernel *kernel);
bool same_assert(const ir_stmt *a, const ir_stmt *b);
void choose_shape(ir_unit *unit, gpu_kernel *k, weft_abi_gpu_array *arrays);
void choose_threads(ir_unit *unit, gpu_kernel *k);

/* registers.c: turns each shared array whose elements only one item ever touches into an array of
 * the thread's own. Its `length` is then the product of two constants: the items that share it, and
 * the elements of each. Its loops declare a variable with this very name, which holds the pass. */
void keep_in_registers(ir_unit *unit, ir_kernel *kernel, uint32_t threads);
extern const char pass_name[];

/* ---- program.c: what stands around a kernel's text ---- */

const char *support_text(ir_unit *unit, const gpu_dialect *dialect);
extern const char gpu_frame[]; /* support/frame.h */

/* ---- text.c, subscripts.c, groups.c and folds.c: a kernel's text ---- */

typedef struct {
    const gpu_kernel *about;
    const ir_kernel *kernel; /* the dialect's copy */
    const gpu_dialect *dialect;
    surveyor survey;
    const ir_function *function; /* that is being printed */
    int failure_label;           /* where a failed thread goes, or 0 to return */
    int labels;
    bool is_alone; /* within what one thread of a group runs */
} gpu_writer;

const char *kernel_text(ir_unit *unit, const gpu_kernel *about, const gpu_dialect *dialect);

/* An element of an array with rows, or else NULL. */
const char *print_subscripted(printer *p, const ir_expr *expr);

/* Prints item loops, STMT_ONCE, barriers, and the declarations that go with them. */
bool print_group_stmt(printer *p, const ir_stmt *stmt);

/* The share of a kernel's memory that an accumulator takes. */
typedef struct {
    uint32_t partial_words, gather_bytes, cell_bytes;
    bool has_bins, is_ordered;
} fold_needs;

fold_needs needs_of_fold(const ir_accumulator *accumulator);
void print_fold_members(printer *p);
void print_folding(printer *p, const ir_stmt *fold);
/* The bodies of the frame's four calls. Parameters must be bound to the argument block. */
void print_folds_begin(printer *p);
void print_folds_settle(printer *p);
void print_folds_store(printer *p);
void print_folds_finish(printer *p);
/* Before and after an item loop that folds into a group variable. */
void print_group_fold_begin(printer *p, const ir_accumulator *accumulator);
void print_group_fold_end(printer *p, const ir_accumulator *accumulator);

#endif
