/* Variables with static storage. A constant of plain numbers becomes a table of its bytes, which
 * clang computes one scalar at a time, and a scalar is used by its value. Any other is a global,
 * which a launch finds where the linker put it. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"

ir_var *new_table(lowering *l, const char *name, const c_type *type, const unsigned char *data,
                  CXCursor at)
{
    ir_var *table = ir_new_var(l->unit, name, type->ir, cursor_place(l, at));
    table->storage = VAR_TABLE;
    table->data = data;
    return table;
}

static void write_scalar(lowering *l, unsigned char *bytes, const part *p, const node *source)
{
    const ir_type *type = p->type->ir;
    ir_expr *number = source ? cursor_constant(l, source->cursor) : number_of(l, type, 0);
    if (number) number = fold_convert(l, number, type);
    if (!number || number->kind != EXPR_CONSTANT)
        refuse_at(l, source->cursor, "this is not a number that its type can hold; write one");
    if (source) assume_constant(l, source->cursor, number);
    const c_member *member = part_member(p);
    if (member && member->width) {
        for (int k = 0, bit = member->first_bit; k < member->width; k++, bit++)
            bytes[bit / 8] = (bytes[bit / 8] & ~(1 << bit % 8)) |
                             ((uint64_t)number->integer >> k & 1) << bit % 8;
    } else if (type == &ir_f32) {
        memcpy(bytes, &(float){(float)number->real}, sizeof(float));
    } else {
        memcpy(bytes, type == &ir_f64 ? (void *)&number->real : &number->integer,
               (size_t)type->bytes);
    }
}

static const unsigned char *aggregate_image(lowering *l, const c_type *type, const node *source)
{
    source = node_unconverted(l, source);
    if (source->kind == CXCursor_StringLiteral) return string_bytes(l, source, type->ir->bytes);
    if (source->kind == CXCursor_CompoundLiteralExpr)
        return initial_image(l, type, node_child(source, -1));
    if (source->kind != CXCursor_DeclRefExpr)
        refuse_at(l, source->cursor, "weftcc cannot compute this constant; list its members");
    return lower_table(l, clang_getCursorReferenced(source->cursor), source->cursor)
        .expr->var->data;
}

unsigned char *initial_image(lowering *l, const c_type *type, const node *initialiser)
{
    unsigned char *image = arena_alloc(l->memory, (size_t)type->ir->bytes);
    if (!initialiser) return image;
    const initial_list entries = flatten_initialiser(l, type, initialiser);
    FOR_EACH(entry, entries) {
        const part *p = entry->part;
        if (ir_is_arithmetic(p->type->ir))
            write_scalar(l, image + p->offset, p, entry->source);
        else if (entry->source && is_complex(p->type->ir))
            complex_image(l, p->type->ir, entry->source, image + p->offset);
        else if (entry->source)
            memcpy(image + p->offset, aggregate_image(l, p->type, entry->source),
                   (size_t)p->type->ir->bytes);
        else
            memset(image + p->offset, 0, (size_t)p->type->ir->bytes);
    }
    return image;
}

/* The declaration that gives a constant's value, or a null cursor. */
static CXCursor constant_definition(lowering *l, CXCursor declaration, CXCursor at)
{
    if (!type_is_const(cursor_type(declaration))) return clang_getNullCursor();
    check_not_weak(l, declaration, at);
    const CXCursor definition = clang_getCursorDefinition(declaration);
    if (!clang_Cursor_isNull(definition) || clang_Cursor_hasVarDeclExternalStorage(declaration))
        return definition;
    return declaration;
}

static bool fits_a_table(const c_type *type)
{
    return !ir_holds_pointers(type->ir) && !type->holds_opaque && type->ir->bytes &&
           type->ir->bytes <= MAX_TABLE_BYTES;
}

/* An initialiser is read in a frame of its own, since it is printed apart from the function. */
static frame enter_definition(lowering *l, CXCursor definition)
{
    frame inner = *l->frame;
    inner.source = symbol_of(l, definition);
    if (inner.source->has_failed) repeat_failure(l, inner.source);
    return inner;
}

