/* The loops of all the objects that a link has taken: which are kernels, and their code. */
#ifndef WEFT_DRIVER_LOOPS_H
#define WEFT_DRIVER_LOOPS_H

#include "driver/helpers.h"
#include "support/workspace.h"

typedef struct {
    ir_kernel *kernel; /* as its front end wrote it */
    const char *hook, *file;
    int line;
    bool is_optional;
    bool reads_own, excludes; /* see passes/loops/loops.h */
    const char *refusal;      /* why it stays on the host; or NULL */
    const char *mapping;      /* otherwise, once it has its code */
} program_loop;
typedef LIST(program_loop *) program_loops;

/* Some loops of one file, which get their code together. */
typedef struct {
    const stored_ir *note;
    ir_unit *unit;
    program_loops loops;
    const char *object; /* once it is made */
    bool is_settled;
} loop_batch;

typedef struct {
    const options *given;
    workspace *space;
    stored_irs notes;
    program_loops loops;
    LIST(loop_batch *) batches;
} linked_loops;

linked_loops loops_of_notes(const options *given, workspace *space, stored_irs notes);

/* Adds the objects that hold their code and their hooks, and returns the C text of their regions'
 * hooks. Nothing fails: a loop that gets no code has a refusal. */
const char *loops_build(linked_loops *all, helper_index *helpers, words *objects);

/* For a program that cannot be given any of that code. */
void loops_refuse(linked_loops *all, const char *reason);

/* ---- loop_code.c ---- */

typedef struct {
    const options *given;
    helper_index *helpers;
    const loop_batch *batch;
    const char *object;
    const char *verdicts; /* a file of words: each loop's hook, "kernel" or "host", and the rest */
} batch_task;

/* A job's task that writes those two files. If it fails, its messages say why. */
int make_loop_code(void *task);

#endif
