/* Makes group code fit for a device where every thread runs it. Each thread keeps its own copy of
 * the group's variables and computes it alike, which costs no barrier. The exceptions are shared:
 * what items write, what is large, and what a shared pointer can point at. A statement that writes
 * anything but private copies goes into a STMT_ONCE, and hands what else it writes to the other
 * threads through shared variables. */
#include <stb_ds.h>

#include "analysis/points_to.h"
#include "passes/passes.h"

enum { MAX_PRIVATE_ARRAY_BYTES = 128, MAX_PRIVATE_BYTES = 1024 };

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    points *points;
    bool is_planning; /* variables are still becoming shared, so nothing is wrapped yet */
    bool changed;
} sharer;

static void share(sharer *s, object *o)
{
    if (!belongs_to_group(o) || o->var->is_shared) return;
    o->var->is_shared = s->changed = true;
    FOR_EACH(slot, o->contents) share(s, slot->to.object);
    FOR_EACH(slot, s->points->leaked) share(s, slot->to.object);
}

static ir_var *new_group_var(ir_unit *unit, const char *name, const ir_type *type, ir_place place)
{
    ir_var *var = ir_new_var(unit, name, type, place);
    var->is_group = true;
    return var;
}

static ir_stmt *assign_at(ir_unit *unit, ir_var *var, ir_expr *value, ir_place place)
{
    ir_stmt *stmt = ir_assign(unit, ir_use(unit, var), value);
    stmt->place = place;
    return stmt;
}

/* ---- Reads that other groups can change ---- */

/* Threads that each made such a read could disagree, and part ways at a barrier. */
static bool reads_atomic_array(const effects *e)
{
    FOR_EACH(r, e->regions)
        if (r->object->array && r->object->array->is_atomic) return true;
    return false;
}

/* Moves such a read out of a condition or a declaration, into an assignment that can be wrapped. */
static void isolate_read(sharer *s, ir_stmt *stmt, ir_block *out)
{
    ir_unit *unit = s->unit;
    if (stmt->kind != STMT_IF && stmt->kind != STMT_SWITCH && stmt->kind != STMT_LOOP &&
        stmt->kind != STMT_DECLARE)
        return;
    const effects e = effects_of_expr(s->points->root, stmt->value);
    if (!reads_atomic_array(&e)) return;
    ir_var *seen = new_group_var(unit, "seen", stmt->value->type, stmt->place);
    ir_block read = {0};
    ir_append(&read, ir_declare(unit, seen, NULL));
    ir_append(&read, assign_at(unit, seen, stmt->value, stmt->place));
    stmt->value = ir_use(unit, seen);
    if (stmt->kind != STMT_LOOP) {
        append_block(out, read);
        return;
    }
    ir_stmt *test = wrap_stmt(unit, STMT_IF, ir_new_stmt(unit, STMT_BREAK, stmt->place));
    test->value = ir_unary(unit, OP_NOT, stmt->value);
    ir_append(&read, test);
    append_block(&read, stmt->body);
    stmt->body = read;
    stmt->value = NULL;
}

static void isolate_reads(sharer *s, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt->kind != STMT_ITEMS) {
            isolate_reads(s, &stmt->body);
            isolate_reads(s, &stmt->other);
            isolate_read(s, stmt, block);
        }
        ir_append(block, stmt);
    }
}

/* ---- The first values of shared variables ---- */

static ir_stmt *clear_by_items(ir_unit *unit, ir_var *array, ir_place place)
{
    const ir_type *type = array->type->element;
    ir_stmt *loop = ir_new_stmt(unit, STMT_ITEMS, place);
    loop->var = ir_new_var(unit, "element", &ir_i32, place);
    LIST_PUSH(unit->memory, loop->arguments, ir_integer(unit, &ir_i32, 0));
    LIST_PUSH(unit->memory, loop->arguments, ir_integer(unit, &ir_i32, array->type->count));
    ir_expr *start = ir_address(unit, ir_use(unit, array));
    ir_expr *element = ir_new_expr(unit, EXPR_OFFSET, start->type, place);
    element->a = start;
    element->b = ir_convert(unit, ir_use(unit, loop->var), &ir_i64);
    ir_expr *zero = type->kind == TYPE_FLOAT ? ir_real(unit, type, 0) : ir_integer(unit, type, 0);
    zero->place = place;
    ir_append(&loop->body, ir_assign(unit, ir_deref(unit, element), zero));
    return loop;
}

