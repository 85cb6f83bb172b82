/* Polynomials with integer coefficients, in which the trace of a kernel writes its subscripts.
 *
 * Their unknowns are uniforms and axes. A uniform is an expression of the kernel's values alone,
 * which the host can work out before a launch. An axis is one of the three indices, or the count of
 * a loop's iterations so far; no term has more than one. Polynomials and uniforms exist once each,
 * so they compare by address. NULL is "not known", and every operation passes it on. */
#ifndef WEFT_ANALYSIS_POLY_H
#define WEFT_ANALYSIS_POLY_H

#include "ir/ir.h"

enum { INDEX_AXES = 3, MAX_AXES = 10, NO_AXIS = -1, MAX_FACTORS = 5 };

/* Its operands are uniforms too, so it is not a tree until it is copied. */
typedef struct {
    ir_expr expr;
    int id, nodes;
    /* Only some traces have symbols, which the host cannot work out, and which have no tree. One
     * has the same value at two points that agree on its `axes`, if nothing writes its `arrays`. */
    bool is_symbol;
    unsigned axes;
    int64_t arrays;              /* see weft_abi_array_bit */
    const struct origin *slot;   /* if it is a stored pointer, where that lies; or NULL */
    const struct either *either; /* see path.h; or NULL */
} uniform;

typedef struct {
    int64_t coefficient;
    int axis;
    int factors[MAX_FACTORS]; /* uniforms' ids, greatest first, then zeros; each as an int64 */
} term;

typedef struct {
    int id, count;
    const term *terms; /* the constant one, if any, is first */
} poly;

typedef struct {
    ir_unit *unit;
    arena *memory;
    LIST(const uniform *) uniforms; /* id 1 is first */
    int poly_count;
    struct {
        size_t key;
        struct interned *value;
    } *table;
} algebra;

void algebra_release(algebra *m);

/* Returns what was first stored for the same bytes, which is NULL if they are new. */
void **intern(algebra *m, const void *key, size_t bytes);

/* The operation of `model`, on the operands a, b, c or on its arguments. */
const uniform *uniform_of(algebra *m, const ir_expr *model, const uniform *const *operands,
                          int count);
/* A new symbol. `model` gives its axes, arrays and slot. */
const uniform *uniform_symbol(algebra *m, const ir_type *type, uniform model);
/* The value that C has for a polynomial without axes, in an integer type. */
const uniform *uniform_of_poly(algebra *m, const poly *p, const ir_type *type);

const poly *poly_constant(algebra *m, int64_t value);
const poly *poly_axis(algebra *m, int axis);
const poly *poly_uniform(algebra *m, const uniform *u);
/* a + scale * b */
const poly *poly_add(algebra *m, const poly *a, int64_t scale, const poly *b);
const poly *poly_plus(algebra *m, const poly *a, int64_t constant);
const poly *poly_multiply(algebra *m, const poly *a, const poly *b);
/* What multiplies an axis; for NO_AXIS, the terms without one. */
const poly *poly_slope(algebra *m, const poly *p, int axis);
const poly *poly_substitute(algebra *m, const poly *p, int axis, const poly *value);
/* Divides by a common factor of the coefficients. */
const poly *poly_divide(algebra *m, const poly *p, int64_t divisor);

/* A bit for each axis that it mentions. */
unsigned poly_axes(const poly *p);
/* Its terms that have a symbol. */
const poly *poly_symbolic_part(algebra *m, const poly *p);
/* Adds all that its value depends on to the axes and the arrays of `model`. */
void poly_add_sources(const algebra *m, const poly *p, uniform *model);
/* What it is when each parameter has the value that is `expected` of it. */
const poly *poly_as_expected(algebra *m, const poly *p);
/* A term without axes or symbols that divides all of its own; 0 for 0. */
const poly *poly_common_factor(algebra *m, const poly *p);
bool poly_is_constant(const poly *p);
int64_t poly_constant_term(const poly *p);
/* The coefficient of a term with the same unknowns as `like`. */
int64_t poly_coefficient(const poly *p, const term *like);

/* A new int64 tree, for a polynomial without axes. */
ir_expr *poly_expr(const algebra *m, const poly *p);

#endif