static void define_table(lowering *l, CXCursor definition, CXCursor at)
{
    const char *name = cursor_name(l->memory, definition);
    const c_type *type = c_type_of(l, cursor_type(definition), at);
    if (!fits_a_table(type))
        refuse_at(l, at, "'%s' must be a constant of from 1 to %d bytes of plain numbers", name,
                  MAX_TABLE_BYTES);
    frame *outer = l->frame;
    frame inner = enter_definition(l, definition);
    l->frame = &inner;
    const unsigned char *image = initial_image(l, type, node_initialiser(syntax_of(l, definition)));
    l->frame = outer;
    inner.source->type = type;
    inner.source->var = new_table(l, name, type, image, definition);
}

value lower_table(lowering *l, CXCursor declaration, CXCursor at)
{
    const CXCursor definition = constant_definition(l, declaration, at);
    if (clang_Cursor_isNull(definition))
        refuse_at(l, at, "the value of '%s' is not visible here; define it as static const",
                  cursor_name(l->memory, declaration));
    const symbol *s = symbol_of(l, definition);
    if (!s->var) define_table(l, definition, at);
    return value_of_var(l, s->var, s->type);
}

/* A const pointer stands for the address that it was given. */
static value lower_constant_pointer(lowering *l, CXCursor definition, CXCursor at)
{
    const c_type *type = c_type_of(l, cursor_type(definition), at);
    frame *outer = l->frame;
    frame inner = enter_definition(l, definition);
    if (++inner.call_depth > MAX_CALL_DEPTH) refuse_at(l, at, "this pointer is defined by itself");
    l->frame = &inner;
    const node *initialiser = node_initialiser(syntax_of(l, definition));
    while (initialiser && initialiser->kind == CXCursor_InitListExpr)
        initialiser = initialiser->children.count ? node_child(initialiser, 0) : NULL;
    const value address =
        initialiser ? lower_rvalue(l, initialiser) : value_of(l, number_of(l, &ir_i32, 0));
    l->frame = outer;
    return value_convert(l, address, type, at);
}

static ir_expr *read_scalar(lowering *l, const ir_var *table)
{
    const ir_type *type = table->type;
    return type->kind == TYPE_FLOAT ? ir_real(l->unit, type, ir_read_real(type, table->data))
                                    : ir_integer(l->unit, type, ir_read_integer(type, table->data));
}

/* Declarations of one variable may differ in whether they give its length, so each has its own. */
static value lower_global(lowering *l, CXCursor declaration, CXCursor at)
{
    symbol *s = symbol_of(l, declaration);
    if (s->var) return value_of_var(l, s->var, s->type);
    const char *name = cursor_name(l->memory, declaration);
    s->type = c_type_of(l, cursor_type(declaration), at);
    ir_var *var = ir_new_var(l->unit, name, s->type->ir, cursor_place(l, declaration));
    var->storage = VAR_GLOBAL;
    ir_set_text(l->unit, &var->attributes, "symbol", symbol_of_variable(l, declaration));
    if (is_thread_local(l->source, declaration))
        ir_set_integer(l->unit, &var->attributes, "thread_local", 1);
    if (clang_getCursorLinkage(declaration) == CXLinkage_External &&
        shgeti(l->weak_names, name) >= 0)
        ir_set_integer(l->unit, &var->attributes, "weak", 1);
    facts_of(l, var)->changes = facts_of(l, var)->is_addressed = true;
    return value_of_var(l, s->var = var, s->type);
}

value lower_static_object(lowering *l, CXCursor declaration, CXCursor at)
{
    const CXCursor definition = constant_definition(l, declaration, at);
    if (clang_Cursor_isNull(definition)) return lower_global(l, declaration, at);
    return fits_a_table(c_type_of(l, cursor_type(definition), at))
               ? lower_table(l, declaration, at)
               : lower_global(l, definition, at);
}

value lower_static_variable(lowering *l, CXCursor declaration, CXCursor at)
{
    const CXCursor definition = constant_definition(l, declaration, at);
    if (clang_Cursor_isNull(definition)) return lower_global(l, declaration, at);
    if (cursor_type(declaration).kind == CXType_Pointer)
        return lower_constant_pointer(l, definition, at);
    const value table = lower_static_object(l, declaration, at);
    if (c_is_array(table.type) || table.expr->var->storage == VAR_GLOBAL) return table;
    if (is_complex(table.type->ir))
        return value_of(l, complex_from_image(l, table.type->ir, table.expr->var->data));
    return ir_is_arithmetic(table.type->ir) ? value_of(l, read_scalar(l, table.expr->var)) : table;
}
