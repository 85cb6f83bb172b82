/* Statements, with their checks: each item and group is announced to the device, a group's
 * variables are given lives, and what a statement reads is checked before what it writes. */
#include <stb_ds.h>

#include "analysis/points_to.h"
#include "passes/check/check.h"
#include "passes/check/state.h"
#include "passes/host/host.h"
#include "passes/thread_parameter.h"

static void check_block(checker *c, points *p, ir_block block);

static void write_telling(checker *c, stmt_writer w, const char *name, int site,
                          ir_expr *const *rest)
{
    write_stmt(w, ir_perform(c->unit, NULL, ask_device(c, name, &ir_void, site, rest)));
}

/* The block starts with a call that takes nothing but `check`. */
static void announce(checker *c, ir_block *block, ir_place place, const char *name)
{
    prepend_stmt(block, support_call(c->unit, name, IR_LIST(ir_use(c->unit, c->check))));
    block->first->place = place;
}

/* ---- Group variables ---- */

static bool track_address(ir_expr *expr, void *context)
{
    checker *c = context;
    const ir_var *var = expr->kind == EXPR_ADDRESS ? variable_holding(expr->a) : NULL;
    if (var && var->is_group && var->storage == VAR_LOCAL) hmput(c->tracked, var, NULL);
    return true;
}

ir_expr *variable_bytes(checker *c, const ir_var *var)
{
    ir_unit *unit = c->unit;
    if (!var->length) return ir_integer(unit, &ir_i64, var->type->bytes);
    return ir_binary(unit, OP_MULTIPLY, ir_copy_expr(unit, var->length),
                     ir_integer(unit, &ir_i64, var->type->element->bytes));
}

static ir_expr *address_of(checker *c, ir_var *var)
{
    return ir_address(c->unit, ir_use(c->unit, var));
}

static void write_birth(checker *c, stmt_writer w, ir_var *var)
{
    write_telling(c, w, "declare", variable_site(c, var),
                  IR_LIST(address_of(c, var), variable_bytes(c, var)));
}

/* A jump may pass a declaration, so tracked variables also start their lives with the group. */
static void hoist_tracked(checker *c, ir_function *function)
{
    const ir_block body = take_block(&function->body);
    const stmt_writer w = write_into(c->unit, function);
    for (ptrdiff_t k = 0; k < hmlen(c->tracked); k++) {
        ir_var *var = (ir_var *)c->tracked[k].key;
        write_stmt(w, ir_declare(c->unit, var, NULL));
        write_birth(c, w, var);
    }
    append_block(&function->body, body);
}

static void write_group_declaration(checker *c, stmt_writer w, ir_stmt *stmt)
{
    ir_var *var = stmt->var;
    write_birth(c, w, var);
    if (!stmt->value && !stmt->zeroed) return;
    stmt->value = checked_value(c, stmt->value);
    write_stmt(w, initialisation(c->unit, stmt));
    if (var->type->kind < TYPE_ARRAY) return;
    const weft_check_site details = {.array = -1, .flags = WEFT_CHECK_WRITES | WEFT_CHECK_DIRECT};
    write_telling(c, w, "touch", add_site(c, stmt->place, NULL, details),
                  IR_LIST(address_of(c, var), address_of(c, var), variable_bytes(c, var)));
}

/* ---- Item loops ---- */

/* The items of a loop that runs in order may depend on each other, so they get no times of their
 * own. Each is announced as a loop of one, for the sake of messages. */
static void write_nest(checker *c, points *p, stmt_writer w, ir_stmt *items, int depth,
                       bool in_order)
{
    ir_unit *unit = c->unit;
    w.place = items->place;
    const int site = add_site(c, items->place, items->var->name, (weft_check_site){.array = -1});
    ir_expr **bounds = items->arguments.items;
    ir_var *told[2] = {items->var, items->var};
    for (int k = 0; k < 2; k++) {
        bounds[k] = checked_value(c, bounds[k]);
        if (!in_order)
            bounds[k] = ir_use(unit, told[k] = write_let(w, k ? "end" : "first", bounds[k]));
    }
    /* Between the checks' calls there is no register to spare for a wider counter. */
    ir_set_integer(unit, &items->attributes, "narrow", 1);
    ir_stmt *inner = inner_items(items);
    const ir_block body = take_block(&items->body);
    const stmt_writer inside = {unit, &items->body, items->place};
    write_telling(
        c, in_order ? inside : w, "begin_items", site,
        IR_LIST(ir_integer(unit, &ir_i32, depth), ir_use(unit, told[0]), ir_use(unit, told[1])));
    write_stmt(w, items);
    if (inner) {
        write_nest(c, p, inside, inner, depth + 1, in_order);
        return;
    }
    if (!in_order) announce(c, &items->body, items->place, "weft_check_next_item");
    check_block(c, p, body);
    append_block(&items->body, body);
}

