/* The vectoriser. It turns a loop over independent items into explicit vector code in which each
 * lane runs one item, as ISPC does. Each lane does what C says in C's order, so no result changes,
 * and arrays may overlap. The text is the same for every instruction set: <weft/detail/vector.h>
 * gives the width. */
#ifndef WEFT_PASSES_VECTORISE_VECTORISE_H
#define WEFT_PASSES_VECTORISE_VECTORISE_H

#include "codegen/c/print.h"

typedef struct vector_loop vector_loop;

typedef struct group_facts group_facts;

/* What all of a kernel's loops want to know of its group variables. */
group_facts *find_group_facts(ir_unit *unit, const ir_kernel *kernel);

/* `body` runs for each value of `item`, and other variables that it does not declare are in scope
 * where the printer is. */
typedef struct {
    const ir_kernel *kernel;
    group_facts *facts;
    ir_var *item;
    ir_block body;
    int64_t most_items;
    int repeated_nest; /* its number from 1, if it stands in a loop of group code */
} item_loop;

/* Returns NULL if scalar code is needed, or would be faster. Prints a comment that says which. */
vector_loop *vectorise(printer *p, const item_loop *items);

/* The narrowest vector register on which the loop is expected to beat scalar code. */
int vector_loop_least_bytes(const vector_loop *loop);

/* A condition for #if: that the items from `item` on may be left to scalar code. */
const char *vector_loop_leaves_items(const vector_loop *loop);

/* The loop over the int64_t variables `first` to `end`, which advances `item`. It also reads the
 * bools `streaming` and `gathering`, and a flat kernel's `far` or a group's `ahead` and
 * WEFT_TRAILS. It may stand in outer loops, which all go between the other two calls: these hold
 * reductions in vector registers.
 */
void print_vector_begin(printer *p, const vector_loop *loop);
void print_vector_loop(printer *p, const vector_loop *loop);
void print_vector_end(printer *p, const vector_loop *loop);

#endif
