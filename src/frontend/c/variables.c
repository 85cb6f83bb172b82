/* Local variables and compound literals. An initialiser list becomes zeros, where any are needed,
 * and then one store for each value. A const array of constants becomes a table instead. */
#include <math.h>
#include <string.h>

#include "frontend/c/lower.h"

static value object_of(lowering *l, ir_var *var, const part *p, CXCursor at)
{
    if (!p->parent) return value_of_var(l, var, p->type);
    const value parent = object_of(l, var, p->parent, at);
    if (part_member(p)) return value_member(l, parent, part_member(p), at);
    return value_element(l, value_load(l, parent), number_of(l, &ir_i64, p->index), at);
}

static void put_clear(lowering *l, value object, CXCursor at)
{
    if (object.bits)
        value_store(l, object, number_of(l, object.type->ir, 0));
    else
        put_bytes(l, STMT_FILL, value_address(l, object).expr, number_of(l, &ir_i32, 0),
                  c_size(l, object.type, at));
}

static void put_string(lowering *l, value array, const node *source)
{
    const node *literal = node_unconverted(l, source);
    const unsigned char *bytes = string_bytes(l, literal, array.type->ir->bytes);
    ir_var *table = new_table(l, "string", array.type, bytes, literal->cursor);
    put_bytes(l, STMT_COPY, array.expr, value_of_var(l, table, array.type).expr,
              c_size(l, array.type, literal->cursor));
}

static bool is_zero_bytes(const ir_expr *expr)
{
    return expr->kind == EXPR_CONSTANT && !expr->integer && expr->real == 0 && !signbit(expr->real);
}

typedef LIST(struct known_source {
    const node *syntax;
    value value;
}) known_sources;

/* A range of designators evaluates each of its values once. */
static value source_of(lowering *l, const initial_entry *entry, known_sources *known)
{
    if (!entry->is_repeated) return lower_rvalue(l, entry->source);
    for (int k = known->count - 1; k >= 0; k--)
        if (known->items[k].syntax == entry->source) return value_copy(l, known->items[k].value);
    value v = lower_rvalue(l, entry->source);
    if (v.expr->kind != EXPR_CONSTANT) v.expr = put_temporary(l, "repeated", v.expr);
    LIST_PUSH(l->memory, *known, (struct known_source){entry->source, v});
    return value_copy(l, v);
}

/* The object's bytes from `zeros_from` on are zero already. */
static void put_entries(lowering *l, ir_var *var, initial_list entries, int64_t zeros_from,
                        CXCursor at)
{
    known_sources known = {0};
    FOR_EACH(entry, entries) {
        const value object = object_of(l, var, entry->part, at);
        const int64_t end = entry->part->offset + entry->part->type->ir->bytes;
        const bool is_zeroed = entry->part->offset >= zeros_from && !object.bits;
        if (object.bits) zeros_from = INT64_MAX;
        if (end > zeros_from) zeros_from = end;
        if (!entry->source) {
            put_clear(l, object, at);
        } else if (c_is_array(object.type)) {
            put_string(l, object, entry->source);
        } else {
            const value stored = value_convert(l, source_of(l, entry, &known), object.type, at);
            if (!is_zeroed || !is_zero_bytes(stored.expr)) value_store(l, object, stored.expr);
        }
    }
}

/* Whether the entries leave no byte out, so that nothing needs to be zeroed. */
static bool covers(const ir_type *type, initial_list entries)
{
    int64_t end = 0;
    FOR_EACH(entry, entries) {
        const c_member *member = part_member(entry->part);
        if (entry->part->offset != end || (member && member->width)) return false;
        end += entry->part->type->ir->bytes;
    }
    return end == type->bytes;
}

static void initialise(lowering *l, ir_var *var, const c_type *type, const node *initialiser,
                       ir_block *scope)
{
    const CXCursor at = initialiser->cursor;
    const initial_list entries = flatten_initialiser(l, type, initialiser);
    const bool is_here = scope == l->frame->block;
    const bool needs_zeros = !entries.count || !covers(type->ir, entries);
    ir_stmt *declaration = ir_declare(l->unit, var, NULL);
    declaration->zeroed = is_here && needs_zeros;
    ir_append(scope, declaration);
    if (!is_here && needs_zeros) put_clear(l, value_of_var(l, var, type), at);
    put_entries(l, var, entries, needs_zeros ? 0 : INT64_MAX, at);
}

static bool mentions(const node *n, CXCursor variable)
{
    if (n->kind == CXCursor_DeclRefExpr)
        return clang_equalCursors(clang_getCursorReferenced(n->cursor), variable);
    FOR_EACH(child, n->children)
        if (mentions(*child, variable)) return true;
    return false;
}

