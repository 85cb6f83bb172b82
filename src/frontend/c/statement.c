/* Statements other than loops. They keep the shape that they have in C. */
#include "frontend/c/lower.h"

static bool ends_in_jump(const ir_stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) return ends_in_jump(stmt->body.last);
    return stmt->kind == STMT_RETURN || stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE;
}

/* What follows `if (!DEBUG) return;` is ruled out as a branch would be. */
void lower_contents(lowering *l, const node *n)
{
    if (n->kind != CXCursor_CompoundStmt || has_directive(l, n)) {
        lower_statement(l, n);
        return;
    }
    if (l->directives) pair_allocations(l, n);
    FOR_EACH(child, n->children) {
        lower_statement(l, *child);
        const ir_stmt *last = l->frame->block->last;
        if ((*child)->kind == CXCursor_IfStmt && !node_is_entered(n) && last && ends_in_jump(last))
            return;
    }
}

ir_block lower_body(lowering *l, const node *n)
{
    frame *f = l->frame;
    const frame outer = *f;
    if (++f->block_depth > MAX_BLOCK_DEPTH)
        refuse_at(l, n->cursor,
                  "this is nested more than %d statements deep; use a switch, a table or helpers",
                  MAX_BLOCK_DEPTH);
    ir_block block = {0};
    f->block = f->scope = &block;
    lower_contents(l, n);
    f->block = outer.block;
    f->scope = outer.scope;
    f->place = outer.place;
    f->block_depth--;
    const ir_stmt *only = block.first == block.last ? block.first : NULL;
    return only && only->kind == STMT_BLOCK && !only->attributes ? only->body : block;
}

void put_block(lowering *l, ir_block body)
{
    if (body.first) put_new(l, STMT_BLOCK, l->frame->place)->body = body;
}

/* A branch that a constant rules out is not lowered, so it may hold what a kernel cannot. */
static void lower_if(lowering *l, const node *n)
{
    ir_expr *condition = lower_condition(l, node_child(n, 0));
    const node *other = n->children.count > 2 ? node_child(n, 2) : NULL;
    if (condition->kind == EXPR_CONSTANT) {
        const node *taken = condition->integer ? node_child(n, 1) : other;
        const node *skipped = condition->integer ? other : node_child(n, 1);
        if (!skipped || !node_is_entered(skipped)) {
            if (taken) put_block(l, lower_body(l, taken));
            return;
        }
    }
    const ir_block body = lower_body(l, node_child(n, 1));
    put_if(l, condition, body, other ? lower_body(l, other) : (ir_block){0});
}

static ir_expr *case_value(lowering *l, const node *label, int k, const ir_type *type)
{
    return number_of(l, type, cursor_integer(l, node_child(label, k)->cursor));
}

/* A range of cases is labelled by its first value, to which the subject is moved. */
static void lower_switch(lowering *l, const node *n)
{
    ir_expr *subject = promoted(l, lower_rvalue(l, node_child(n, 0)).expr);
    breakable context = {.outer = l->frame->breakable, .subject = subject->type};
    l->frame->breakable = &context;
    const ir_block body = lower_body(l, node_child(n, 1));
    l->frame->breakable = context.outer;

    if (context.ranges.count) subject = put_temporary(l, "subject", subject);
    FOR_EACH(range, context.ranges) {
        ir_expr *first = case_value(l, *range, 0, subject->type);
        ir_expr *within = fold_binary(
            l, OP_AND, fold_binary(l, OP_GREATER_EQUAL, copy_of(l, subject), copy_of(l, first)),
            fold_binary(l, OP_LESS_EQUAL, copy_of(l, subject),
                        case_value(l, *range, 1, subject->type)));
        put_assign(l, copy_of(l, subject), fold_select(l, within, first, copy_of(l, subject)));
    }
    ir_stmt *stmt = put_new(l, STMT_SWITCH, l->frame->place);
    stmt->value = subject;
    stmt->body = body;
}

static void put_case(lowering *l, const node *n)
{
    breakable *context = l->frame->breakable;
    while (!context->subject) context = context->outer;
    ir_expr *first = n->kind == CXCursor_CaseStmt ? case_value(l, n, 0, context->subject) : NULL;
    if (n->children.count == 3) {
        const ir_expr *last = case_value(l, n, 1, context->subject);
        if (fold_binary(l, OP_GREATER, copy_of(l, first), copy_of(l, last))->integer) return;
        LIST_PUSH(l->memory, context->ranges, n);
    }
    put_new(l, STMT_CASE, l->frame->place)->value = first;
}

