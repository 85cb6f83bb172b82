/* What the trace knows of each variable. Writes pile up and are never changed, so a struct's value
 * is just a pointer to the pile, and a branch is undone by popping. */
#include "analysis/tracer.h"

static const cell **contents_of(tracer *t, const object *o)
{
    while (t->contents.count <= o->id) LIST_PUSH(t->m->memory, t->contents, NULL);
    return &t->contents.items[o->id];
}

static const uniform *element_of(algebra *m, const uniform *array, int64_t index)
{
    const ir_type *type = array->expr.type, *pointer = ir_pointer_type(m->unit, type);
    const uniform *operands[] = {
        uniform_of(m, &(ir_expr){.kind = EXPR_ADDRESS, .type = pointer}, &array, 1),
        uniform_of_poly(m, poly_constant(m, index), &ir_i64)};
    const uniform *at =
        uniform_of(m, &(ir_expr){.kind = EXPR_OFFSET, .type = pointer}, operands, 2);
    return uniform_of(m, &(ir_expr){.kind = EXPR_DEREF, .type = type->element}, &at, 1);
}

/* The member of that type, at an offset into a uniform lvalue. */
static const uniform *member_at(algebra *m, const uniform *whole, int64_t offset,
                                const ir_type *type)
{
    if (!whole) return NULL;
    const ir_type *outer = whole->expr.type;
    if (outer->kind == TYPE_ARRAY)
        return member_at(m, element_of(m, whole, offset / outer->element->bytes),
                         offset % outer->element->bytes, type);
    FOR_EACH(field, outer->fields) {
        if (offset < field->offset || offset >= field->offset + field->type->bytes) continue;
        const ir_expr model = {.kind = EXPR_MEMBER, .type = field->type, .field = field};
        const uniform *found =
            member_at(m, uniform_of(m, &model, &whole, 1), offset - field->offset, type);
        if (found) return found;
    }
    return offset == 0 && ir_type_equal(outer, type) ? whole : NULL;
}

static value load_argument(tracer *t, ir_var *parameter, int64_t offset, const ir_type *type)
{
    points *p = t->trace->points;
    const ir_expr model = {.kind = EXPR_VAR, .type = parameter->type, .var = parameter};
    const uniform *u = member_at(t->m, uniform_of(t->m, &model, NULL, 0), offset, type);
    if (type->kind == TYPE_POINTER) {
        FOR_EACH(array, p->kernel->arrays)
            if (array->offset == parameter->offset + offset)
                return (value){VALUE_POINTER, .number = poly_constant(t->m, 0), .real = u,
                               .object = object_of_array(p, array)};
        return (value){0};
    }
    if (type->kind == TYPE_FLOAT) return (value){VALUE_REAL, .real = u};
    return (value){VALUE_INTEGER, .wraps = type == &ir_u64, .number = poly_uniform(t->m, u)};
}

static value load_cells(tracer *t, const cell *c, int64_t offset, const ir_type *type)
{
    if (type->kind == TYPE_RECORD)
        return c && c->type == type && c->low == offset
                   ? c->value
                   : (value){VALUE_RECORD, .cells = c, .shift = offset};
    while (c && (c->high <= offset || offset + type->bytes <= c->low)) c = c->earlier;
    if (!c || !c->type || offset < c->low || c->high < offset + type->bytes) return (value){0};
    const value *v = &c->value;
    const int64_t inner = v->shift + offset - c->low;
    switch (v->kind) {
    case VALUE_RECORD: return load_cells(t, v->cells, inner, type);
    case VALUE_ARGUMENT: return load_argument(t, v->object->var, inner, type);
    case VALUE_ZERO: return is_integer(type) ? integer_value(poly_constant(t->m, 0)) : (value){0};
    case VALUE_POINTER: return type->kind == TYPE_POINTER ? *v : (value){0};
    default: return type == c->type ? *v : (value){0};
    }
}

value load_value(tracer *t, object *o, int64_t offset, const ir_type *type)
{
    if (o->var->data && type->kind == TYPE_INT && type != &ir_u64 &&
        offset + type->bytes <= o->bytes)
        return integer_value(poly_constant(t->m, ir_read_integer(type, o->var->data + offset)));
    const cell *last = *contents_of(t, o);
    return name_contents(t, load_cells(t, last, offset, type), last, offset, type);
}

static void push_cell(tracer *t, cell c)
{
    const cell **top = contents_of(t, c.object);
    c.earlier = *top;
    c.axes = open_axes(t);
    *top = arena_copy(t->m->memory, &c, sizeof c);
    LIST_PUSH(t->m->memory, t->trail, *top);
}

