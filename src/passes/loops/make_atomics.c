/* Turns each atomic section into a device's atomic. The section's statements are read as a function
 * from the location's old value to its new one. A common function has an atomic of its own, and any
 * other is retried until a compare-and-exchange succeeds. If the section also captures a value,
 * its statements then run once more, on a copy of the old value. */
#include <string.h>

#include "passes/loops/loops.h"

/* What a variable holds, in terms of the old value. With no `var`, what the location does. */
typedef struct {
    const ir_var *var;
    ir_expr *value;
} binding;
typedef LIST(binding) bindings;

typedef struct {
    ir_unit *unit;
    ir_expr *location;
    ir_var *old;
    bindings known;
    var_list inner; /* those that the section declares */
    bool found, is_captured, is_too_hard;
} atomic;

/* ---- The location ---- */

static bool find_location(ir_expr *expr, void *context)
{
    atomic *a = context;
    a->found |= ir_expr_equal(expr, a->location);
    FOR_EACH(each, a->known) a->found |= each->var && expr->var == each->var;
    return !a->found;
}

/* Whether it uses the location, or a value that comes from there. */
static bool depends(atomic *a, ir_stmt *stmt)
{
    a->found = false;
    ir_walk_stmt(stmt, &(ir_visitor){NULL, find_location, a});
    return a->found;
}

static bool is_inner(const atomic *a, const ir_var *var)
{
    FOR_EACH(each, a->inner)
        if (*each == var) return true;
    return false;
}

typedef struct {
    atomic *a;
    stmt_list stores;
    LIST(ir_expr *) values;
} survey;

static bool survey_stmt(ir_stmt *stmt, void *context)
{
    survey *s = context;
    arena *memory = s->a->unit->memory;
    if (stmt->var) LIST_PUSH(memory, s->a->inner, stmt->var);
    if (stmt->value) LIST_PUSH(memory, s->values, stmt->value);
    if (stmt->kind == STMT_ASSIGN && !is_inner(s->a, root_var(stmt->target)))
        LIST_PUSH(memory, s->stores, stmt);
    return true;
}

/* What `v = x` loads. */
static ir_expr *loaded(const atomic *a, ir_block body, ir_expr *value)
{
    while (value->kind == EXPR_CONVERT) value = value->a;
    if (value->kind != EXPR_VAR || !is_inner(a, value->var))
        return value->kind >= EXPR_VAR && value->kind <= EXPR_MEMBER ? value : NULL;
    const stmt_list statements = flat_statements(a->unit, body);
    FOR_EACH(stmt, statements)
        if (assigned_var(*stmt) == value->var && (*stmt)->value)
            return loaded(a, body, (*stmt)->value);
    return NULL;
}

/* Such as the result of a comparison, which the section sets and then reads. */
static bool is_iterations_own(const ir_expr *lvalue)
{
    const ir_var *var = root_var(lvalue);
    return var && var->storage != VAR_GLOBAL;
}

static ir_expr *location_of(atomic *a, const ir_stmt *section)
{
    const char *form = ir_attribute_text(section->attributes, "atomic");
    survey s = {.a = a};
    ir_walk_block(section->body, &(ir_visitor){survey_stmt, NULL, &s});
    if (!s.stores.count) return NULL;
    const ir_stmt *last = s.stores.items[s.stores.count - 1];
    if (!strcmp(form, "read")) return loaded(a, section->body, last->value);
    FOR_EACH(store, s.stores) {
        if (is_iterations_own((*store)->target)) continue;
        a->location = (*store)->target;
        a->found = false;
        FOR_EACH(value, s.values) ir_walk_expr(*value, &(ir_visitor){NULL, find_location, a});
        if (a->found && strcmp(form, "write") != 0) return a->location;
    }
    return last->target;
}

bool is_atomic_on(ir_unit *unit, const ir_stmt *section, const ir_expr *lvalue)
{
    return lvalue && ir_attribute_of(section->attributes, "atomic") &&
           ir_expr_equal(location_of(&(atomic){.unit = unit}, section), lvalue);
}

/* ---- The new value ---- */

static binding *binding_of(bindings known, const ir_var *var)
{
    FOR_EACH(each, known)
        if (each->var == var) return each;
    return NULL;
}

static bool put_known(ir_expr *expr, void *context)
{
    const atomic *a = context;
    const binding *known = ir_expr_equal(expr, a->location) ? binding_of(a->known, NULL)
                           : expr->var                      ? binding_of(a->known, expr->var)
                                                            : NULL;
    if (known) *expr = *ir_copy_expr(a->unit, known->value);
    return !known;
}

static ir_expr *evaluated(atomic *a, const ir_expr *expr)
{
    ir_expr *copy = ir_copy_expr(a->unit, expr);
    ir_walk_expr(copy, &(ir_visitor){NULL, put_known, a});
    return copy;
}

