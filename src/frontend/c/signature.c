/* The rules for a kernel's parameters: indices first, then values, arrays and reductions, which are
 * laid out in the argument block as the members of a C struct would be. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <weft/abi.h>

#include "frontend/c/lower.h"

static bool is_index_type(lowering *l, CXType type)
{
    for (;;) {
        if (type.kind == CXType_Elaborated) type = clang_Type_getNamedType(type);
        if (type.kind != CXType_Typedef) return false;
        if (!strcmp(take_string(l->memory, clang_getTypedefName(type)), "weft_index")) return true;
        type = clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    }
}

static void add_index(lowering *l, ir_kernel *kernel, CXCursor parameter)
{
    if (kernel->function->parameters.count != kernel->dimensions + 1)
        refuse_at(
            l, parameter,
            "only a kernel's leading parameters may be a weft_index; use int64_t for a value");
    if (++kernel->dimensions > WEFT_MAX_DIMENSIONS)
        refuse_at(l, parameter, "a kernel has at most six indices; use int64_t for a value");
}

static ir_reduction reduction_of(lowering *l, CXCursor parameter)
{
    ir_reduction found = reducer_named_by(l, parameter) ? REDUCE_USER : REDUCE_NONE;
    for (ir_reduction reduction = REDUCE_SUM; reduction < REDUCE_USER; reduction++) {
        char *mark = arena_format(l->memory, "weft.%s", ir_reducer_rows[reduction].word);
        for (char *c = mark; *c; c++) *c = (char)tolower(*c);
        if (!cursor_has_mark(parameter, mark)) continue;
        if (found) refuse_at(l, parameter, "a parameter can be only one kind of reduction");
        found = reduction;
    }
    return found;
}

static void check_pairs(lowering *l, const ir_var *var, CXCursor parameter)
{
    const ir_type *element = var->type->element;
    const ir_expr *last = var->extents.count ? var->extents.items[var->extents.count - 1] : NULL;
    if (element->kind != TYPE_INT && element->kind != TYPE_FLOAT)
        refuse_at(l, parameter, "WEFT_MINMAX takes an integer or floating type");
    if (!last || last->kind != EXPR_CONSTANT || last->integer != 2)
        refuse_at(
            l, parameter,
            "WEFT_MINMAX gives a minimum and a maximum; write '%s[2]', or '%s[n][2]' for many",
            var->name, var->name);
}

static void check_reduction(lowering *l, ir_var *var, CXCursor parameter, const c_type *declared)
{
    if (!declared->element)
        refuse_at(l, parameter, "a reduction is returned through a pointer; write '*%s'",
                  var->name);
    const CXType type = cursor_type(parameter);
    if (type_is_const(type.kind == CXType_Pointer ? clang_getPointeeType(type) : type))
        refuse_at(l, parameter, "reduction '%s' is written to; remove the const", var->name);
    if (!var->extents.count && (c_is_array(declared) || c_is_array(declared->element)))
        refuse_at(l, parameter, "reduction '%s' needs all its extents; write '%s[n]' or '*%s'",
                  var->name, var->name, var->name);
    const ir_type *element = var->type->element;
    const bool is_number = ir_is_arithmetic(element);
    if (var->reduction == REDUCE_SUM && element == &ir_bool) var->reduction = REDUCE_MAX;
    if (var->reduction == REDUCE_EXACT_SUM && element != &ir_f64 && element != &ir_exact)
        refuse_at(l, parameter,
                  "WEFT_EXACT_SUM takes a double or a weft_exact; use one, or WEFT_SUM");
    if (var->reduction == REDUCE_SUM && is_complex(element) && var->extents.count)
        refuse_at(l, parameter,
                  "a complex sum cannot be an array; sum the parts into '%s[n][2]' of a real type",
                  var->name);
    if (var->reduction == REDUCE_SUM && !is_number && !is_complex(element))
        refuse_at(l, parameter,
                  "WEFT_SUM takes an integer, floating or complex type, or bool; use one reduction "
                  "for each "
                  "number");
    if ((var->reduction == REDUCE_MIN || var->reduction == REDUCE_MAX) && !is_number &&
        element != &ir_loc)
        refuse_at(l, parameter,
                  "WEFT_MIN and WEFT_MAX take an integer or floating type, bool or weft_loc");
    if (var->reduction == REDUCE_PRODUCT && !is_number)
        refuse_at(l, parameter, "WEFT_PRODUCT takes an integer or floating type, or bool");
    if (var->reduction >= REDUCE_AND && var->reduction <= REDUCE_XOR && element->kind != TYPE_INT &&
        element != &ir_bool)
        refuse_at(l, parameter, "WEFT_AND, WEFT_OR and WEFT_XOR take an integer type, or bool");
    if (var->reduction == REDUCE_MINMAX) check_pairs(l, var, parameter);
    if (var->reduction == REDUCE_USER) lower_reducer(l, var, parameter);
}

/* Whether a launcher's declaration could repeat the type. */
static bool has_name(CXType type)
{
    if (type.kind == CXType_Typedef) return true;
    if (type.kind == CXType_Elaborated) return has_name(clang_Type_getNamedType(type));
    if (type.kind == CXType_Pointer) return has_name(clang_getPointeeType(type));
    if (type_is_array(type)) return has_name(clang_getArrayElementType(type));
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        return !clang_Cursor_isAnonymous(clang_getTypeDeclaration(type));
    const CXType canonical = clang_getCanonicalType(type);
    return clang_equalTypes(type, canonical) || has_name(canonical);
}