static int label_number(lowering *l, CXCursor label)
{
    symbol *s = symbol_of(l, label);
    if (s->function != l->frame->function) {
        s->function = l->frame->function;
        s->label = l->unit->label_count++;
    }
    return s->label;
}

void put_label(lowering *l, const node *label)
{
    put_new(l, STMT_LABEL, l->frame->place)->label = label_number(l, label->cursor);
}

static void lower_jump(lowering *l, const node *n)
{
    const bool is_break = n->kind == CXCursor_BreakStmt;
    breakable *context = l->frame->breakable;
    while (context && !is_break && context->subject) context = context->outer;
    if (!context || context->is_head)
        refuse_at(l, n->cursor,
                  "compilers disagree on a jump in a loop's condition or step; move it into the "
                  "body");
    context->is_jumped_from = true;
    put_new(l, is_break ? STMT_BREAK : STMT_CONTINUE, l->frame->place);
}

static void refuse_in_loop_head(lowering *l, const node *n)
{
    for (const breakable *context = l->frame->breakable; context; context = context->outer)
        if (context->is_head)
            refuse_at(l, n->cursor,
                      "a kernel cannot jump from a loop's condition or step; move this into the "
                      "body");
}

static void lower_return(lowering *l, const node *n)
{
    refuse_in_loop_head(l, n);
    const ir_type *type = l->frame->function->result;
    ir_expr *result = NULL;
    if (n->children.count && type == &ir_void)
        lower_expression(l, node_child(n, 0), false);
    else if (n->children.count)
        result =
            value_convert(l, lower_rvalue(l, node_child(n, 0)), c_scalar(l, type), n->cursor).expr;
    else if (type != &ir_void)
        refuse_at(l, n->cursor, "this function must return a value");
    put_new(l, STMT_RETURN, l->frame->place)->value = result;
}

static _Noreturn void refuse_statement(lowering *l, const node *n)
{
    if (n->kind == CXCursor_GCCAsmStmt || n->kind == CXCursor_MSAsmStmt)
        refuse_at(l, n->cursor, "a kernel cannot use inline assembly; write it in C");
    if (n->kind == CXCursor_IndirectGotoStmt)
        refuse_at(l, n->cursor, "a kernel cannot use a computed goto; use a switch");
    refuse_at(l, n->cursor, "a kernel cannot use this statement (%s); write it in standard C",
              take_string(l->memory, clang_getCursorKindSpelling(n->kind)));
}

static void try_declaration(lowering *l, void *syntax)
{
    lower_declaration(l, syntax);
}

static void try_statement(lowering *l, void *syntax)
{
    const node *n = syntax;
    l->frame->place = cursor_place(l, n->cursor);
    if (lower_construct(l, n)) return;
    switch (n->kind) {
    case CXCursor_NullStmt: break;
    case CXCursor_CompoundStmt: put_block(l, lower_body(l, n)); break;
    case CXCursor_DeclStmt:
        FOR_EACH(child, n->children)
            if (!attempt(l, try_declaration, *child)) l->frame->has_gap = true;
        break;
    case CXCursor_IfStmt: lower_if(l, n); break;
    case CXCursor_ForStmt: lower_for(l, n); break;
    case CXCursor_WhileStmt: lower_while(l, n); break;
    case CXCursor_DoStmt: lower_do(l, n); break;
    case CXCursor_SwitchStmt: lower_switch(l, n); break;
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt: lower_jump(l, n); break;
    case CXCursor_ReturnStmt: lower_return(l, n); break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        put_case(l, n);
        lower_statement(l, node_child(n, -1));
        break;
    case CXCursor_LabelStmt:
        put_label(l, n);
        lower_statement(l, node_child(n, -1));
        break;
    case CXCursor_GotoStmt:
        refuse_in_loop_head(l, n);
        put_new(l, STMT_GOTO, l->frame->place)->label =
            label_number(l, clang_getCursorReferenced(n->cursor));
        break;
    case CXCursor_UnexposedStmt: /* one with attributes, such as fallthrough or #pragma unroll */
        if (n->children.count != 1) refuse_statement(l, n);
        lower_statement(l, node_child(n, 0));
        break;
    default:
        if (!clang_isExpression(n->kind)) refuse_statement(l, n);
        lower_expression(l, n, false);
    }
}

void lower_statement(lowering *l, const node *n)
{
    if (!attempt(l, try_statement, (node *)n)) l->frame->has_gap = true;
}