static bool items_can_clear(const ir_type *type)
{
    return type->kind == TYPE_ARRAY && ir_is_arithmetic(type->element) && type->count > 1 &&
           type->count <= INT32_MAX;
}

static ir_stmt *clear(ir_unit *unit, ir_var *var, ir_place place)
{
    if (items_can_clear(var->type)) return clear_by_items(unit, var, place);
    ir_stmt *fill = ir_new_stmt(unit, STMT_FILL, place);
    LIST_PUSH(unit->memory, fill->arguments, ir_address(unit, ir_use(unit, var)));
    LIST_PUSH(unit->memory, fill->arguments, ir_integer(unit, &ir_i32, 0));
    LIST_PUSH(unit->memory, fill->arguments, ir_integer(unit, &ir_u64, var->type->bytes));
    return fill;
}

/* The array that a statement is `memset(array, 0, sizeof array)` of, or NULL. */
static ir_var *cleared_array(const ir_stmt *stmt)
{
    if (stmt->kind != STMT_FILL || stmt->arguments.items[0]->kind != EXPR_ADDRESS) return NULL;
    ir_var *var = stmt->arguments.items[0]->a->var;
    const bool is_whole =
        var && items_can_clear(var->type) && bytes_moved(stmt) == var->type->bytes;
    return is_whole && is_integer_constant(stmt->arguments.items[1], 0) ? var : NULL;
}

static void split_declarations(ir_unit *unit, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        ir_var *cleared = cleared_array(stmt);
        ir_append(block, cleared && cleared->is_shared ? clear(unit, cleared, stmt->place) : stmt);
        if (stmt->kind == STMT_ITEMS) continue;
        split_declarations(unit, &stmt->body);
        split_declarations(unit, &stmt->other);
        if (stmt->kind != STMT_DECLARE || !stmt->var->is_shared) continue;
        if (stmt->zeroed) ir_append(block, clear(unit, stmt->var, stmt->place));
        if (stmt->value) ir_append(block, assign_at(unit, stmt->var, stmt->value, stmt->place));
        stmt->zeroed = false;
        stmt->value = NULL;
    }
}

/* ---- STMT_ONCE ---- */

static bool needs_one_thread(const effects *e)
{
    FOR_EACH(r, e->regions)
        if (r->uses & USE_WRITE && (r->object->array || r->object->var->is_shared)) return true;
    return e->prints || e->reduces || reads_atomic_array(e);
}

typedef struct {
    ir_var *key;
} var_set;

static bool note_declaration(ir_stmt *stmt, void *set)
{
    if (stmt->kind == STMT_DECLARE) hmputs(*(var_set **)set, (var_set){stmt->var});
    return true;
}

/* The private variables that a statement writes and that outlive it. */
static var_list results_of(sharer *s, ir_stmt *stmt, const effects *e)
{
    var_list results = {0};
    var_set *known = NULL;
    ir_walk_stmt(stmt, &(ir_visitor){.stmt = note_declaration, .context = &known});
    FOR_EACH(r, e->regions) {
        ir_var *var = r->object->var;
        if (!(r->uses & USE_WRITE) || !belongs_to_group(r->object) || var->is_shared ||
            hmgeti(known, var) >= 0)
            continue;
        hmputs(known, (var_set){var});
        LIST_PUSH(s->points->memory, results, var);
    }
    hmfree(known);
    return results;
}

static bool can_wrap(ir_stmt *stmt, var_list results)
{
    /* Smaller pieces leave the results to every thread. In a loop they would cost barriers. */
    if (results.count && (stmt->kind == STMT_IF || stmt->kind == STMT_BLOCK)) return false;
    return !stmt_contains(stmt, STMT_ITEMS) && !stmt_contains(stmt, STMT_LABEL) &&
           !find_escape((ir_block){stmt, stmt}, false);
}