/* Whether an initialiser is made of literals and enum constants alone. */
static bool is_literal(lowering *l, const node *n)
{
    if (n->kind == CXCursor_DeclRefExpr)
        return clang_getCursorReferenced(n->cursor).kind == CXCursor_EnumConstantDecl;
    if (n->kind == CXCursor_CallExpr || n->kind == CXCursor_StmtExpr ||
        n->kind == CXCursor_CompoundLiteralExpr || n->kind == CXCursor_ArraySubscriptExpr ||
        cursor_type(n->cursor).kind == CXType_LongDouble ||
        cursor_type(n->cursor).kind == CXType_Complex)
        return false;
    FOR_EACH(child, n->children)
        if (!is_literal(l, *child)) return false;
    return true;
}

void check_object_size(lowering *l, const c_type *type, CXCursor at)
{
    if (type->ir->bytes > MAX_OBJECT_BYTES)
        refuse_at(l, at, "a kernel's variable may have at most %d bytes; pass a buffer for scratch",
                  MAX_OBJECT_BYTES);
}

ir_var *bind_variable(lowering *l, CXCursor declaration, const c_type *type)
{
    check_object_size(l, type, declaration);
    const char *name = cursor_name(l->memory, declaration);
    symbol *s = symbol_of(l, declaration);
    s->type = type;
    s->extent = NULL;
    s->var = new_local(l, *name ? name : "unnamed", type->ir, cursor_place(l, declaration));
    facts_of(l, s->var)->changes = s->changes > 0;
    facts_of(l, s->var)->is_addressed = s->is_addressed;
    return s->var;
}

static void lower_local(lowering *l, const node *n)
{
    const CXCursor at = n->cursor;
    const node *initialiser = node_initialiser(n);
    const c_type *type = c_written_type(l, n, n->children.count - (initialiser != NULL));
    const bool is_list =
        initialiser && (initialiser->kind == CXCursor_InitListExpr ||
                        (c_is_array(type) && initialiser->kind != CXCursor_UnexposedExpr &&
                         node_bare(l, initialiser)->kind == CXCursor_StringLiteral));
    value first = {0};
    if (initialiser && !is_list && (c_is_array(type) || !c_shape_is_known(type))) {
        first = lower_rvalue(l, initialiser); /* __auto_type */
        type = first.type;
    }
    if (is_list && c_is_array(type) && type->ir->bytes && type->ir->bytes <= MAX_TABLE_BYTES &&
        type_is_const(cursor_type(at)) && !ir_holds_pointers(type->ir) &&
        is_literal(l, initialiser)) {
        symbol *s = symbol_of(l, at);
        s->type = type;
        s->var =
            new_table(l, cursor_name(l->memory, at), type, initial_image(l, type, initialiser), at);
        return;
    }

    ir_var *var = bind_variable(l, at, type);
    if (!type->ir->bytes) var->length = c_count(l, type, at);
    if (var->length && var->length->kind == EXPR_CONSTANT)
        refuse_at(l, at, "this array has no elements; give it at least one");
    if (!initialiser || var->length) { /* such an array's only initialiser is {} */
        ir_stmt *declaration = ir_declare(l->unit, var, NULL);
        declaration->zeroed = initialiser || l->source->zeroes_variables;
        put_stmt(l, declaration);
    } else if (is_list || (!first.expr && mentions(initialiser, at))) {
        initialise(l, var, type, initialiser, l->frame->block);
    } else {
        if (!first.expr) first = lower_rvalue(l, initialiser);
        ir_expr *expr = value_convert(l, first, type, at).expr;
        remember_definition(l, var, expr);
        put_stmt(l, ir_declare(l->unit, var, expr));
    }
}

/* libclang names neither that attribute nor its function, but it prints them. */
bool has_cleanup(lowering *l, CXCursor variable)
{
    if (!clang_Cursor_hasAttrs(variable)) return false;
    const char *text = take_string(l->memory, clang_getCursorPrettyPrinted(variable, NULL));
    return strstr(text, "((cleanup(") || strstr(text, "::cleanup(");
}

void lower_declaration(lowering *l, const node *n)
{
    if (n->kind == CXCursor_TypedefDecl) {
        if (type_is_variably_modified(cursor_type(n->cursor)))
            symbol_of(l, n->cursor)->type = c_written_type(l, n, n->children.count);
    } else if (n->kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclGlobalStorage(n->cursor)) {
        if (has_cleanup(l, n->cursor))
            refuse_at(l, n->cursor, "a kernel cannot use the cleanup attribute; call the function");
        lower_local(l, n);
    } else if (n->kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclExternalStorage(n->cursor)) {
        lower_static_variable(l, n->cursor, n->cursor);
    }
}

value lower_compound_literal(lowering *l, const node *n)
{
    const c_type *type = c_written_type(l, n, n->children.count - 1);
    check_object_size(l, type, n->cursor);
    ir_var *var = new_local(l, "literal", type->ir, cursor_place(l, n->cursor));
    facts_of(l, var)->changes = facts_of(l, var)->is_addressed = true;
    initialise(l, var, type, node_child(n, -1), l->frame->scope);
    return value_of_var(l, var, type);
}