void store_value(tracer *t, object *o, int64_t offset, const ir_type *type, value v)
{
    const int64_t high = type->bytes > 0 ? offset + type->bytes : o->bytes;
    push_cell(t, (cell){NULL, o, offset, high, type, .value = v});
}

value load_var(tracer *t, ir_var *var)
{
    return load_value(t, object_of(t->call->frame, var), 0, var->type);
}

void store_var(tracer *t, ir_var *var, value v)
{
    store_value(t, object_of(t->call->frame, var), 0, var->type, v);
}

void forget(tracer *t, const effects *e)
{
    FOR_EACH(r, e->regions) {
        const cell *top = *contents_of(t, r->object);
        /* A symbol stands for what one cell holds, so a new value needs a new cell. */
        const bool is_forgotten = !top || (t->trace->scope != TRACE_SYMBOLS && !top->type &&
                                           top->low <= r->low && r->high <= top->high);
        if (r->uses & (USE_WRITE | USE_REDUCE) && !is_forgotten)
            push_cell(t, (cell){.object = r->object, .low = r->low, .high = r->high});
    }
}

/* ---- Branches ---- */

cell_list undo_writes(tracer *t, int mark)
{
    cell_list writes = {0};
    for (int k = mark; k < t->trail.count; k++) LIST_PUSH(t->m->memory, writes, t->trail.items[k]);
    while (t->trail.count > mark) {
        const cell *c = t->trail.items[--t->trail.count];
        *contents_of(t, c->object) = c->earlier;
    }
    return writes;
}

void redo_writes(tracer *t, cell_list writes)
{
    FOR_EACH(c, writes) {
        *contents_of(t, (*c)->object) = *c;
        LIST_PUSH(t->m->memory, t->trail, *c);
    }
}

const origin *join_origins(tracer *t, const origin *a, const origin *b)
{
    enum { MAX_ORIGINS = 8 };
    for (int k = 0; a && k < MAX_ORIGINS; a = a->rest, k++)
        b = arena_copy(t->m->memory, &(origin){b, a->object, a->offset}, sizeof *a);
    return b;
}

value choose_value(tracer *t, value choice, value yes, value no)
{
    algebra *m = t->m;
    if (poly_is_constant(choice.number)) return choice.number->count ? yes : no;
    if (yes.kind != no.kind || yes.object != no.object ||
        (yes.kind != VALUE_INTEGER && yes.kind != VALUE_POINTER))
        return (value){.origins = join_origins(t, yes.origins, no.origins)};
    /* A uniform choice is 1 or 0, so it can weight the difference. */
    const poly *change = poly_add(m, yes.number, -1, no.number);
    if (change && change->count) change = poly_multiply(m, choice.number, change);
    const poly *number = poly_add(m, no.number, 1, change);
    return (value){yes.kind,
                   .wraps = yes.wraps || no.wraps,
                   .number = number ? number : name_either(t, choice.test, yes, no),
                   .fits = fits_join(m, yes.fits, no.fits),
                   .test = yes.test == no.test ? yes.test : NULL,
                   .object = yes.object};
}

/* What each of the places holds at the end of a branch. */
static value *values_after(tracer *t, cell_list branch, cell_list places)
{
    value *values = ARENA_ARRAY(t->m->memory, value, places.count);
    const int mark = t->trail.count;
    redo_writes(t, branch);
    for (int k = 0; k < places.count; k++) {
        const cell *c = places.items[k];
        if (c->type && c->type->kind != TYPE_ARRAY)
            values[k] = load_value(t, c->object, c->low, c->type);
    }
    undo_writes(t, mark);
    return values;
}

/* A variable with no earlier contents was declared in the branch, and ends with it. */
static void add_places(tracer *t, cell_list *places, cell_list writes)
{
    FOR_EACH(c, writes)
        if (*contents_of(t, (*c)->object)) LIST_PUSH(t->m->memory, *places, *c);
}

void merge_writes(tracer *t, value choice, cell_list yes, cell_list no)
{
    cell_list places = {0};
    add_places(t, &places, yes);
    add_places(t, &places, no);
    const value *if_yes = values_after(t, yes, places), *if_no = values_after(t, no, places);
    for (int k = 0; k < places.count; k++) {
        cell merged = *places.items[k];
        merged.value = choose_value(t, choice, if_yes[k], if_no[k]);
        push_cell(t, merged);
    }
}
