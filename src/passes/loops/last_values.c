/* Hands the host the value that a private variable would have after the loop on one thread.
 *
 * If every iteration assigns it, the last one adds its bits to a reduction that no other touches.
 * Otherwise each iteration that has assigned it puts its own number above 32 of the bits, and the
 * greatest wins. */
#include "passes/loops/loops.h"

enum { MAX_PARTS = 8, HALF_BITS = 32 };

typedef LIST(ir_expr *) expr_list;

static bool list_parts(ir_unit *unit, expr_list *parts, ir_expr *lvalue)
{
    const ir_type *type = lvalue->type;
    if (ir_is_arithmetic(type)) LIST_PUSH(unit->memory, *parts, lvalue);
    FOR_EACH(field, type->fields)
        if (!list_parts(unit, parts, ir_member(unit, ir_copy_expr(unit, lvalue), field)))
            return false;
    return (ir_is_arithmetic(type) || type->kind == TYPE_RECORD) && !type->is_union &&
           parts->count <= MAX_PARTS;
}

static ir_expr *reinterpreted(ir_unit *unit, ir_expr *value, const ir_type *type)
{
    ir_expr *bits = ir_new_expr(unit, EXPR_BUILTIN, type, value->place);
    bits->op = OP_BITS;
    LIST_PUSH(unit->memory, bits->arguments, value);
    return bits;
}

ir_expr *to_bits(ir_unit *unit, ir_expr *number)
{
    const ir_type *word = ir_integer_type(number->type->bytes, false);
    return number->type->kind == TYPE_FLOAT ? reinterpreted(unit, number, word)
                                            : ir_convert(unit, number, word);
}

ir_expr *from_bits(ir_unit *unit, ir_expr *bits, const ir_type *type)
{
    bits = ir_convert(unit, bits, ir_integer_type(type->bytes, false));
    return type->kind == TYPE_FLOAT ? reinterpreted(unit, bits, type)
                                    : ir_convert(unit, bits, type);
}

static ir_expr *wide_bits(ir_unit *unit, const ir_expr *number)
{
    return ir_convert(unit, to_bits(unit, ir_copy_expr(unit, number)), &ir_u64);
}

/* ---- Ranked values ---- */

static ir_expr *shifted(ir_unit *unit, ir_op op, ir_expr *bits)
{
    return ir_binary(unit, op, bits, ir_integer(unit, &ir_u64, HALF_BITS));
}

static ir_expr *low_half(ir_unit *unit, ir_expr *bits)
{
    return ir_binary(unit, OP_BIT_AND, bits, ir_integer(unit, &ir_u64, UINT32_MAX));
}

static ir_expr *rank_half(ranked_values *values, stmt_writer w, int number, ir_expr *half)
{
    loop_view *l = values->l;
    ir_unit *unit = l->unit;
    if (!values->halves.count)
        write_decline(l,
                      ir_binary(unit, OP_GREATER_EQUAL, iteration_count(l),
                                ir_integer(unit, &ir_i64, UINT32_MAX)),
                      "it has too many iterations to tell which is to hand back a value");
    while (values->halves.count <= number)
        LIST_PUSH(unit->memory, values->halves, (launch_result){0});
    launch_result *r = &values->halves.items[number];
    if (!r->result) *r = add_result(l, values->name, &ir_u64, REDUCE_MAX, NULL);
    ir_expr *rank = iteration_rank(l, w, values->wants_first);
    rank = shifted(unit, OP_SHIFT_LEFT, ir_convert(unit, rank, &ir_u64));
    write_update(w, ir_deref(unit, ir_use(unit, r->pointer)), REDUCE_MAX,
                 ir_binary(unit, OP_BIT_OR, rank, half));
    return ir_use(unit, r->result);
}

ir_expr *rank_value(ranked_values *values, stmt_writer item, int slot, ir_expr *number)
{
    ir_unit *unit = item.unit;
    ir_expr *bits =
        low_half(unit, rank_half(values, item, 2 * slot, low_half(unit, wide_bits(unit, number))));
    if (number->type->bytes == 8) {
        ir_expr *high = rank_half(values, item, 2 * slot + 1,
                                  shifted(unit, OP_SHIFT_RIGHT, wide_bits(unit, number)));
        bits = ir_binary(unit, OP_BIT_OR, shifted(unit, OP_SHIFT_LEFT, high), bits);
    }
    return from_bits(unit, bits, number->type);
}

/* ---- Whether an iteration has assigned it ---- */