/* Most reads of a tile come once it is full, in a loop that cannot race on it. */
static void write_items(checker *c, points *p, stmt_writer w, ir_stmt *items, const effects *used)
{
    const ir_type *settled = c->check->type->element->fields.items[0].type->element;
    FOR_EACH(region, used->regions) {
        const ir_var *var = region->object->var;
        if (!is_tracked(c, var) || hmget(c->tracked, var) ||
            uses_of(used, region->object) != USE_READ)
            continue;
        ir_var *held = write_let(w, "settled",
                                 ask_device(c, "settle", settled, variable_site(c, var), IR_NONE));
        hmput(c->tracked, var, held);
    }
    write_nest(c, p, w, items, 0, items->in_order);
    write_support(w, "weft_check_end_items", IR_LIST(ir_use(c->unit, c->check)));
    for (ptrdiff_t k = 0; k < hmlen(c->tracked); k++) c->tracked[k].value = NULL;
}

/* ---- Statements that write ---- */

static void write_store(checker *c, stmt_writer w, ir_stmt *stmt)
{
    ir_unit *unit = c->unit;
    ir_expr *target = stmt->target;
    if (!target || !is_watched(c, target)) {
        write_stmt(w, stmt);
        return;
    }
    ir_var *stored = write_unset(w, "stored", target->type);
    if (stmt->kind == STMT_ASSIGN)
        w.block->last->value = stmt->value;
    else
        write_stmt(w, stmt)->target = ir_use(unit, stored);
    write_set(w, checked_lvalue(c, target, WEFT_CHECK_WRITES), ir_use(unit, stored));
}

static void write_atomic(checker *c, stmt_writer w, ir_stmt *stmt)
{
    ir_unit *unit = c->unit;
    ir_expr **arguments = stmt->arguments.items;
    const int flags = WEFT_CHECK_ATOMIC | WEFT_CHECK_READS | WEFT_CHECK_WRITES |
                      (stmt->atomic == ATOMIC_EXCHANGE && !stmt->target ? WEFT_CHECK_BLIND : 0);
    for (int k = 1; k < stmt->arguments.count; k++)
        arguments[k] = ir_use(unit, write_let(w, "operand", checked_value(c, arguments[k])));
    arguments[0] = checked_pointer(c, arguments[0], flags,
                                   ir_integer(unit, &ir_i64, arguments[1]->type->bytes));
    write_store(c, w, stmt);
}

static void write_bytes(checker *c, stmt_writer w, ir_stmt *stmt)
{
    ir_unit *unit = c->unit;
    ir_expr **arguments = stmt->arguments.items;
    ir_var *bytes = write_let(w, "bytes", checked_value(c, arguments[2]));
    ir_expr *source =
        stmt->kind == STMT_FILL
            ? checked_value(c, arguments[1])
            : checked_pointer(c, arguments[1], WEFT_CHECK_READS | WEFT_CHECK_AGGREGATE,
                              ir_use(unit, bytes));
    arguments[2] = ir_use(unit, bytes);
    arguments[1] = ir_use(unit, write_let(w, "source", source));
    arguments[0] = checked_pointer(c, arguments[0], WEFT_CHECK_WRITES, ir_use(unit, bytes));
    write_stmt(w, stmt);
}

/* The term and the subscript of one of a kernel's reductions have checks too. */
static void check_reduction(checker *c, ir_stmt *stmt)
{
    ir_unit *unit = c->unit;
    const ir_accumulator *into = stmt->accumulator;
    if (!into->var->reduction) return;
    if (stmt->value->type->kind == TYPE_FLOAT && !into->drops_nan)
        stmt->value = ask_device(c, "term", stmt->value->type, add_reduction_site(c, stmt),
                                 IR_LIST(stmt->value));
    if (!ir_reduces_elements(into)) return;
    const int site = add_reduction_site(c, stmt);
    ir_expr *elements = member_named(unit, ir_use(unit, c->check), "elements");
    stmt->arguments.items[0] =
        checked_subscript(c, site, 1, NULL, stmt->arguments.items[0],
                          element_number(unit, elements, c->sites.items[site].array));
}