static void wrap(ir_unit *unit, ir_stmt *stmt, var_list results, ir_block *out)
{
    const ir_place place = stmt->place;
    if (!results.count && out->last && out->last->kind == STMT_ONCE) {
        ir_append(&out->last->body, stmt);
        return;
    }
    ir_stmt *once = wrap_stmt(unit, STMT_ONCE, stmt);
    ir_block copies = {0};
    FOR_EACH(result, results) {
        const char *name = arena_format(unit->memory, "%s_shared", (*result)->name);
        ir_var *shared = new_group_var(unit, name, (*result)->type, place);
        shared->is_shared = true;
        ir_append(out, ir_declare(unit, shared, NULL));
        ir_append(&once->body, assign_at(unit, shared, ir_use(unit, *result), place));
        ir_append(&copies, assign_at(unit, *result, ir_use(unit, shared), place));
    }
    ir_append(out, once);
    append_block(out, copies);
}

static void wrap_block(sharer *s, ir_block *block);

static void visit(sharer *s, ir_stmt *stmt, ir_block *out)
{
    frame *root = s->points->root;
    const effects e = effects_of_stmt(root, stmt);
    if (stmt->kind == STMT_ITEMS) {
        FOR_EACH(r, e.regions)
            if (r->uses & USE_WRITE) share(s, r->object);
    } else if (stmt->kind == STMT_DECLARE) {
        const ir_type *type = stmt->var->type;
        if (stmt->var->length ||
            type->bytes > (type->kind == TYPE_ARRAY ? MAX_PRIVATE_ARRAY_BYTES : MAX_PRIVATE_BYTES))
            share(s, object_of(root, stmt->var));
    } else {
        const var_list results = results_of(s, stmt, &e);
        const bool wraps = needs_one_thread(&e) && can_wrap(stmt, results);
        if (wraps && !s->is_planning) {
            wrap(s->unit, stmt, results, out);
            return;
        }
        /* An array cannot be assigned, and a pointer may point at one thread's own variable. */
        FOR_EACH(result, results)
            if (wraps &&
                ((*result)->type->kind == TYPE_ARRAY || ir_holds_pointers((*result)->type)))
                share(s, object_of(root, *result));
        if (!wraps) {
            wrap_block(s, &stmt->body);
            wrap_block(s, &stmt->other);
        }
    }
    ir_append(out, stmt);
}

static void wrap_block(sharer *s, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) visit(s, stmt, block);
}

/* ---- Parameters ---- */

static bool skip_length(ir_stmt *stmt, void *pair)
{
    (void)pair;
    return stmt->kind != STMT_DECLARE || !stmt->var->length;
}

static bool rename_use(ir_expr *expr, void *pair)
{
    ir_var **from_to = pair;
    if (expr->var == from_to[0]) expr->var = from_to[1];
    return true;
}

/* Gives the group a copy of each parameter that it changes or shares. Returns whether any was. */
static bool copy_parameters(sharer *s)
{
    ir_function *function = s->kernel->function;
    const effects all = effects_of_block(s->points->root, function->body);
    bool copied = false;
    FOR_EACH(each, function->parameters) {
        ir_var *parameter = *each;
        const object *o = object_of(s->points->root, parameter);
        if (!parameter->is_shared && !(uses_of(&all, o) & USE_WRITE)) continue;
        ir_var *pair[] = {
            parameter, new_group_var(s->unit, parameter->name, parameter->type, parameter->place)};
        ir_walk_block(function->body, &(ir_visitor){skip_length, rename_use, pair});
        prepend_stmt(&function->body, ir_declare(s->unit, pair[1], ir_use(s->unit, parameter)));
        pair[1]->is_shared = parameter->is_shared;
        parameter->is_shared = false;
        copied = true;
    }
    return copied;
}

static void solve_again(sharer *s)
{
    points_destroy(s->points);
    s->points = points_solve(s->kernel);
}

void share_group_code(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    ir_block *body = &kernel->function->body;
    sharer s = {unit, kernel, points_solve(kernel), .is_planning = true};
    isolate_reads(&s, body);
    solve_again(&s);
    do {
        s.changed = copy_parameters(&s);
        if (s.changed) solve_again(&s);
        split_declarations(unit, body);
        wrap_block(&s, body);
    } while (s.changed);
    s.is_planning = false;
    wrap_block(&s, body);
    points_destroy(s.points);
}
