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
 *     volatile                   a use of a volatile object
 *
 * A fact need not be repeated between two lines that open or close. */
#ifndef WEFT_IR_SKETCH_H
#define WEFT_IR_SKETCH_H

#include "ir/ir.h"

#endif