typedef struct {
    const ir_var *var;
    bool is_plain; /* it is only ever assigned as a whole, and by name */
} assignments;

static bool check_target(ir_stmt *stmt, void *context)
{
    assignments *a = context;
    if (stmt->target && stmt->target->kind == EXPR_MEMBER && root_var(stmt->target) == a->var)
        a->is_plain = false;
    return true;
}

static bool is_assigned_plainly(ir_block body, const ir_var *var)
{
    assignments a = {var, true};
    ir_walk_block(body, &(ir_visitor){check_target, NULL, &a});
    return a.is_plain && !takes_address(body, var);
}

static void mark_assignments(ir_unit *unit, ir_block *block, const ir_var *var, ir_var *flag)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        mark_assignments(unit, &stmt->body, var, flag);
        mark_assignments(unit, &stmt->other, var, flag);
        ir_append(block, stmt);
        if (stmt->target && stmt->target->kind == EXPR_VAR && stmt->target->var == var)
            ir_append(block, ir_assign(unit, ir_use(unit, flag), ir_integer(unit, &ir_bool, true)));
    }
}

static ir_expr *was_assigned(loop_view *l, ir_var *twin)
{
    ir_unit *unit = l->unit;
    ir_var *flag = ir_new_var(unit, "assigned", &ir_bool, twin->place);
    ir_set_integer(unit, &flag->attributes, "handed", 1);
    ir_set_integer(unit, &twin->attributes, "handed", 1);
    mark_assignments(unit, item_body(l), twin, flag);
    prepend_stmt(item_body(l), ir_declare(unit, flag, ir_integer(unit, &ir_bool, false)));
    return ir_use(unit, flag);
}

/* ---- Handing it back ---- */

static void keep_last(loop_view *l, stmt_writer w, ir_expr *part, const ir_expr *own)
{
    ir_unit *unit = l->unit;
    const launch_result r = add_result(l, root_var(part)->name, &ir_u64, REDUCE_OR, NULL);
    write_update(w, ir_deref(unit, ir_use(unit, r.pointer)), REDUCE_OR, wide_bits(unit, own));
    write_set(l->after, part, from_bits(unit, ir_use(unit, r.result), part->type));
}

static void keep_latest(ranked_values *latest, stmt_writer w, int slot, ir_expr *part, ir_expr *own)
{
    ir_unit *unit = w.unit;
    ir_expr *value = rank_value(latest, w, slot, own);
    ir_expr *was_offered = ir_convert(unit, ir_use(unit, latest->halves.items[0].result), &ir_bool);
    write_set(write_if(latest->l->after, was_offered), part, value);
}

static void copy_whole(stmt_writer w, ir_var *var, ir_var *twin)
{
    ir_unit *unit = w.unit;
    write_move(w, ir_address(unit, ir_use(unit, var)), ir_address(unit, ir_use(unit, twin)),
               bytes_of_var(unit, var));
    ir_set_integer(unit, &var->attributes, "result", 1);
}

void keep_last_value(loop_view *l, ir_var *var, ir_var *twin, bool is_definite)
{
    ir_unit *unit = l->unit;
    expr_list parts = {0}, own = {0};
    const bool is_small =
        list_parts(unit, &parts, ir_use(unit, var)) && list_parts(unit, &own, ir_use(unit, twin));
    const bool is_tracked = !is_definite && is_small && is_assigned_plainly(*item_body(l), twin);
    if (ir_holds_pointers(var->type) ||
        !(is_definite || is_tracked || is_promised_private(l, var))) {
        ir_error(unit, l->launch->place,
                 "the value that the loop leaves in '%s' may be used afterwards, and %s; if it is "
                 "not used, make it private",
                 var->name,
                 ir_holds_pointers(var->type)
                     ? "it holds a pointer"
                     : "only some iterations assign it, in part or through a pointer");
        return;
    }
    ir_block ending = {0};
    stmt_writer w = {unit, &ending, l->launch->place};
    w = is_tracked ? write_if(write_handover(w), was_assigned(l, twin))
                   : write_if(w, is_last_iteration(l));
    if (!is_small) copy_whole(w, var, twin);
    ranked_values latest = {.l = l, .name = var->name};
    for (int k = 0; is_small && k < parts.count; k++) {
        if (is_tracked)
            keep_latest(&latest, w, k, parts.items[k], own.items[k]);
        else
            keep_last(l, w, parts.items[k], own.items[k]);
    }
    add_to_item_end(l, ending);
    note_mapping(l, "last value of %s", var->name);
}