static void bind(atomic *a, const ir_var *var, ir_expr *value)
{
    if (binding_of(a->known, var))
        binding_of(a->known, var)->value = value;
    else
        LIST_PUSH(a->unit->memory, a->known, (binding){var, value});
}

static void follow(atomic *a, const ir_stmt *stmt);

static bindings follow_branch(atomic *a, bindings before, ir_block branch)
{
    a->known = (bindings){0};
    FOR_EACH(each, before) bind(a, each->var, each->value);
    FOR_STATEMENTS(stmt, branch) follow(a, stmt);
    return a->known;
}

static void follow_if(atomic *a, const ir_stmt *stmt)
{
    const ir_expr *test = evaluated(a, stmt->value);
    const bindings before = a->known, yes = follow_branch(a, before, stmt->body);
    follow_branch(a, before, stmt->other);
    FOR_EACH(each, yes) {
        const binding *no = binding_of(a->known, each->var);
        ir_expr *value = each->value;
        if (no && no->value != value)
            value = ir_select(a->unit, ir_copy_expr(a->unit, test), value, no->value);
        bind(a, each->var, value);
    }
}

static void follow(atomic *a, const ir_stmt *stmt)
{
    const ir_var *var = assigned_var(stmt);
    if (stmt->kind == STMT_IF) {
        follow_if(a, stmt);
    } else if (stmt->kind == STMT_BLOCK) {
        FOR_STATEMENTS(inner, stmt->body) follow(a, inner);
    } else if (stmt->kind == STMT_ASSIGN && ir_expr_equal(stmt->target, a->location)) {
        bind(a, NULL, evaluated(a, stmt->value));
    } else if (stmt->kind == STMT_ASSIGN || stmt->kind == STMT_DECLARE) {
        if (var && stmt->value) bind(a, var, evaluated(a, stmt->value));
        a->is_captured |= !is_inner(a, var);
    } else {
        a->is_too_hard = true;
    }
}

/* ---- The atomic ---- */

static void write_atomic(stmt_writer w, ir_var *result, ir_atomic kind, ir_expr *const *operands)
{
    ir_stmt *stmt = write_stmt(w, ir_new_stmt(w.unit, STMT_ATOMIC, w.place));
    stmt->atomic = kind;
    stmt->target = result ? ir_use(w.unit, result) : NULL;
    for (; *operands; operands++) LIST_PUSH(w.unit->memory, stmt->arguments, *operands);
}

/* Within conversions that lose no bit of the location. */
static ir_expr *within_conversions(ir_expr *expr, const ir_type *type)
{
    while (expr->kind == EXPR_CONVERT && type->kind == TYPE_INT &&
           expr->a->type->kind == TYPE_INT && expr->a->type->bytes >= type->bytes)
        expr = expr->a;
    return expr;
}

/* Gives the operand, or NULL if no atomic computes this value. */
static ir_expr *match_atomic(const atomic *a, ir_expr *value, ir_atomic *kind)
{
    static const struct {
        ir_op op;
        ir_atomic kind;
    } rows[] = {{OP_ADD, ATOMIC_ADD},   {OP_SUBTRACT, ATOMIC_SUB}, {OP_BIT_AND, ATOMIC_AND},
                {OP_BIT_OR, ATOMIC_OR}, {OP_BIT_XOR, ATOMIC_XOR},  {OP_MIN, ATOMIC_MIN},
                {OP_MAX, ATOMIC_MAX}};
    const ir_type *type = a->old->type;
    *kind = value->var == a->old ? ATOMIC_LOAD : ATOMIC_EXCHANGE;
    if (value->var == a->old) return ir_convert(a->unit, ir_integer(a->unit, &ir_i32, 0), type);
    if (!expr_mentions(value, a->old)) return value;
    if (value->kind != EXPR_BUILTIN) value = within_conversions(value, type);
    const bool is_pair =
        value->kind == EXPR_BUILTIN && value->arguments.count == 2 && value->type == type;
    if (value->kind != EXPR_BINARY && !is_pair) return NULL;
    ir_expr *own = is_pair ? value->arguments.items[0] : value->a;
    ir_expr *term = is_pair ? value->arguments.items[1] : value->b;
    if (value->op != OP_SUBTRACT && !expr_mentions(own, a->old)) {
        ir_expr *first = own;
        own = term;
        term = first;
    }
    if (within_conversions(own, type)->var != a->old || expr_mentions(term, a->old)) return NULL;
    for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
        *kind = rows[k].kind;
        if (rows[k].op == value->op) return ir_convert(a->unit, term, type);
    }
    return NULL;
}

