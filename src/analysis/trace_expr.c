/* The trace of expressions: their values, and the accesses that they make. */
#include "analysis/tracer.h"

/* ---- Numbers ---- */

value integer_value(const poly *number)
{
    return (value){VALUE_INTEGER, .number = number};
}

const uniform *uniform_value(tracer *t, value v, const ir_type *type)
{
    if (v.kind == VALUE_INTEGER && !v.fits) return uniform_of_poly(t->m, v.number, type);
    return v.real;
}

value exact_value(tracer *t, value v, const ir_type *type)
{
    if (!v.wraps || !v.number) return v;
    v.wraps = false;
    /* A polynomial takes a uniform as an int64, which a uint64 need not be. */
    if (!poly_axes(v.number) && type != &ir_u64) {
        v.number = poly_uniform(t->m, uniform_of_poly(t->m, v.number, type));
        return v;
    }
    const int64_t span = INT64_C(1) << (type->bytes == 8 ? 62 : 8 * type->bytes - type->is_signed);
    const fit range = {NULL, v.number, type->is_signed ? -span : 0, span - 1, t->within};
    const int64_t constant = poly_constant_term(v.number);
    if (!poly_is_constant(v.number) || constant < range.least || constant > range.greatest)
        v.fits = fits_add(t->m, v.fits, range);
    return v;
}

/* An operation that polynomials lack is still known if its operands are uniform. */
static value operate_uniformly(tracer *t, const ir_expr *expr, const value *operands, int count)
{
    const ir_expr *sources[] = {expr->a, expr->b};
    const uniform *uniforms[2];
    for (int k = 0; k < count; k++) {
        const ir_expr *source = expr->kind == EXPR_BUILTIN ? expr->arguments.items[k] : sources[k];
        uniforms[k] = uniform_value(t, operands[k], source->type);
    }
    const uniform *u = uniform_of(t->m, expr, uniforms, count);
    if (expr->type->kind == TYPE_FLOAT) return (value){VALUE_REAL, .real = u};
    const value result = {VALUE_INTEGER, .wraps = expr->type == &ir_u64,
                          .number = poly_uniform(t->m, u)};
    return name_result(t, result, expr, operands, count);
}

const test *value_test(tracer *t, value v, const ir_type *type)
{
    if (v.test || v.kind != VALUE_INTEGER) return v.test;
    v = exact_value(t, v, type);
    return test_compare(t->m, OP_NOT_EQUAL, v.number, poly_constant(t->m, 0), v.fits);
}

static value convert(tracer *t, const ir_expr *expr, value v)
{
    const ir_type *from = expr->a->type, *to = expr->type;
    if (to->kind == TYPE_POINTER) {
        v.real = NULL;
        return v;
    }
    if (from->kind == TYPE_FLOAT || to->kind == TYPE_FLOAT)
        return operate_uniformly(t, expr, &v, 1);
    if (v.test) return v;
    if (to->kind == TYPE_BOOL) {
        value truth = operate_uniformly(t, expr, &v, 1);
        if (!truth.number) truth.test = value_test(t, v, from);
        return truth;
    }
    if (to->bytes > from->bytes) v = exact_value(t, v, from);
    v.wraps |= !type_fits(from, to);
    /* One assumption here serves all the signed arithmetic that follows. */
    return to->is_signed ? exact_value(t, v, to) : v;
}

value compare_values(tracer *t, ir_op op, value a, value b, const ir_type *type)
{
    algebra *m = t->m;
    value result = {VALUE_INTEGER, .number = NULL};
    if (a.test && poly_is_constant(b.number) && !b.number->count && op <= OP_NOT_EQUAL) {
        result.test = op == OP_EQUAL ? test_combine(m, TEST_NOT, a.test, NULL) : a.test;
    } else if (a.object == b.object) {
        a = exact_value(t, a, type);
        b = exact_value(t, b, type);
        result.test = test_compare(m, op, a.number, b.number, fits_join(m, a.fits, b.fits));
    }
    return result;
}

