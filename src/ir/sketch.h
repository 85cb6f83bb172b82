/* A sketch of a file's host code: as much as the link needs to tell what each `parallel` region
 * asks of its team. It is text, with a fact on each line and tabs between the words:
 *
 *     function SYMBOL            opens one that the file defines. A static one has the file's tag
 *     region HOOK FILE:LINE      opens an `omp parallel` that is not combined with a loop
 *     loop HOOK                  opens a loop of loops.h, marked `shares` or not
 *     once                       opens code that one thread runs: `single`, `master` or `masked`
 *     end                        closes the last of those four
 *     call SYMBOL                "*" is a call through a pointer, or assembly
 *     directive WORDS            any other, without clauses: "omp critical", "omp task"
 *     clause NAME                of the region that has just opened: "num_threads", "copyin"
 *     thread-local SYMBOL        a use of a `threadprivate` or _Thread_local variable
 *     optional HOOK              an `optional` loop, whose own facts follow
 *     volatile                   a use of a volatile object
 *
 * A fact need not be repeated between two lines that open or close. */
#ifndef WEFT_IR_SKETCH_H
#define WEFT_IR_SKETCH_H

#include "ir/ir.h"

typedef enum {
    FACT_FILE,
    FACT_FUNCTION,
    FACT_REGION,
    FACT_LOOP,
    FACT_ONCE,
    FACT_CALL,
    FACT_DIRECTIVE,
    FACT_CLAUSE,
    FACT_THREAD_LOCAL,
    FACT_VOLATILE,
    FACT_OPTIONAL,
    FACT_KINDS
} fact_kind;

typedef struct fact {
    fact_kind kind;
    const char *name; /* or "" */
    ir_place place;   /* of a region */
    LIST(struct fact *) inner;
} fact;

/* The file's facts, or NULL if the text is no sketch. */
fact *sketch_parse(arena *memory, const char *text);

/* A region that is to have a hook, with the flags of weft_abi_region. */
typedef struct {
    const fact *region;
    unsigned flags;
} region_verdict;
typedef LIST(region_verdict) region_verdicts;

#endif
