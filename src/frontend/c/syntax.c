/* Copies a declaration's cursors into a tree that can be indexed, and notes on the way which
 * variables are ever changed. libclang shows implicit conversions, designators, `a ?: b` and
 * __builtin_choose_expr all as "unexposed", so they are told apart here by their shape. */
#include <string.h>

#include "frontend/c/lower.h"

typedef struct {
    lowering *l;
    node *parent;
    int nodes;
} copying;

node *node_child(const node *n, int k)
{
    return n->children.items[k < 0 ? n->children.count + k : k];
}

node *node_initialiser(const node *declaration)
{
    const CXCursor initialiser = clang_Cursor_getVarDeclInitializer(declaration->cursor);
    return clang_Cursor_isNull(initialiser) ? NULL : node_child(declaration, -1);
}

bool node_is_entered(const node *n)
{
    return n->has_label || n->has_case;
}

static bool same_text(const node *a, const node *b)
{
    return clang_equalRanges(clang_getCursorExtent(a->cursor), clang_getCursorExtent(b->cursor));
}

/* Its children are the first operand three times, and then the second. */
bool node_is_short_conditional(const node *n)
{
    return n->kind == CXCursor_UnexposedExpr && n->children.count == 4 &&
           clang_isExpression(node_child(n, 0)->kind) &&
           same_text(node_child(n, 0), node_child(n, 1));
}

/* Only meaningful for the children of an initialiser list. */
bool node_is_designator(const node *n)
{
    return n->kind == CXCursor_UnexposedExpr && n->children.count >= 2 &&
           cursor_type(n->cursor).kind == CXType_Void;
}

static bool is_extension(const node *n)
{
    return n->kind == CXCursor_UnaryOperator &&
           clang_getCursorUnaryOperatorKind(n->cursor) == CXUnaryOperator_Extension;
}

static bool is_choice(lowering *l, const node *n)
{
    return n->kind == CXCursor_UnexposedExpr && n->children.count == 3 &&
           clang_isExpression(node_child(n, 0)->kind) &&
           clang_isExpression(node_child(n, 1)->kind) &&
           !clang_equalLocations(clang_getCursorLocation(n->cursor),
                                 clang_getCursorLocation(node_child(n, 0)->cursor)) &&
           cursor_constant(l, node_child(n, 0)->cursor);
}

const node *node_bare(lowering *l, const node *n)
{
    for (;;) {
        if (n->kind == CXCursor_ParenExpr || is_extension(n))
            n = node_child(n, 0);
        else if (n->kind == CXCursor_GenericSelectionExpr)
            n = generic_choice(l, n);
        else if (is_choice(l, n))
            n = node_child(n, cursor_integer(l, node_child(n, 0)->cursor) ? 1 : 2);
        else
            return n;
    }
}

const node *node_unconverted(lowering *l, const node *n)
{
    n = node_bare(l, n);
    while (n->kind == CXCursor_UnexposedExpr && n->children.count == 1 &&
           clang_isExpression(node_child(n, 0)->kind))
        n = node_bare(l, node_child(n, 0));
    return n;
}

static bool is_complex_part(const node *n)
{
    const enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(n->cursor);
    return op == CXUnaryOperator_Real || op == CXUnaryOperator_Imag;
}

/* Marks each variable that the lvalue may be, or be a member of. */
static void note_change(lowering *l, const node *target, bool takes_address)
{
    if (target->kind == CXCursor_DeclRefExpr) {
        symbol *variable = symbol_of(l, clang_getCursorReferenced(target->cursor));
        variable->changes++;
        variable->is_addressed |= takes_address;
    } else if (target->kind == CXCursor_ParenExpr || target->kind == CXCursor_MemberRefExpr ||
               target->kind == CXCursor_GenericSelectionExpr || is_extension(target) ||
               is_complex_part(target) ||
               (target->kind == CXCursor_UnexposedExpr && target->children.count == 3)) {
        FOR_EACH(child, target->children) note_change(l, *child, takes_address);
    }
}

static void note_changes(lowering *l, const node *n)
{
    if (n->kind == CXCursor_UnaryOperator) {
        const enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(n->cursor);
        if (op <= CXUnaryOperator_AddrOf)
            note_change(l, node_child(n, 0), op == CXUnaryOperator_AddrOf);
    } else if (n->kind == CXCursor_CompoundAssignOperator ||
               (n->kind == CXCursor_BinaryOperator &&
                clang_getCursorBinaryOperatorKind(n->cursor) == CXBinaryOperator_Assign)) {
        note_change(l, node_child(n, 0), false);
    }
}

/* libclang shows all the bytes of an #embed as one expression, whose value is the first. */
static bool is_embed(const node *n)
{
    if (n->kind != CXCursor_UnexposedExpr || n->children.count) return false;
    const spot at = spot_of(clang_getCursorLocation(n->cursor));
    size_t bytes = 0;
    const char *text =
        clang_getFileContents(clang_Cursor_getTranslationUnit(n->cursor), at.file, &bytes);
    return text && at.offset + 5 < bytes &&
           (text[at.offset] == '#' || !strncmp(text + at.offset, "embed", 5));
}

static node *new_node(lowering *l, CXCursor cursor)
{
    node *n = ARENA_NEW(l->memory, node);
    *n = (node){.cursor = cursor, .kind = cursor.kind};
    return n;
}

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    copying *c = data;
    if (!clang_isAttribute(cursor.kind) && cursor.kind != CXCursor_StructDecl &&
        cursor.kind != CXCursor_UnionDecl && cursor.kind != CXCursor_EnumDecl) {
        LIST_PUSH(c->l->memory, c->parent->children, new_node(c->l, cursor));
        c->nodes++;
    }
    return CXChildVisit_Continue;
}

static void copy_children(copying *c, node *n, int depth)
{
    if (depth > MAX_SYNTAX_DEPTH)
        refuse_at(c->l, n->cursor, "this is nested more than %d deep; split it into statements",
                  MAX_SYNTAX_DEPTH);
    if (c->nodes > MAX_FUNCTION_NODES)
        refuse_at(c->l, n->cursor,
                  "this definition has more than %d operators and operands once its macros are "
                  "expanded; split it, or name the results of nested macros",
                  MAX_FUNCTION_NODES);
    c->parent = n;
    clang_visitChildren(n->cursor, add_child, c);
    if (is_embed(n))
        refuse_at(c->l, n->cursor, "a kernel cannot use #embed; list the values, or pass an array");
    const bool has_repeats = node_is_short_conditional(n);
    n->has_label = n->kind == CXCursor_LabelStmt;
    n->has_case = n->kind == CXCursor_CaseStmt || n->kind == CXCursor_DefaultStmt;
    n->has_wide_field = n->kind == CXCursor_MemberRefExpr &&
                        is_wide_field(c->l, clang_getCursorReferenced(n->cursor));
    for (int k = 0; k < n->children.count; k++) {
        if (has_repeats && (k == 1 || k == 2)) continue;
        copy_children(c, node_child(n, k), depth + 1);
        n->has_wide_field |= node_child(n, k)->has_wide_field;
        n->has_label |= node_child(n, k)->has_label;
        n->has_case |= node_child(n, k)->has_case && n->kind != CXCursor_SwitchStmt;
    }
    note_changes(c->l, n);
}

node *syntax_of(lowering *l, CXCursor declaration)
{
    symbol *s = symbol_of(l, declaration);
    if (!s->syntax) {
        node *root = new_node(l, declaration);
        copy_children(&(copying){.l = l}, root, 0);
        s->syntax = root;
    }
    return s->syntax;
}
