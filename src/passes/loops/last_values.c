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

static ir_expr *bits_of(ir_unit *unit, const ir_expr *part)
{
    const ir_type *type = part->type, *same = ir_integer_type(type->bytes, false);
    ir_expr *value = ir_copy_expr(unit, part);
    return ir_convert(unit,
                      type->kind == TYPE_FLOAT ? reinterpreted(unit, value, same)
                                               : ir_convert(unit, value, same),
                      &ir_u64);
}

static void set_bits(stmt_writer w, ir_expr *part, ir_expr *bits)
{
    const ir_type *type = part->type;
    bits = ir_convert(w.unit, bits, ir_integer_type(type->bytes, false));
    write_set(w, part, type->kind == TYPE_FLOAT ? reinterpreted(w.unit, bits, type) : bits);
}

static ir_expr *shifted(ir_unit *unit, ir_op op, ir_expr *bits)
{
    return ir_binary(unit, op, bits, ir_integer(unit, &ir_u64, HALF_BITS));
}

static ir_expr *low_half(ir_unit *unit, ir_expr *bits)
{
    return ir_binary(unit, OP_BIT_AND, bits, ir_integer(unit, &ir_u64, UINT32_MAX));
}

/* Returns the result, for the epilogue. */
static ir_expr *reduce_bits(loop_view *l, stmt_writer w, const ir_var *var, ir_reduction kind,
                            ir_expr *bits)
{
    const launch_result r = add_result(l, var->name, &ir_u64, kind, NULL);
    write_update(w, ir_deref(l->unit, ir_use(l->unit, r.pointer)), kind, bits);
    return ir_use(l->unit, r.result);
}

static ir_expr *reduce_latest(loop_view *l, stmt_writer w, const ir_var *var, ir_expr *half)
{
    ir_unit *unit = l->unit;
    ir_expr *rank = ir_binary(unit, OP_ADD, ir_convert(unit, iteration_number(l), &ir_u64),
                              ir_integer(unit, &ir_u64, 1));
    return reduce_bits(l, w, var, REDUCE_MAX,
                       ir_binary(unit, OP_BIT_OR, shifted(unit, OP_SHIFT_LEFT, rank), half));
}

static void keep_latest(loop_view *l, stmt_writer w, const ir_var *var, ir_expr *part,
                        const ir_expr *own)
{
    ir_unit *unit = l->unit;
    ir_expr *low = reduce_latest(l, w, var, low_half(unit, bits_of(unit, own)));
    ir_expr *bits = low_half(unit, ir_copy_expr(unit, low));
    if (part->type->bytes == 8) {
        ir_expr *high = reduce_latest(l, w, var, shifted(unit, OP_SHIFT_RIGHT, bits_of(unit, own)));
        bits = ir_binary(unit, OP_BIT_OR, shifted(unit, OP_SHIFT_LEFT, high), bits);
    }
    set_bits(write_if(l->after, ir_binary(unit, OP_NOT_EQUAL, low, ir_integer(unit, &ir_u64, 0))),
             part, bits);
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

static bool check_address(ir_expr *expr, void *context)
{
    assignments *a = context;
    if (expr->kind == EXPR_ADDRESS && root_var(expr->a) == a->var) a->is_plain = false;
    return true;
}

static bool is_assigned_plainly(ir_block body, const ir_var *var)
{
    assignments a = {var, true};
    ir_walk_block(body, &(ir_visitor){check_target, check_address, &a});
    return a.is_plain;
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

static ir_expr *was_assigned(loop_view *l, const ir_var *twin)
{
    ir_unit *unit = l->unit;
    ir_var *flag = ir_new_var(unit, "assigned", &ir_bool, twin->place);
    mark_assignments(unit, item_body(l), twin, flag);
    prepend_stmt(item_body(l), ir_declare(unit, flag, ir_integer(unit, &ir_bool, false)));
    write_decline(l,
                  ir_binary(unit, OP_GREATER_EQUAL, iteration_count(l),
                            ir_integer(unit, &ir_i64, UINT32_MAX)),
                  arena_format(unit->memory,
                               "it has too many iterations to tell which assigned '%s' last",
                               twin->name));
    return ir_use(unit, flag);
}

/* ---- Arrays, and large structs ---- */

static void copy_whole(stmt_writer w, ir_var *var, ir_var *twin)
{
    ir_unit *unit = w.unit;
    const int64_t each = var->length ? var->type->element->bytes : var->type->bytes;
    ir_expr *bytes = ir_integer(unit, &ir_i64, each);
    if (var->length) bytes = ir_binary(unit, OP_MULTIPLY, bytes, ir_copy_expr(unit, var->length));
    ir_stmt *copy = write_stmt(w, ir_new_stmt(unit, STMT_COPY, w.place));
    LIST_PUSH(unit->memory, copy->arguments, ir_address(unit, ir_use(unit, var)));
    LIST_PUSH(unit->memory, copy->arguments, ir_address(unit, ir_use(unit, twin)));
    LIST_PUSH(unit->memory, copy->arguments, ir_convert(unit, bytes, &ir_u64));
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
    const stmt_writer w = write_if((stmt_writer){unit, &ending, l->launch->place},
                                   is_tracked ? was_assigned(l, twin) : is_last_iteration(l));
    if (!is_small) copy_whole(w, var, twin);
    for (int k = 0; is_small && k < parts.count; k++) {
        if (is_tracked)
            keep_latest(l, w, var, parts.items[k], own.items[k]);
        else
            set_bits(l->after, parts.items[k],
                     reduce_bits(l, w, var, REDUCE_OR, bits_of(unit, own.items[k])));
    }
    add_to_item_end(l, ending);
    note_mapping(l, "last value of %s", var->name);
}
