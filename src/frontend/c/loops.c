/* Loops, which all become the IR's one. A condition with effects moves to the top of the
 * body, and a do-while tests a flag that its step sets. */
#include "frontend/c/lower.h"

enum { MAX_BOUND_SIZE = 1000 };

ir_expr *lower_loop_head(lowering *l, const node *n, bool is_condition, ir_block *block)
{
    if (!n) return NULL;
    frame *f = l->frame;
    ir_block *outer = f->block;
    breakable context = {.outer = f->breakable, .is_head = true};
    f->block = block;
    f->breakable = &context;
    ir_expr *condition = NULL;
    if (is_condition)
        condition = lower_condition(l, n);
    else
        lower_expression(l, n, false);
    f->block = outer;
    f->breakable = context.outer;
    return condition;
}

ir_block lower_loop_body(lowering *l, const node *n, bool *is_jumped_from)
{
    breakable context = {.outer = l->frame->breakable};
    l->frame->breakable = &context;
    const ir_block body = lower_body(l, n);
    l->frame->breakable = context.outer;
    if (is_jumped_from) *is_jumped_from = context.is_jumped_from;
    return body;
}

static void put_loop(lowering *l, const node *n, const node *condition, const node *step)
{
    const node *body = node_child(n, -1);
    ir_stmt *loop = ir_new_stmt(l->unit, STMT_LOOP, l->frame->place);
    ir_block test = {0};
    loop->value = lower_loop_head(l, condition, true, &test);
    const bool is_decided = loop->value && loop->value->kind == EXPR_CONSTANT && !test.first;
    if (is_decided && !loop->value->integer && !node_is_entered(body)) return;
    lower_loop_head(l, step, false, &loop->other);
    loop->body = lower_loop_body(l, body, NULL);
    if (test.first) {
        ir_stmt *exit = ir_new_stmt(l->unit, STMT_IF, loop->place);
        exit->value = fold_unary(l, OP_NOT, loop->value);
        ir_append(&exit->body, ir_new_stmt(l->unit, STMT_BREAK, loop->place));
        ir_append(&test, exit);
        exit->next = loop->body.first;
        loop->body = (ir_block){test.first, loop->body.last ? loop->body.last : exit};
        loop->value = NULL;
    } else if (is_decided && loop->value->integer) {
        loop->value = NULL;
    }
    if (loop->value) mark_promise(l, loop, n);
    put_stmt(l, loop);
}

void lower_while(lowering *l, const node *n)
{
    put_loop(l, n, node_child(n, 0), NULL);
}

void lower_do(lowering *l, const node *n)
{
    bool is_jumped_from;
    const ir_block body = lower_loop_body(l, node_child(n, 0), &is_jumped_from);
    ir_block step = {0};
    ir_expr *condition = lower_loop_head(l, node_child(n, 1), true, &step);
    if (condition->kind == EXPR_CONSTANT && !condition->integer && !step.first && !is_jumped_from) {
        put_block(l, body); /* a macro's do { } while (0) */
        return;
    }
    ir_expr *again = put_temporary(l, "again", number_of(l, &ir_bool, true));
    ir_stmt *decision = ir_assign(l->unit, copy_of(l, again), condition);
    decision->place = cursor_place(l, node_child(n, 1)->cursor);
    ir_append(&step, decision);
    ir_stmt *loop = put_new(l, STMT_LOOP, l->frame->place);
    loop->value = again;
    loop->body = body;
    loop->other = step;
}

static bool substitute(ir_expr *expr, void *context)
{
    const ir_stmt *declaration = context;
    if (expr->kind != EXPR_VAR || expr->var != declaration->var) return true;
    *expr = *declaration->value;
    return false;
}

/* A bound as one expression, with the variables of a macro such as ({ a_ = a; ... }) replaced by
 * their values, so that nested item loops stay directly nested. */
