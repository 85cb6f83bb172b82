/* An item's array may have a length of its own, as in `double sorted[counts[i]]`, but a device sets
 * its memory aside before the launch. So the prologue walks the range, and every item's array gets
 * the greatest length. The true one stays in the extents of its subscripts. */
#include "passes/loops/uses.h"

static bool varies(const loop_view *l, ir_expr *length)
{
    for (const ir_stmt *items = l->launch; items; items = inner_items(items))
        if (expr_mentions(length, items->var)) return true;
    return false;
}

static void limit(launch_uses *uses, ir_var *array)
{
    loop_view *l = uses->l;
    ir_unit *unit = l->unit;
    ir_expr *length = steady_value(uses, array->length);
    if (!length || !varies(l, length)) return;
    ir_var *most = write_let(l->before, "longest", ir_integer(unit, &ir_i64, 1));
    stmt_writer w = write_block(l->before);
    for (const ir_stmt *items = l->launch; items; items = inner_items(items)) {
        ir_var *index =
            write_let(w, items->var->name, ir_copy_expr(unit, items->arguments.items[0]));
        ir_stmt *holder = ir_declare(unit, index, length);
        replace_var(unit, (ir_block){holder, holder}, items->var, index);
        w = write_for(w, index, ir_copy_expr(unit, items->arguments.items[1]), NULL);
    }
    write_set(w, ir_use(unit, most), ir_builtin_of(unit, OP_MAX, ir_use(unit, most), length));
    array->length = ir_use(unit, most);
}

/* Only where every item comes is the length sure to make sense. */
void limit_lengths(loop_view *l)
{
    if (l->launch->kind != STMT_ITEMS) return;
    launch_uses uses = {0};
    const stmt_list statements = flat_statements(l->unit, *item_body(l));
    FOR_EACH(each, statements) {
        ir_stmt *stmt = *each;
        if (stmt_contains(stmt, STMT_CONTINUE) || stmt_contains(stmt, STMT_GOTO) ||
            stmt_contains(stmt, STMT_RETURN))
            break;
        if (stmt->kind != STMT_DECLARE || !stmt->var->length) continue;
        if (!uses.l) uses = find_uses(l);
        uses.keeps_indices = true;
        limit(&uses, stmt->var);
    }
    forget_uses(&uses);
}