static value compare(tracer *t, const ir_expr *expr, const value *operands)
{
    /* A variable's address is not null, as the text in `assert(c && "text")` is not. */
    if (expr->a->kind == EXPR_ADDRESS && expr->a->a->kind == EXPR_VAR &&
        expr->b->kind == EXPR_CONSTANT && expr->op <= OP_NOT_EQUAL)
        return integer_value(poly_constant(t->m, expr->op == OP_NOT_EQUAL));
    const value compared = compare_values(t, expr->op, operands[0], operands[1], expr->a->type);
    if (poly_is_constant(operands[0].number) && poly_is_constant(operands[1].number)) {
        const path all = {.count = 1}, yes = path_where(t->m, all, compared.test, true);
        if (yes.count || path_where(t->m, all, compared.test, false).count)
            return integer_value(poly_constant(t->m, yes.count > 0));
    }
    const value known = operate_uniformly(t, expr, operands, 2);
    return known.number ? known : compared;
}

static const poly *ring_operation(algebra *m, ir_op op, const poly *a, const poly *b)
{
    switch (op) {
    case OP_NEGATE: return poly_add(m, poly_constant(m, 0), -1, a);
    case OP_COMPLEMENT: return poly_add(m, poly_constant(m, -1), -1, a);
    case OP_ADD: return poly_add(m, a, 1, b);
    case OP_SUBTRACT: return poly_add(m, a, -1, b);
    case OP_MULTIPLY: return poly_multiply(m, a, b);
    case OP_SHIFT_LEFT:
        if (!poly_is_constant(b) || (uint64_t)poly_constant_term(b) > 30) return NULL;
        return poly_add(m, poly_constant(m, 0), INT64_C(1) << poly_constant_term(b), a);
    default: return NULL;
    }
}

/* A periodic subscript, a % n, on the assumption that a is in [0, 2n). */
static value wrap_around(tracer *t, value a, value n, const ir_type *type)
{
    algebra *m = t->m;
    a = exact_value(t, a, type);
    n = exact_value(t, n, type);
    const poly *less = poly_add(m, a.number, -1, n.number);
    if (!less || poly_axes(n.number)) return (value){0};
    const poly *room = poly_plus(m, poly_add(m, n.number, -1, less), -1);
    value result = choose_value(t, compare_values(t, OP_LESS, a, n, type), a,
                                (value){VALUE_INTEGER, .number = less, .fits = n.fits});
    result.fits = fits_add(m, result.fits, (fit){NULL, a.number, 0, INT32_MAX, t->within});
    result.fits = fits_add(m, result.fits, (fit){NULL, room, 0, INT32_MAX, t->within});
    return result;
}

/* The colour of a square on a chequerboard. */
static value parity(tracer *t, bool may_be_negative, const fit *fits)
{
    const value unknown = {0},
                one = {VALUE_INTEGER, .number = poly_constant(t->m, 1), .fits = fits};
    const value natural = choose_value(t, unknown, one, integer_value(poly_constant(t->m, 0)));
    if (!may_be_negative) return natural;
    return choose_value(t, unknown, natural, integer_value(poly_constant(t->m, -1)));
}

static value operate(tracer *t, const ir_expr *expr, const value *operands, int count)
{
    algebra *m = t->m;
    const value a = operands[0], b = operands[count - 1];
    if (expr->op >= OP_EQUAL) return compare(t, expr, operands);
    if (expr->type->kind == TYPE_FLOAT)
        return m->unit->contracts ? (value){0} : operate_uniformly(t, expr, operands, count);
    const poly *number = ring_operation(m, expr->op, a.number, b.number);
    if (number) {
        /* Compilers let a signed left shift wrap. */
        const bool wraps = !expr->type->is_signed || expr->op == OP_SHIFT_LEFT;
        return (value){VALUE_INTEGER, .wraps = a.wraps || b.wraps || wraps, .number = number,
                       .fits = fits_join(m, a.fits, b.fits)};
    }
    if (expr->op == OP_NOT && poly_is_constant(a.number))
        return integer_value(poly_constant(m, !a.number->count));
    value result = operate_uniformly(t, expr, operands, count);
    if (!result.number && t->trace->scope == TRACE_BOUNDS) {
        const bool is_remainder = expr->op == OP_REMAINDER;
        if (is_remainder
                ? b.number == poly_constant(m, 2)
                : expr->op == OP_BIT_AND && b.number == poly_constant(m, 1) && !b.test && !a.test)
            return parity(t, is_remainder && expr->type->is_signed, b.fits);
        if (is_remainder) return wrap_around(t, a, b, expr->type);
    }
    if (expr->op == OP_NOT) result.test = test_combine(m, TEST_NOT, a.test, NULL);
    if ((expr->op == OP_BIT_AND || expr->op == OP_BIT_OR) && a.test && b.test)
        result.test = test_combine(m, expr->op == OP_BIT_AND ? TEST_AND : TEST_OR, a.test, b.test);
    return result;
}