/* Devices exchange bytes and shorts only by comparison, so that is their load too. */
static void write_retries(const atomic *a, stmt_writer w, ir_expr *address, ir_expr *value)
{
    ir_unit *unit = a->unit;
    const ir_type *type = a->old->type, *word = ir_integer_type(type->bytes, false);
    ir_var *pointer =
        write_let(w, "location", ir_convert(unit, address, ir_pointer_type(unit, word)));
    ir_var *seen = write_unset(w, "seen", word);
    ir_expr *zero = ir_integer(unit, word, 0);
    if (word->bytes >= 4)
        write_atomic(w, seen, ATOMIC_LOAD, IR_LIST(ir_use(unit, pointer), zero));
    else
        write_atomic(w, seen, ATOMIC_COMPARE_EXCHANGE,
                     IR_LIST(ir_use(unit, pointer), zero, ir_copy_expr(unit, zero)));
    w = write_while(w, NULL);
    ir_var *expected = write_let(w, "expected", ir_use(unit, seen));
    write_set(w, ir_use(unit, a->old), from_bits(unit, ir_use(unit, seen), type));
    ir_var *next = write_let(w, "next", to_bits(unit, value));
    write_atomic(write_if(w, ir_binary(unit, OP_NOT_EQUAL, ir_use(unit, next), ir_use(unit, seen))),
                 seen, ATOMIC_COMPARE_EXCHANGE,
                 IR_LIST(ir_use(unit, pointer), ir_use(unit, next), ir_use(unit, expected)));
    write_stmt(write_if(w, ir_binary(unit, OP_EQUAL, ir_use(unit, seen), ir_use(unit, expected))),
               ir_new_stmt(unit, STMT_BREAK, w.place));
}

static void write_exchange(const atomic *a, stmt_writer w)
{
    ir_unit *unit = a->unit;
    ir_expr *location = ir_copy_expr(unit, a->location);
    ir_expr *address = location->kind == EXPR_DEREF ? location->a : ir_address(unit, location);
    ir_expr *value = binding_of(a->known, NULL)->value;
    ir_atomic kind;
    ir_expr *operand = location->type->bytes >= 4 ? match_atomic(a, value, &kind) : NULL;
    if (!operand || a->is_captured) write_stmt(w, ir_declare(unit, a->old, NULL));
    if (operand)
        write_atomic(w, a->is_captured ? a->old : NULL, kind, IR_LIST(address, operand));
    else
        write_retries(a, w, address, value);
}

/* ---- Sections ---- */

static void lower(loop_view *l, ir_stmt *section, bool may_wait)
{
    ir_unit *unit = l->unit;
    atomic a = {.unit = unit};
    a.location = ir_copy_expr(unit, location_of(&a, section));
    section->attributes = NULL;
    if (!a.location || is_iterations_own(a.location)) return;
    if (!ir_is_arithmetic(a.location->type)) {
        ir_error(unit, section->place, "a device has atomics only for integers and real numbers");
        return;
    }
    a.old = ir_new_var(unit, "old", a.location->type, section->place);
    bind(&a, NULL, ir_use(unit, a.old));
    const stmt_list statements = flat_statements(unit, take_block(&section->body));
    ir_block core = {0};
    FOR_EACH(stmt, statements) {
        const bool is_core = depends(&a, *stmt);
        if (is_core) follow(&a, *stmt);
        ir_append(is_core ? &core : &section->body, *stmt);
    }
    if (a.is_too_hard)
        ir_error(unit, section->place,
                 "this atomic passes the old value to a function with effects; call that first");
    if (a.is_captured && may_wait)
        ir_error(unit, section->place,
                 "this atomic is read in a loop that does not count, so one iteration may be "
                 "waiting for another");
    write_exchange(&a, (stmt_writer){unit, &section->body, section->place});
    a.known.count = 0;
    bind(&a, NULL, ir_use(unit, a.old));
    ir_walk_block(core, &(ir_visitor){NULL, put_known, &a});
    if (a.is_captured) append_block(&section->body, core);
    note_mapping(l, "atomics");
}

static void lower_block(loop_view *l, ir_block block, bool may_wait)
{
    FOR_STATEMENTS(stmt, block) {
        if (ir_attribute_of(stmt->attributes, "atomic")) {
            lower(l, stmt, may_wait);
        } else if (!is_section(stmt)) {
            const bool is_open = stmt->kind == STMT_LOOP && !read_counter(stmt, &(loop_counter){0});
            lower_block(l, stmt->body, may_wait || is_open);
            lower_block(l, stmt->other, may_wait || is_open);
        }
    }
}

void make_atomics(loop_view *l)
{
    lower_block(l, l->launch->body, jumps_backwards(l->unit, l->launch->body));
}
