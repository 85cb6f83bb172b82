/* Memory that a block allocates and frees again is a local array:
 *
 *     p = malloc(bytes); ... free(p);
 *
 * Nothing between the two statements may change `p`, or leave the block. */
#include <string.h>

#include "frontend/c/linkage.h"

static const node *without_casts(lowering *l, const node *n)
{
    while ((n = node_unconverted(l, n))->kind == CXCursor_CStyleCastExpr) n = node_child(n, -1);
    return n;
}

static bool is_call_of(lowering *l, const node *n, const char *names)
{
    if (n->kind != CXCursor_CallExpr || n->children.count < 2) return false;
    const CXCursor callee = clang_getCursorReferenced(n->cursor);
    return is_one_of(cursor_name(l->memory, callee), names) &&
           is_standard_function(l->memory, callee);
}

static bool names(lowering *l, const node *n, CXCursor variable)
{
    n = without_casts(l, n);
    return n->kind == CXCursor_DeclRefExpr &&
           clang_equalCursors(clang_getCursorReferenced(n->cursor), variable);
}

static bool is_assignment(const node *n)
{
    return n->kind == CXCursor_BinaryOperator &&
           clang_getCursorBinaryOperatorKind(n->cursor) == CXBinaryOperator_Assign;
}

static bool may_lose(lowering *l, const node *n, CXCursor pointer, bool in_loop, bool in_switch)
{
    const bool changes = is_assignment(n) || n->kind == CXCursor_CompoundAssignOperator ||
                         (n->kind == CXCursor_UnaryOperator &&
                          clang_getCursorUnaryOperatorKind(n->cursor) <= CXUnaryOperator_AddrOf);
    if ((changes && names(l, node_child(n, 0), pointer)) || n->kind == CXCursor_ReturnStmt ||
        n->kind == CXCursor_GotoStmt || (n->kind == CXCursor_ContinueStmt && !in_loop) ||
        (n->kind == CXCursor_BreakStmt && !in_loop && !in_switch))
        return true;
    in_loop |=
        n->kind == CXCursor_ForStmt || n->kind == CXCursor_WhileStmt || n->kind == CXCursor_DoStmt;
    in_switch |= n->kind == CXCursor_SwitchStmt;
    FOR_EACH(child, n->children)
        if (may_lose(l, *child, pointer, in_loop, in_switch)) return true;
    return false;
}

static void pair_with_free(lowering *l, const node *block, int at, CXCursor pointer,
                           const node *source)
{
    node *call = (node *)without_casts(l, source);
    if (!is_call_of(l, call, "malloc calloc") || cursor_type(pointer).kind != CXType_Pointer ||
        clang_Cursor_hasVarDeclGlobalStorage(pointer) == 1 || symbol_of(l, pointer)->is_addressed)
        return;
    for (int k = at + 1; k < block->children.count; k++) {
        node *later = node_child(block, k);
        if (is_call_of(l, later, "free") && names(l, node_child(later, 1), pointer)) {
            call->holder = later->holder = symbol_of(l, pointer);
            return;
        }
        if (may_lose(l, later, pointer, false, false)) return;
    }
}

void pair_allocations(lowering *l, const node *block)
{
    for (int k = 0; !node_is_entered(block) && k + 1 < block->children.count; k++) {
        const node *n = node_child(block, k);
        if (has_directive(l, n)) continue;
        if (is_assignment(n) && node_child(n, 0)->kind == CXCursor_DeclRefExpr)
            pair_with_free(l, block, k, clang_getCursorReferenced(node_child(n, 0)->cursor),
                           node_child(n, 1));
        if (n->kind != CXCursor_DeclStmt) continue;
        FOR_EACH(each, n->children)
            if ((*each)->kind == CXCursor_VarDecl && node_initialiser(*each))
                pair_with_free(l, block, k, (*each)->cursor, node_initialiser(*each));
    }
}

value lower_paired_allocation(lowering *l, const call_site *call)
{
    if (!strcmp(call->name, "free")) return value_of(l, NULL);
    const CXCursor at = call->syntax->cursor, pointer = call->syntax->holder->cursor;
    const bool clears = !strcmp(call->name, "calloc");
    const value *arguments = lower_arguments(l, call, 1 + clears);
    ir_expr *bytes = fold_convert(l, arguments[0].expr, &ir_i64);
    if (clears)
        bytes = fold_binary(l, OP_MULTIPLY, bytes, fold_convert(l, arguments[1].expr, &ir_i64));

    const c_type *element = c_type_of(l, cursor_type(pointer), at)->element;
    while (c_is_array(element)) element = element->element;
    if (!element->ir->bytes) element = c_scalar(l, &ir_i64);
    ir_expr *length =
        with_number(l, OP_ADD, with_number(l, OP_DIVIDE, bytes, element->ir->bytes), 1);
    const c_type *type = c_array(l, element, length, at);
    check_object_size(l, type, at);
    ir_var *room = new_local(l, cursor_name(l->memory, pointer), type->ir, cursor_place(l, at));
    if (!type->ir->bytes) room->length = c_count(l, type, at);
    ir_stmt *declaration = ir_declare(l->unit, room, NULL);
    declaration->zeroed = clears;
    put_stmt(l, declaration);
    return value_load(l, value_of_var(l, room, type));
}