static ir_expr *lower_bound(lowering *l, const node *n)
{
    const int64_t clock = l->clock;
    ir_block steps = {0};
    ir_block *outer = l->frame->block;
    l->frame->block = &steps;
    ir_expr *bound = lower_rvalue(l, n).expr;
    l->frame->block = outer;
    bool is_plain = clock == l->clock && bound->type->kind == TYPE_INT;
    FOR_STATEMENTS(step, steps) {
        is_plain = is_plain && step->kind == STMT_DECLARE && step->value &&
                   ir_is_arithmetic(step->var->type) && !facts_of(l, step->var)->changes &&
                   expr_size(step->value) <= MAX_BOUND_SIZE;
        if (!is_plain) break;
        const ir_visitor visitor = {.expr = substitute, .context = step};
        ir_walk_block((ir_block){step->next, steps.last}, &visitor);
        ir_walk_expr(bound, &visitor);
    }
    if (!is_plain)
        refuse_at(l, n->cursor,
                  "an item loop's bound must be an integer without effects; compute it first");
    return copy_of(l, bound);
}

/* The int that ends the loop where `item < bound` would. An unsigned bound takes a negative item
 * for a large one. */
static ir_expr *item_bound(lowering *l, const node *n, const ir_expr *first)
{
    ir_expr *bound = lower_bound(l, n);
    ir_expr *end = ir_saturate(l->unit, copy_of(l, bound));
    if (bound->type->is_signed) return end;
    ir_expr *runs = usual_binary(l, OP_LESS, copy_of(l, first), copy_of(l, bound));
    return fold_select(l, with_number(l, OP_LESS, copy_of(l, first), 0),
                       fold_select(l, runs, fold_convert(l, bound, &ir_i32), copy_of(l, first)),
                       end);
}

static void lower_items(lowering *l, const node *n, const node *item)
{
    if (symbol_of(l, item->cursor)->changes > 1)
        refuse_at(
            l, item->cursor,
            "an item loop cannot change '%s' or take its address; copy it to another variable",
            cursor_name(l->memory, item->cursor));
    ir_stmt *loop = ir_new_stmt(l->unit, STMT_ITEMS, l->frame->place);
    ir_expr *first = lower_rvalue(l, node_initialiser(item)).expr;
    loop->var = bind_variable(l, item->cursor, c_scalar(l, &ir_i32));
    facts_of(l, loop->var)->changes = false;
    LIST_PUSH(l->memory, loop->arguments, first);
    LIST_PUSH(l->memory, loop->arguments, item_bound(l, node_child(node_child(n, 1), 1), first));
    loop->body = lower_loop_body(l, node_child(n, 3), NULL);
    l->frame->acts = true;
    put_stmt(l, loop);
}

void find_for_parts(lowering *l, const node *n, const node *parts[3])
{
    const int count = n->children.count - 1;
    const char *text = count == 1 || count == 2 ? printed_text(l, n) : NULL;
    int found = 0;
    for (int k = 0; k < 3 && found < count; k++) {
        while (text && *text == ' ') text++;
        if (count == 3 || (text && *text != ';' && *text != ')')) parts[k] = node_child(n, found++);
        if (text) text = printed_scan(text, ";") + 1;
    }
    if (found != count)
        refuse_at(l, n->cursor, "weftcc cannot tell which parts this loop has; use a while");
}

void lower_for(lowering *l, const node *n)
{
    const node *parts[3] = {0};
    find_for_parts(l, n, parts);
    const node *start = parts[0];
    if (start && start->kind == CXCursor_DeclStmt && start->children.count == 1 &&
        n->children.count == 4 && cursor_has_mark(node_child(start, 0)->cursor, "weft.item")) {
        lower_items(l, n, node_child(start, 0));
        return;
    }
    frame *f = l->frame;
    const frame outer = *f;
    ir_block block = {0};
    const bool declares = start && start->kind == CXCursor_DeclStmt;
    if (declares) f->block = f->scope = &block;
    if (start) lower_statement(l, start);
    f->place = outer.place;
    put_loop(l, n, parts[1], parts[2]);
    f->block = outer.block;
    f->scope = outer.scope;
    put_block(l, block);
}
