/* The C library outside <math.h> and <stdio.h>, and the compiler's built-in functions. */
#include <string.h>

#include "frontend/c/lower.h"

static const c_type *result_type(lowering *l, const call_site *call)
{
    return c_type_of(l, cursor_type(call->syntax->cursor), call->syntax->cursor);
}

static ir_expr *only_argument(lowering *l, const call_site *call)
{
    return lower_arguments(l, call, 1)[0].expr;
}

static value lower_abs(lowering *l, const call_site *call)
{
    ir_expr *x = only_argument(l, call);
    return value_of(l, new_builtin(l, OP_ABS, x->type, x));
}

static value lower_div(lowering *l, const call_site *call)
{
    const value *arguments = lower_arguments(l, call, 2);
    const ir_expr *a = reusable(l, arguments[0].expr), *b = reusable(l, arguments[1].expr);
    const c_type *type = result_type(l, call);
    ir_expr *result = put_result(l, "division", type->ir, a->place);
    FOR_EACH(field, type->ir->fields)
        put_assign(l, ir_member(l->unit, copy_of(l, result), field),
                   fold_binary(l, strcmp(field->name, "quot") ? OP_REMAINDER : OP_DIVIDE,
                               copy_of(l, a), copy_of(l, b)));
    return (value){.expr = result, .type = type};
}

/* ---- Bits ---- */

static ir_expr *count_bits(lowering *l, ir_op builtin, ir_expr *x)
{
    return new_builtin(l, builtin, &ir_i32,
                       fold_convert(l, x, ir_integer_type(x->type->bytes, false)));
}

static value lower_bit_count(lowering *l, const call_site *call)
{
    const ir_op builtin = call->name[0] == 'p'   ? OP_POPCOUNT
                          : call->name[1] == 'l' ? OP_CLZ
                                                 : OP_CTZ;
    return value_of(l, count_bits(l, builtin, only_argument(l, call)));
}

static value lower_parity(lowering *l, const call_site *call)
{
    ir_expr *count = count_bits(l, OP_POPCOUNT, only_argument(l, call));
    return value_of(l, with_number(l, OP_BIT_AND, count, 1));
}

static value lower_first_set(lowering *l, const call_site *call)
{
    ir_expr *x = reusable(l, only_argument(l, call));
    ir_expr *position = with_number(l, OP_ADD, count_bits(l, OP_CTZ, copy_of(l, x)), 1);
    return value_of(l, fold_select(l, truth_of(l, x), position, number_of(l, &ir_i32, 0)));
}

static value lower_byte_swap(lowering *l, const call_site *call)
{
    ir_expr *argument = only_argument(l, call);
    const ir_type *type = argument->type;
    const ir_expr *x = reusable(l, promoted(l, argument));
    ir_expr *swapped = NULL;
    for (int64_t k = 0; k < type->bytes; k++) {
        ir_expr *byte =
            with_number(l, OP_BIT_AND, with_number(l, OP_SHIFT_RIGHT, copy_of(l, x), 8 * k), 0xff);
        byte = with_number(l, OP_SHIFT_LEFT, byte, 8 * (type->bytes - 1 - k));
        swapped = swapped ? fold_binary(l, OP_BIT_OR, swapped, byte) : byte;
    }
    return value_of(l, fold_convert(l, swapped, type));
}

/* ---- Memory ---- */

static ir_expr *as_declared(ir_expr *pointer)
{
    return pointer->kind == EXPR_CONVERT && pointer->type->element == &ir_void ? pointer->a
                                                                               : pointer;
}

static value lower_memory(lowering *l, const call_site *call)
{
    const value *arguments = lower_arguments(l, call, 3);
    const bool fills = !strcmp(call->name, "memset");
    ir_expr *to = as_declared(arguments[0].expr);
    ir_expr *from = fills ? arguments[1].expr : as_declared(arguments[1].expr);
    if (!fills && !ir_type_equal(to->type, from->type) &&
        (ir_holds_pointers(to->type->element) || ir_holds_pointers(from->type->element)))
        refuse_at(l, call->syntax->cursor,
                  "a kernel cannot copy pointers to or from memory of another type; assign them");
    if (call->is_used) to = put_temporary(l, "destination", to);
    put_bytes(l, fills ? STMT_FILL : STMT_COPY, to, from, arguments[2].expr);
    if (!call->is_used) return value_of(l, NULL);
    const c_type *type = result_type(l, call);
    return (value){.expr = ir_convert(l->unit, copy_of(l, to), type->ir), .type = type};
}

/* ---- Hints and checks ---- */

static value lower_first_argument(lowering *l, const call_site *call)
{
    return lower_arguments(l, call, call->count)[0];
}

static value lower_effects_alone(lowering *l, const call_site *call)
{
    for (int k = 0; k < call->count; k++) lower_expression(l, call->arguments[k], false);
    return value_of(l, NULL);
}

static value lower_nothing(lowering *l, const call_site *call)
{
    (void)call;
    return value_of(l, NULL);
}

static value lower_known_value(lowering *l, const call_site *call)
{
    ir_expr *constant = cursor_constant(l, call->syntax->cursor);
    if (constant && strcmp(call->name, "constant_p") != 0)
        assume_constant(l, call->syntax->cursor, constant);
    if (!constant && !strcmp(call->name, "constant_p")) constant = number_of(l, &ir_i32, 0);
    if (!constant)
        refuse_at(l, call->syntax->cursor, "a kernel can call '%s' only on a literal; use a loop",
                  call->name);
    return value_of(l, fold_convert(l, constant, result_type(l, call)->ir));
}

static value lower_failed_assert(lowering *l, const call_site *call)
{
    const char *text = call->count ? string_text(l, call->arguments[0]) : NULL;
    ir_stmt *stmt = put_new(l, STMT_ASSERT, cursor_place(l, call->syntax->cursor));
    stmt->value = number_of(l, &ir_bool, 0);
    stmt->text = text ? text : "0";
    l->frame->acts = true;
    return value_of(l, NULL);
}

bool lower_library_call(lowering *l, const call_site *call, value *result)
{
    static const struct {
        const char *names;
        value (*lower)(lowering *l, const call_site *call);
        bool needs_prefix; /* without __builtin_, the name is free for any library */
    } table[] = {
        {"abs labs llabs imaxabs", lower_abs, false},
        {"div ldiv lldiv imaxdiv", lower_div, false},
        {"ffs ffsl ffsll", lower_first_set, false},
        {"memcpy memmove memset", lower_memory, false},
        {"strlen", lower_known_value, false},
        {"__assert_fail", lower_failed_assert, false},
        {"popcount popcountl popcountll clz clzl clzll ctz ctzl ctzll", lower_bit_count, true},
        {"parity parityl parityll", lower_parity, true},
        {"bswap16 bswap32 bswap64", lower_byte_swap, true},
        {"expect expect_with_probability unpredictable assume_aligned", lower_first_argument, true},
        {"prefetch", lower_effects_alone, true},
        {"assume unreachable", lower_nothing, true},
        {"constant_p classify_type", lower_known_value, true}};
    for (size_t k = 0; k < sizeof table / sizeof *table; k++)
        if (is_one_of(call->name, table[k].names) && (call->is_builtin || !table[k].needs_prefix)) {
            *result = table[k].lower(l, call);
            return true;
        }
    return false;
}
