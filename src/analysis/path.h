/* Sets of items and loop iterations, written as conditions on polynomials.
 *
 * A path is a set that is certain to get to some point of the kernel. It may leave out any item, so
 * whatever cannot be expressed is dropped, and a condition that is not known empties it. */
#ifndef WEFT_ANALYSIS_PATH_H
#define WEFT_ANALYSIS_PATH_H

#include "analysis/poly.h"

/* A conjunction, which exists once: `form` >= 0, or != 0, and all of `rest`. NULL always holds. */
typedef struct guard {
    const struct guard *rest;
    const poly *form;
    int64_t is_inequality;
} guard;

/* A list of assumptions: each polynomial stays in a type's range, wherever `within` holds. */
typedef struct fit {
    const struct fit *rest;
    const poly *form;
    int64_t least, greatest;
    const guard *within;
} fit;

typedef enum { TEST_AT_LEAST_ZERO, TEST_ZERO, TEST_NOT, TEST_AND, TEST_OR } test_kind;

/* A condition of the kernel's. NULL is one that is not known. */
typedef struct test {
    test_kind kind;
    const poly *form;
    const fit *fits; /* under which `form` has C's value */
    const struct test *a, *b;
    int nodes;
} test;

/* What a symbol stands for, under TRACE_BOUNDS. */
typedef struct either {
    const test *choice;
    const poly *yes, *no;
} either;

enum { MAX_WAYS = 8 };

/* The union of some conjunctions. */
typedef struct {
    int count;
    const guard *ways[MAX_WAYS];
} path;

const fit *fits_add(algebra *m, const fit *list, fit more);
const fit *fits_join(algebra *m, const fit *a, const fit *b);

const test *test_compare(algebra *m, ir_op op, const poly *a, const poly *b, const fit *fits);
const test *test_combine(algebra *m, test_kind kind, const test *a, const test *b);

path path_union(path a, path b);
bool path_equal(const path *a, const path *b);
/* Keeps the items for which form >= 0, or a test has an outcome, or some assumptions hold. */
path path_at_least_zero(algebra *m, path p, const poly *form);
path path_where(algebra *m, path p, const test *t, bool outcome);
path path_fitting(algebra *m, path p, const fit *fits);
/* Keeps the iterations of a loop for which all earlier ones are on the path too. */
path path_since_start(algebra *m, path p, int axis);

/* The other way round: adds what must hold if a test is true, given the assumptions it collects. */
const guard *implied_guards(algebra *m, const guard *facts, const test *t, const fit **fits);
/* Likewise for either outcome, but only what is the same for all items. In a loop's condition,
 * `axis` is taken at its first iteration. */
const guard *uniform_guards(algebra *m, const guard *facts, const test *t, bool outcome, int axis);
/* Likewise, but only conditions on the indices. */
const guard *index_guards(algebra *m, const guard *facts, const test *t, bool outcome,
                          const fit **fits);

#endif