static value trace_builtin(tracer *t, ir_expr *expr)
{
    value operands[2];
    for (int k = 0; k < expr->arguments.count; k++)
        operands[k % 2] = trace_expr(t, expr->arguments.items[k]);
    if (expr->op == OP_EXPECT) return operands[0];
    /* The last bits of a device's maths may differ from the host's. */
    if (expr->op == OP_MATH) return (value){0};
    value result = operate_uniformly(t, expr, operands, expr->arguments.count);
    if (expr->op >= OP_FMIN && expr->op <= OP_MAX)
        result.origins = join_origins(t, operands[0].origins, operands[1].origins);
    if ((expr->op == OP_MIN || expr->op == OP_MAX) && t->trace->scope == TRACE_BOUNDS &&
        expr->type->kind == TYPE_INT && !result.number) {
        const value first = compare_values(t, expr->op == OP_MIN ? OP_LESS_EQUAL : OP_GREATER_EQUAL,
                                           operands[0], operands[1], expr->type);
        return choose_value(t, first, operands[0], operands[1]);
    }
    return result;
}

/* ---- Choices ---- */

static value trace_logic(tracer *t, ir_expr *expr)
{
    const bool is_and = expr->op == OP_AND;
    value operands[2] = {trace_expr(t, expr->a)};
    fork_state f = trace_fork(t, operands[0], is_and);
    operands[1] = trace_expr(t, expr->b);
    trace_second_way(t, &f);
    trace_join(t, &f);
    if (poly_is_constant(operands[0].number))
        return operands[(operands[0].number->count > 0) == is_and];
    value result = operate_uniformly(t, expr, operands, 2);
    if (!result.number)
        result.test =
            test_combine(t->m, is_and ? TEST_AND : TEST_OR, value_test(t, operands[0], &ir_bool),
                         value_test(t, operands[1], &ir_bool));
    return result;
}

static value trace_select(tracer *t, ir_expr *expr)
{
    const value choice = trace_expr(t, expr->a);
    fork_state f = trace_fork(t, choice, true);
    const value yes = trace_expr(t, expr->b);
    trace_second_way(t, &f);
    const value no = trace_expr(t, expr->c);
    trace_join(t, &f);
    return choose_value(t, choice, yes, no);
}

/* ---- Addresses ---- */

typedef struct {
    value at;
    int count;
    subscript subscripts[WEFT_ABI_MAX_RANK];
    const fit *fits;     /* of the subscripts */
    const value *stored; /* by an assignment */
} place;

static value locate(tracer *t, ir_expr *lvalue, place *found);

/* `depth` counts the subscripts to the right of this one. */
static void note_subscript(tracer *t, ir_expr *offset, value base, value index, int depth, place *p)
{
    const ir_array *array = base.object->array;
    const int dimension = array->parameter->extents.count - 1 - depth;
    if (dimension < 0 || !index.number || !ir_type_equal(array->element, offset->type->element))
        return;
    const traced_array *traced = &t->trace->arrays[array - t->trace->points->kernel->arrays.items];
    const poly *extent = trace_expr(t, offset->extent).number;
    const bool is_from_start = base.number && !base.number->count;
    if (!extent || extent != traced->extents[dimension] || (dimension == 0 && !is_from_start))
        return;
    p->subscripts[p->count++] = (subscript){dimension, index.number};
    p->fits = fits_join(t->m, p->fits, index.fits);
}

