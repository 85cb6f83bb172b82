/* What the OpenMP target emitter's files share. <weft/detail/target.h> has the words that they
 * print, and says what a worker and a lane are. */
#ifndef WEFT_CODEGEN_TARGET_TARGET_H
#define WEFT_CODEGEN_TARGET_TARGET_H

#include "codegen/c/print.h"
#include "codegen/cpu/cpu.h"
#include "codegen/gpu/kernel.h"

/* An item loop, as a function that each lane calls. */
typedef struct {
    const ir_stmt *outermost;
    var_list borrowed; /* the group's variables that it uses */
} lane_loop;

typedef struct {
    const ir_kernel *kernel;
    const char *name; /* of the kernel's function, which begins the names of its other parts */
    const ir_function *function; /* that is being printed */
    surveyor survey;
    LIST(const ir_stmt *) asserts; /* of the whole file */
    LIST(lane_loop) loops;
    bool in_lane;  /* within the function of a lane_loop */
    bool is_plain; /* within an item loop that is printed as C's own loops */
} target_writer;

/* ---- folds.c: a lane's accumulators and its failed assert, in a `struct NAME_folds` ---- */

bool keeps_folds(const ir_kernel *kernel);
int count_reductions(const ir_kernel *kernel);
void define_lane_folds(printer *p);
/* NAME_start and NAME_finish, which each lane calls around a task. */
void define_start_and_finish(printer *p);
const char *fold_identity(printer *p, const ir_accumulator *accumulator);
void print_lane_fold(printer *p, const ir_stmt *fold);
/* Folds one partial result into another. */
void print_merge(printer *p, const ir_accumulator *accumulator, const char *held,
                 const char *other);

/* ---- frames.c ---- */

/* At most how much stack a lane's variables take. */
int64_t lane_frame_bytes(ir_unit *unit, const ir_kernel *kernel);

/* ---- groups.c ---- */

/* Defines a function for each of the kernel's item loops, and fills `loops`. */
void define_lane_loops(printer *p);
/* Prints an item loop or the declaration of a shared variable, and nothing else. */
bool print_worker_stmt(printer *p, const ir_stmt *stmt);

#endif
