/* The algebra's table remembers what has been worked out, by keys that start with an address in the
 * writer. Uniforms keep C's arithmetic, and the polynomials of them are checked for overflow. */
#include "passes/footprint_values.h"

#include <string.h>

#include <weft/abi_footprint.h>

#include "ir/tree.h"

static ir_expr *number(const value_writer *w, int64_t value)
{
    return ir_integer(w->unit, &ir_i64, value);
}

static ir_expr *element(const value_writer *w, ir_var *array, int64_t index)
{
    return ir_deref(w->unit, ir_offset(w->unit, ir_use(w->unit, array), number(w, index)));
}

/* ---- The kernel's expressions, on the host ---- */

static ir_expr *parameter_value(const value_writer *w, const ir_var *parameter)
{
    ir_unit *unit = w->unit;
    for (int d = 0; d < w->kernel->dimensions; d++)
        if (parameter == w->kernel->function->parameters.items[d]) return element(w, w->item, d);
    ir_expr *bytes = ir_convert(unit, ir_use(unit, w->arguments), ir_pointer_type(unit, &ir_u8));
    return ir_deref(unit, ir_convert(unit, ir_offset(unit, bytes, number(w, parameter->offset)),
                                     ir_pointer_type(unit, parameter->type)));
}

static bool move_to_host(ir_expr *expr, void *context)
{
    const value_writer *w = context;
    ir_unit *unit = w->unit;
    if (expr->kind == EXPR_VAR && expr->var->storage == VAR_PARAMETER) {
        *expr = *parameter_value(w, expr->var);
        return false;
    }
    if (expr->kind != EXPR_BINARY || expr->type->kind != TYPE_INT ||
        (expr->op != OP_DIVIDE && expr->op != OP_REMAINDER))
        return true;
    const ir_type *wide = ir_integer_type(8, expr->type->is_signed);
    const char *name = arena_format(unit->memory, "weft_footprint_divide_%s", ir_type_suffix(wide));
    ir_expr *call =
        ir_external(unit, name, wide, true,
                    IR_LIST(ir_convert(unit, expr->a, wide), ir_convert(unit, expr->b, wide),
                            ir_integer(unit, &ir_i32, expr->op == OP_REMAINDER)));
    *expr = *ir_convert(unit, call, expr->type);
    return true;
}

ir_expr *on_host(value_writer *w, const ir_expr *expr)
{
    ir_expr *copy = ir_copy_expr(w->unit, expr);
    ir_walk_expr(copy, &(ir_visitor){.expr = move_to_host, .context = w});
    return ir_convert(w->unit, copy, &ir_i64);
}

/* ---- Polynomials ---- */

static ir_var *declare(value_writer *w, const char *name, ir_expr *value)
{
    ir_var *var = ir_new_var(w->unit, name, &ir_i64, (ir_place){0});
    ir_append(&w->code, ir_declare(w->unit, var, value));
    return var;
}

static void **memo(value_writer *w, const void *subject)
{
    return intern(w->m, (const void *[]){w, subject}, 2 * sizeof subject);
}

static ir_expr *uniform_value(value_writer *w, int id)
{
    const uniform *u = w->m->uniforms.items[id - 1];
    void **var = memo(w, u);
    if (!*var) *var = declare(w, "uniform", on_host(w, &u->expr));
    return ir_use(w->unit, *var);
}

/* a * b + c */
static ir_expr *step(value_writer *w, ir_expr *a, ir_expr *b, ir_expr *c)
{
    ir_unit *unit = w->unit;
    if (is_integer_constant(a, 1) && is_integer_constant(c, 0)) return b;
    ir_var *result = declare(w, "sum", NULL);
    ir_expr *lost = ir_address(unit, ir_use(unit, w->lost));
    ir_append(&w->code, ir_perform(unit, ir_use(unit, result),
                                   ir_external(unit, "weft_footprint_step", &ir_i64, false,
                                               IR_LIST(a, b, c, lost))));
    return ir_use(unit, result);
}

static ir_expr *poly_value(value_writer *w, const poly *p)
{
    if (!p || poly_is_constant(p)) return number(w, p ? poly_constant_term(p) : 0);
    void **known = memo(w, p);
    if (*known) return ir_copy_expr(w->unit, *known);
    ir_expr *sum = number(w, poly_constant_term(p));
    for (const term *t = p->terms; t < p->terms + p->count; t++) {
        ir_expr *product = number(w, t->coefficient);
        for (int f = 1; f < MAX_FACTORS && t->factors[f]; f++)
            product = step(w, product, uniform_value(w, t->factors[f]), number(w, 0));
        if (t->factors[0]) sum = step(w, product, uniform_value(w, t->factors[0]), sum);
    }
    return *known = sum;
}

static void store(value_writer *w, int64_t position, ir_expr *value)
{
    ir_append(&w->code, ir_assign(w->unit, element(w, w->values, position), value));
}

int64_t values_add(value_writer *w, const poly *const *list, int count)
{
    const void *key[1 + WEFT_ABI_MAX_AXES] = {&w->count};
    memcpy(key + 1, list, (size_t)count * sizeof *key);
    void **known = intern(w->m, key, (size_t)(1 + count) * sizeof *key);
    if (!*known) {
        *known = arena_copy(w->m->memory, &w->count, sizeof w->count);
        for (int k = 0; k < count; k++) store(w, w->count++, poly_value(w, list[k]));
    }
    return *(int64_t *)*known;
}

/* An extent that overflows is one that no memory can hold. */
int64_t values_add_extents(value_writer *w, const ir_var *parameter, const poly *const *known)
{
    ir_unit *unit = w->unit;
    for (int d = 0; d < parameter->extents.count; d++) {
        ir_expr *value =
            known[d] ? poly_value(w, known[d]) : on_host(w, parameter->extents.items[d]);
        if (value->kind == EXPR_VAR && !strcmp(value->var->name, "sum"))
            value = ir_select(unit, ir_convert(unit, ir_use(unit, w->lost), &ir_bool),
                              number(w, INT64_MAX), value);
        store(w, w->count++, value);
    }
    return w->count - parameter->extents.count;
}

void values_note_loss(value_writer *w, int64_t position)
{
    store(w, position, ir_use(w->unit, w->lost));
}