/* `found` is NULL unless the pointer is on its way to an access, as u[j] is in u[j][i]. */
static value trace_pointer(tracer *t, ir_expr *expr, int depth, place *found)
{
    algebra *m = t->m;
    if (expr->kind == EXPR_ADDRESS) return locate(t, expr->a, found);
    if (expr->kind != EXPR_OFFSET) return trace_expr(t, expr);
    if (!expr->extent) found = NULL;
    value base = trace_pointer(t, expr->a, depth + 1, found);
    const value index = exact_value(t, trace_expr(t, expr->b), &ir_i64);
    const value stride =
        expr->stride ? trace_expr(t, expr->stride) : integer_value(poly_constant(m, 1));
    if (base.kind != VALUE_POINTER) return (value){0};
    if (found && base.object->array && found->count < WEFT_ABI_MAX_RANK)
        note_subscript(t, expr, base, index, depth, found);
    base.number = poly_add(m, base.number, expr->type->element->bytes,
                           poly_multiply(m, index.number, stride.number));
    base.real = NULL;
    base.fits = fits_join(m, base.fits, fits_join(m, index.fits, stride.fits));
    return base;
}

static value locate(tracer *t, ir_expr *lvalue, place *found)
{
    if (lvalue->kind == EXPR_VAR)
        return (value){VALUE_POINTER, .number = poly_constant(t->m, 0),
                       .object = object_of(t->call->frame, lvalue->var)};
    if (lvalue->kind == EXPR_DEREF) return trace_pointer(t, lvalue->a, 0, found);
    value at = locate(t, lvalue->a, found);
    at.number = poly_plus(t->m, at.number, lvalue->field->offset);
    at.real = NULL;
    return at;
}

/* ---- Accesses ---- */

/* A load that may have given a value or part of it: one at this offset, if there is any. */
static const origin *source_of(const value *v, const poly *offset)
{
    const origin *best = NULL;
    for (const origin *o = v->origins; o; o = o->rest)
        if (o->offset && (!best || o->offset == offset)) best = o;
    if (best) return best;
    const cell *whole = v->cells;
    while (whole && (!whole->type || whole->high - whole->low < whole->object->bytes))
        whole = whole->earlier;
    return whole ? source_of(&whole->value, offset) : NULL;
}

static void list_access(tracer *t, const place *p, ir_expr *lvalue, int64_t bytes, unsigned uses)
{
    algebra *m = t->m;
    if (t->is_quiet) return;
    const fit *fits = p->at.number ? fits_join(m, p->at.fits, p->fits) : p->fits;
    traced_access a = {.access = {.lvalue = lvalue,
                                  .bytes = bytes,
                                  .is_written = uses & USE_WRITE,
                                  .is_atomic = uses & USE_ATOMIC,
                                  .in_helper = t->call->frame != t->trace->points->root,
                                  .always = t->path.count && !t->path.ways[0] && !t->loop_depth},
                       .object = p->at.object,
                       .array = p->at.object->array,
                       .stmt = t->stmt,
                       .loop = t->loop,
                       .may_wrap = p->at.fits,
                       .offset = p->at.number,
                       .within = t->within,
                       .needs = t->needs,
                       .fits = fits_join(m, fits, t->within_fits),
                       .certain = path_fitting(m, t->path, fits),
                       .line = t->line,
                       .is_plain_store = uses == USE_WRITE};
    if (p->stored) {
        a.stored = uniform_value(t, *p->stored, lvalue->type);
        a.source = source_of(p->stored, a.offset);
    }
    for (int k = 0; k < p->count; k++) LIST_PUSH(m->memory, a.subscripts, p->subscripts[k]);
    LIST_PUSH(m->memory, t->trace->accesses, a);
}

static bool is_local_array(const tracer *t, const object *o)
{
    return t->trace->scope == TRACE_SYMBOLS && o->var && o->var->storage == VAR_LOCAL &&
           o->frame == t->trace->points->root && o->var->type->kind == TYPE_ARRAY;
}

/* For a place of which only the points-to analysis knows anything, unless it is in `listed`. With
 * no `uses`, each region has its own. */