static void check_operands(checker *c, points *p, ir_stmt *stmt)
{
    ir_stmt *was;
    stmt->value = checked_value(c, stmt->value);
    FOR_EACH(argument, stmt->arguments) *argument = checked_value(c, *argument);
    if (stmt->kind == STMT_REDUCE) check_reduction(c, stmt);
    c->stmt = NULL;
    if (stmt->target && is_watched(c, stmt->target)) {
        const stmt_writer w = write_over(c->unit, stmt, &was);
        write_store(c, w, was);
        return;
    }
    if (stmt->target) stmt->target = checked_lvalue(c, stmt->target, WEFT_CHECK_WRITES);
    check_block(c, p, stmt->body);
    check_block(c, p, stmt->other);
}

static void check_stmt(checker *c, points *p, ir_stmt *stmt)
{
    if (stmt->place.line) c->place = stmt->place;
    const bool is_birth = stmt->kind == STMT_DECLARE && is_tracked(c, stmt->var);
    const bool moves_bytes = stmt->kind == STMT_COPY || stmt->kind == STMT_FILL;
    if (!is_birth && !moves_bytes && stmt->kind != STMT_ATOMIC && stmt->kind != STMT_ITEMS) {
        c->stmt = stmt;
        check_operands(c, p, stmt);
        return;
    }
    const effects used =
        stmt->kind == STMT_ITEMS && p ? effects_of_stmt(p->root, stmt) : (effects){0};
    ir_stmt *was;
    const stmt_writer w = write_over(c->unit, stmt, &was);
    if (was->kind == STMT_ITEMS)
        write_items(c, p, w, was, &used);
    else
        (is_birth ? write_group_declaration : moves_bytes ? write_bytes : write_atomic)(c, w, was);
}

static void check_block(checker *c, points *p, ir_block block)
{
    FOR_STATEMENTS(stmt, block) check_stmt(c, p, stmt);
}

/* ---- The unit ---- */

static void check_kernel(checker *c, ir_kernel *kernel)
{
    ir_function *function = kernel->function;
    points *p = kernel->has_groups ? points_solve(kernel) : NULL;
    c->kernel = kernel;
    c->place = function->place;
    ir_walk_block(function->body, &(ir_visitor){NULL, track_address, c});
    check_block(c, p, function->body);
    hoist_tracked(c, function);
    hmfree(c->tracked);
    c->kernel = NULL;
    if (p) points_destroy(p);
    /* Only constants matter from here on. Others may call helpers, which will need `check`. */
    FOR_EACH(parameter, function->parameters)
        FOR_EACH(extent, (*parameter)->extents)
            if ((*extent)->kind != EXPR_CONSTANT) *extent = ir_integer(c->unit, &ir_i64, 0);
}

static void check_entry(checker *c, const ir_kernel *kernel)
{
    ir_unit *unit = c->unit;
    ir_function *entry = entry_of(unit, kernel);
    announce(c, &find_stmt(entry->body, STMT_ITEMS)->body, entry->place,
             kernel->has_groups ? "weft_check_begin_group" : "weft_check_next_item");
    thread_parameter(unit, entry, c->check);
    substitute_var(unit, entry->body, c->check,
                   ir_use(unit, ir_add_parameter(unit, entry, "check", c->check->type)));
}

static ir_var *device_state(ir_unit *unit)
{
    ir_type *settled = begin_record(unit, "weft_check_settled", true);
    append_member(unit, settled, "low", &ir_u64);
    append_member(unit, settled, "starts", &ir_u64);
    ir_type *state = begin_record(unit, "weft_check", true);
    append_member(unit, state, "settled", ir_pointer_type(unit, settled));
    append_member(unit, state, "elements", ir_pointer_type(unit, &ir_i64));
    return ir_external_value(unit, "check", ir_pointer_type(unit, state))->var;
}

/* Helpers come after all the kernels, whose points-to analysis must see them as they were. */
void instrument(ir_unit *unit)
{
    checker c = {.unit = unit, .check = device_state(unit)};
    ir_function **helpers = ARENA_ARRAY(unit->memory, ir_function *, unit->function_count);
    const int count = unit->function_count;
    FOR_EACH(kernel, unit->kernels) {
        const ir_function *entry = required_entry(unit, *kernel);
        if (!entry || !find_stmt(entry->body, STMT_ITEMS)) return;
        const function_list reached = ir_functions_from(unit, (*kernel)->function);
        for (int k = 0; k < reached.count - 1; k++)
            helpers[reached.items[k]->id] = reached.items[k];
    }
    FOR_EACH(kernel, unit->kernels) check_kernel(&c, *kernel);
    for (int id = 0; id < count; id++) {
        if (!helpers[id]) continue;
        c.place = helpers[id]->place;
        check_block(&c, NULL, helpers[id]->body);
    }
    FOR_EACH(kernel, unit->kernels) check_entry(&c, *kernel);
    add_site_table(&c);
    shfree(c.text_offsets);
    hmfree(c.variable_sites);
}
