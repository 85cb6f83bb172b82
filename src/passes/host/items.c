/* Item loops as plain loops. One thread runs a whole group, so it has no other to wait for. */
#include "ir/writer.h"
#include "passes/host/host.h"

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel; /* NULL where items run in order, and pick no lane */
} lowerer;

static void lower_block(lowerer l, ir_block *block);

static void write_plain_loop(stmt_writer w, const ir_stmt *items)
{
    write_stmt(w, ir_declare(w.unit, items->var, items->arguments.items[0]));
    *write_for(w, items->var, items->arguments.items[1], NULL).block = items->body;
}

static ir_expr *wide_bound(ir_unit *unit, const ir_stmt *items, int which)
{
    return ir_convert(unit, ir_copy_expr(unit, items->arguments.items[which]), &ir_i64);
}

/* Its bounds are read once, and its counter is as wide as the addresses that it goes into. */
static void write_row(stmt_writer w, const ir_kernel *kernel, ir_stmt *items)
{
    ir_unit *unit = w.unit;
    if (ir_attribute_of(items->attributes, "narrow")) {
        continue_row(unit, kernel, items, wide_bound(unit, items, 0));
        write_plain_loop(w, items);
        finish_row(w, items, wide_bound(unit, items, 0), wide_bound(unit, items, 1));
        return;
    }
    ir_var *first = write_let(w, "first", wide_bound(unit, items, 0));
    ir_var *end = write_let(w, "end", wide_bound(unit, items, 1));
    ir_var *item = write_let(w, "item", ir_use(unit, first));
    const stmt_writer body = write_for(w, item, ir_use(unit, end), NULL);
    write_stmt(
        body, ir_declare(unit, items->var, ir_convert(unit, ir_use(unit, item), items->var->type)));
    continue_row(unit, kernel, items, ir_use(unit, first));
    append_block(body.block, items->body);
    finish_row(w, items, ir_use(unit, first), ir_use(unit, end));
}

static void lower_stmt(lowerer l, ir_stmt *stmt)
{
    const bool is_loop = stmt->kind == STMT_ITEMS;
    if (is_loop && stmt->in_order) l.kernel = NULL;
    const bool is_row = is_loop && l.kernel && !find_stmt(stmt->body, STMT_ITEMS);
    lower_block(l, &stmt->body);
    lower_block(l, &stmt->other);
    if (stmt->kind == STMT_ONCE) stmt->kind = STMT_BLOCK;
    if (!is_loop) return;
    ir_stmt *items;
    const stmt_writer w = write_over(l.unit, stmt, &items);
    if (is_row)
        write_row(w, l.kernel, items);
    else
        write_plain_loop(w, items);
}

static void lower_block(lowerer l, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        lower_stmt(l, stmt);
        if (stmt->kind != STMT_BARRIER) ir_append(block, stmt);
    }
}

void lower_items_plainly(ir_unit *unit, ir_block *block)
{
    lower_block((lowerer){unit, NULL}, block);
}

void lower_items(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry) return;
    const function_list functions = ir_functions_from(unit, entry);
    FOR_EACH(function, functions) lower_block((lowerer){unit, kernel}, &(*function)->body);
}