static void use_blindly(tracer *t, const effects *e, const object *listed, ir_expr *lvalue,
                        int64_t bytes, unsigned uses)
{
    const path before = t->path;
    t->path.count = 0;
    FOR_EACH(r, e->regions)
        if (r->object->array || (r->object != listed && is_local_array(t, r->object)))
            list_access(t, &(place){.at.object = r->object}, lvalue, bytes, uses ? uses : r->uses);
    t->path = before;
    forget(t, e);
}

void trace_effects(tracer *t, const effects *e)
{
    use_blindly(t, e, NULL, NULL, 1, 0);
}

static bool is_in_array(value at)
{
    return at.object && at.object->array;
}

static bool is_in_group_array(const tracer *t, value at)
{
    if (at.object && is_local_array(t, at.object)) return true;
    return at.object && at.object->var && at.object->var->is_group &&
           at.object->var->type->kind == TYPE_ARRAY;
}

static bool is_known_variable(value at)
{
    return at.object && !at.object->array && poly_is_constant(at.number) && !at.fits &&
           (uint64_t)poly_constant_term(at.number) < (uint64_t)at.object->bytes;
}

static value use_lvalue(tracer *t, ir_expr *lvalue, const value *stored)
{
    const unsigned uses = stored ? USE_WRITE : USE_READ;
    place p = {.stored = stored};
    p.at = locate(t, lvalue, &p);
    if (is_in_group_array(t, p.at)) list_access(t, &p, lvalue, lvalue->type->bytes, uses);
    if (is_in_array(p.at)) {
        list_access(t, &p, lvalue, lvalue->type->bytes, uses);
    } else if (is_known_variable(p.at)) {
        const int64_t offset = poly_constant_term(p.at.number);
        if (!stored) return load_value(t, p.at.object, offset, lvalue->type);
        store_value(t, p.at.object, offset, lvalue->type, *stored);
    } else if (stored || !p.at.object) {
        const effects e = effects_on(t->call->frame, lvalue, uses);
        use_blindly(t, &e, p.at.object, lvalue, lvalue->type->bytes, uses);
    }
    if (stored || !(is_in_array(p.at) || is_in_group_array(t, p.at))) return (value){0};
    const origin load = {NULL, p.at.object, p.at.number};
    return name_load(t, (value){.origins = arena_copy(t->m->memory, &load, sizeof load)}, p.at,
                     lvalue->type);
}

void trace_store(tracer *t, ir_expr *lvalue, value v)
{
    use_lvalue(t, lvalue, &v);
}

void trace_use(tracer *t, ir_expr *pointer, value at, int64_t bytes, unsigned uses)
{
    if (is_in_array(at)) {
        list_access(t, &(place){.at = at}, NULL, bytes < 0 ? 1 : bytes, uses);
        return;
    }
    const effects e = effects_through(t->call->frame, pointer, bytes, uses);
    use_blindly(t, &e, NULL, NULL, bytes < 0 ? 1 : bytes, uses);
}

value trace_expr(tracer *t, ir_expr *expr)
{
    if (t->call->frame != t->trace->points->root) t->budget--;
    value operands[2];
    switch (expr->kind) {
    case EXPR_CONSTANT:
        if (!is_integer(expr->type))
            return (value){VALUE_REAL, .real = uniform_of(t->m, expr, NULL, 0)};
        return (value){VALUE_INTEGER, .wraps = expr->type == &ir_u64,
                       .number = poly_constant(t->m, expr->integer)};
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: return use_lvalue(t, expr, NULL);
    case EXPR_ADDRESS:
    case EXPR_OFFSET: return trace_pointer(t, expr, 0, NULL);
    case EXPR_CONVERT: return convert(t, expr, trace_expr(t, expr->a));
    case EXPR_SELECT: return trace_select(t, expr);
    case EXPR_BUILTIN: return trace_builtin(t, expr);
    case EXPR_CALL: return trace_call(t, expr);
    case EXPR_STRING: return (value){0};
    default:
        if (expr->op == OP_AND || expr->op == OP_OR) return trace_logic(t, expr);
        operands[0] = trace_expr(t, expr->a);
        if (expr->b) operands[1] = trace_expr(t, expr->b);
        if (expr->kind == EXPR_DISTANCE) return (value){0};
        return operate(t, expr, operands, expr->b ? 2 : 1);
    }
}
