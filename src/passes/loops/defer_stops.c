/* Leaves to the host a branch that ends the program, such as `fprintf(stderr, ...); exit(1);`. The
 * item hands back the numbers that the branch needs, and ends. The epilogue runs the branch of the
 * first iteration that took one. */
#include "passes/loops/uses.h"

typedef struct {
    loop_view *l;
    ir_unit *unit;
    launch_uses uses;
    ranked_values values; /* the first is the number of the branch */
    int count;
    ir_block dispatch;
    /* Of the branch in hand: */
    var_list inner;
    LIST(ir_expr *) needs;
    bool varies, is_inner, has_failed;
} stopper;

static bool classify(ir_expr *expr, void *context)
{
    stopper *s = context;
    bool is_inner = false;
    FOR_EACH(var, s->inner) is_inner |= expr->var == *var;
    s->is_inner |= is_inner;
    s->varies |= expr->var && !is_inner && varies_by_item(&s->uses, expr->var);
    return true;
}

/* The largest expressions that the item must evaluate. */
static bool find_needs(ir_expr *expr, void *context)
{
    stopper *s = context;
    s->varies = s->is_inner = false;
    ir_walk_expr(expr, &(ir_visitor){NULL, classify, s});
    if (!s->varies || is_host_call(expr)) return s->varies;
    if (!s->is_inner && ir_is_arithmetic(expr->type)) {
        LIST_PUSH(s->unit->memory, s->needs, expr);
        return false;
    }
    s->has_failed |= !s->is_inner || expr->kind == EXPR_SELECT ||
                     (expr->kind == EXPR_BINARY && expr->op >= OP_AND);
    return true;
}

static bool only_reports(const ir_stmt *stmt)
{
    return stmt->kind == STMT_PRINT || is_output(stmt) || stmt->kind == STMT_DECLARE;
}

/* Returns false if the statements from `first` to `stop` need more than numbers. */
static bool read_branch(stopper *s, ir_stmt *first, const ir_stmt *stop)
{
    s->inner.count = s->needs.count = 0;
    s->has_failed = false;
    for (ir_stmt *stmt = first; stmt != stop->next; stmt = stmt->next) {
        if (stmt->var) LIST_PUSH(s->unit->memory, s->inner, stmt->var);
        ir_walk_stmt(stmt, &(ir_visitor){NULL, find_needs, s});
    }
    return !s->has_failed;
}

static void move_branch(stopper *s, ir_block branch, stmt_writer item)
{
    ir_unit *unit = s->unit;
    ir_expr *number = ir_integer(unit, &ir_i32, ++s->count);
    const ir_expr *taken = rank_value(&s->values, item, 0, ir_copy_expr(unit, number));
    for (int k = 0; k < s->needs.count; k++) {
        ir_expr *need = s->needs.items[k];
        *need = *rank_value(&s->values, item, k + 1, ir_copy_expr(unit, need));
    }
    write_return(item, NULL);
    ir_set_integer(unit, &item.block->last->attributes, "stops", 1);
    FOR_STATEMENTS(stmt, branch)
        if (stmt->kind == STMT_CALL) call_from_launcher(unit, stmt->value);
    ir_append(&s->dispatch,
              ir_if(unit, ir_binary(unit, OP_EQUAL, ir_copy_expr(unit, taken), number), branch));
    note_mapping(s->l, "the host ends the program for it");
}

/* A label would bring a jump to the declarations that have gone. */
static void find_stops(stopper *s, ir_block *block)
{
    ir_block rest = take_block(block), run = {0};
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        ir_append(&run, stmt);
        if (only_reports(stmt)) continue;
        if (is_stop(stmt) && !stmt->target && !find_stmt(rest, STMT_LABEL) &&
            !find_stmt(rest, STMT_CASE) && read_branch(s, run.first, stmt)) {
            move_branch(s, run, (stmt_writer){s->unit, block, stmt->place});
            return;
        }
        if (!is_section(stmt)) find_stops(s, &stmt->body);
        if (stmt->kind == STMT_IF) find_stops(s, &stmt->other);
        append_block(block, take_block(&run));
    }
    append_block(block, run);
}

static bool find_stop(ir_stmt *stmt, void *found)
{
    *(bool *)found |= is_stop(stmt);
    return true;
}

void defer_stops(loop_view *l)
{
    bool has_stop = false;
    ir_walk_stmt(l->launch, &(ir_visitor){find_stop, NULL, &has_stop});
    if (l->launch->kind != STMT_ITEMS || !has_stop) return;
    stopper s = {l, l->unit, find_uses(l), .values = {l, "a value", .wants_first = true}};
    find_stops(&s, item_body(l));
    append_block(l->after.block, s.dispatch);
    forget_uses(&s.uses);
}