static bool is_made_of_values(const ir_kernel *kernel, const ir_expr *expr)
{
    if (!expr) return true;
    if (expr->kind == EXPR_VAR) {
        for (int k = 0; k < kernel->dimensions; k++)
            if (expr->var == kernel->function->parameters.items[k]) return false;
        if (expr->var->storage == VAR_LOCAL) return false;
    }
    /* The launch reads a struct's members on the host, if follow-pointers finds that it can. */
    const bool loads_pointer = expr->type->kind == TYPE_POINTER && expr->kind != EXPR_ADDRESS &&
                               expr->kind != EXPR_OFFSET &&
                               expr->type->element->kind != TYPE_RECORD;
    FOR_EACH(argument, expr->arguments)
        if (ir_holds_pointers((*argument)->type) || !is_made_of_values(kernel, *argument))
            return false;
    return !loads_pointer && is_made_of_values(kernel, expr->a) &&
           is_made_of_values(kernel, expr->b) && is_made_of_values(kernel, expr->c);
}

static void add_extents(lowering *l, const ir_kernel *kernel, symbol *s, const c_type *declared)
{
    if (!c_is_array(declared) || !declared->length) return;
    if (!s->changes) s->extent = declared->length;
    for (const c_type *row = declared; c_is_array(row); row = row->element) {
        if (!row->written_length || !is_made_of_values(kernel, row->written_length))
            refuse_at(l, s->cursor,
                      "an extent of '%s' must be made of the kernel's value parameters, not of "
                      "indices or the contents of arrays; pass it as a parameter, or write '*%s'",
                      s->var->name, s->var->name);
        LIST_PUSH(l->memory, s->var->extents, copy_of(l, row->written_length));
    }
    if (s->var->extents.count > WEFT_ABI_MAX_RANK)
        refuse_at(l, s->cursor, "an array parameter has at most %d extents; merge some",
                  WEFT_ABI_MAX_RANK);
}

void add_kernel_parameter(lowering *l, ir_kernel *kernel, CXCursor parameter,
                          const c_type *declared)
{
    symbol *s = symbol_of(l, parameter);
    ir_var *var = s->var;
    var->reduction = reduction_of(l, parameter);
    add_extents(l, kernel, s, declared);
    if (var->reduction) check_reduction(l, var, parameter, declared);
    if (is_index_type(l, clang_getCursorType(parameter))) {
        add_index(l, kernel, parameter);
        return;
    }
    if (!kernel->dimensions)
        refuse_at(l, parameter,
                  "a kernel's first parameter must be a weft_index, which names the item");
    if (!has_name(clang_getCursorType(parameter)))
        refuse_at(l, parameter,
                  "the type of '%s' has no name by which a caller could know it; give it a tag or "
                  "a typedef",
                  var->name);

    var->offset = ir_round_up(kernel->argument_bytes, var->type->alignment);
    kernel->argument_bytes = var->offset + var->type->bytes;
    if (kernel->argument_bytes > WEFT_ABI_MAX_ARGUMENT_BYTES)
        refuse_at(l, parameter,
                  "a kernel's parameters may take at most %d bytes; pass '%s' in a buffer",
                  WEFT_ABI_MAX_ARGUMENT_BYTES, var->name);
}

/* libclang 17 shows no argument of an attribute, but it prints this one's value. */
static int group_size_of(lowering *l, CXCursor declaration)
{
    static const char key[] = "min_vector_width(";
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    const char *text = take_string(l->memory, clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    if (!(text = strstr(text, key))) return 0;
    const long size = strtol(text + strlen(key), NULL, 10);
    if (size < 1 || size > INT32_MAX)
        refuse_at(l, declaration,
                  "WEFT_GROUP_SIZE takes a positive number of threads, such as 256");
    return (int)size;
}

ir_kernel *lower_kernel(lowering *l, CXCursor definition)
{
    if (clang_getCanonicalType(clang_getCursorResultType(definition)).kind != CXType_Void)
        refuse_at(l, definition,
                  "a kernel must return void; write its result to an array or a reduction");
    if (clang_Cursor_isVariadic(definition))
        refuse_at(l, definition, "a kernel cannot be variadic; give it fixed parameters");
    if (clang_Cursor_getNumArguments(definition) < 1)
        refuse_at(l, definition,
                  "a kernel's first parameter must be a weft_index, which names the item");
    check_not_weak(l, definition, definition);
    ir_kernel *kernel = ARENA_NEW(l->memory, ir_kernel);
    kernel->group_size = group_size_of(l, definition);
    if (!kernel->group_size)
        kernel->group_size = group_size_of(l, clang_getCanonicalCursor(definition));
    const ir_function *function = lower_function(l, definition, NULL, kernel);
    for (int k = kernel->dimensions; k < function->parameters.count; k++)
        kernel->argument_bytes =
            ir_round_up(kernel->argument_bytes, function->parameters.items[k]->type->alignment);
    return kernel;
}
