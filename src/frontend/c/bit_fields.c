/* Bit-fields, as shifts and masks on the bytes that hold them. Going byte by byte needs no
 * alignment, and writes no byte that the field does not cover. Hosts are little-endian. */
#include "frontend/c/lower.h"

static ir_expr *byte_at(lowering *l, const ir_expr *storage, int index)
{
    const value bytes = {.expr = copy_of(l, storage), .type = c_pointer(l, c_scalar(l, &ir_u8))};
    return value_element(l, bytes, number_of(l, &ir_i64, index), clang_getNullCursor()).expr;
}

static ir_expr *shifted_left(lowering *l, ir_expr *x, int bits)
{
    if (!bits) return x;
    return with_number(l, bits > 0 ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, x, bits > 0 ? bits : -bits);
}

static const ir_type *word_for(const c_member *field)
{
    return field->width > 32 ? &ir_u64 : &ir_u32;
}

ir_expr *bits_load(lowering *l, value object)
{
    const c_member *field = object.bits;
    const ir_expr *storage = reusable(l, object.expr);
    const ir_type *word = word_for(field);
    ir_expr *bits = NULL;
    for (int k = field->first_bit / 8; 8 * k < field->first_bit + field->width; k++) {
        ir_expr *piece = shifted_left(l, fold_convert(l, byte_at(l, storage, k), word),
                                      8 * k - field->first_bit);
        bits = bits ? fold_binary(l, OP_BIT_OR, bits, piece) : piece;
    }
    const int spare = 8 * (int)word->bytes - field->width;
    bits = fold_convert(l, shifted_left(l, bits, spare),
                        ir_integer_type(word->bytes, field->type->ir->is_signed));
    return fold_convert(l, shifted_left(l, bits, -spare), field->type->ir);
}

void bits_store(lowering *l, value object, ir_expr *source)
{
    const c_member *field = object.bits;
    const ir_expr *bits = put_temporary(l, "bits", fold_convert(l, source, word_for(field)));
    const ir_expr *record = object.expr->a;
    while (record->kind == EXPR_MEMBER) record = record->a;
    const ir_expr *storage =
        record->kind == EXPR_VAR ? object.expr : put_temporary(l, "storage", object.expr);
    const int end = field->first_bit + field->width;
    for (int k = field->first_bit / 8; 8 * k < end; k++) {
        const int low = field->first_bit > 8 * k ? field->first_bit - 8 * k : 0;
        const int high = end < 8 * k + 8 ? end - 8 * k : 8;
        const int mask = (1 << high) - (1 << low);
        ir_expr *byte = shifted_left(l, copy_of(l, bits), field->first_bit - 8 * k);
        if (mask != 0xff)
            byte = usual_binary(
                l, OP_BIT_OR, with_number(l, OP_BIT_AND, byte, mask),
                with_number(l, OP_BIT_AND, promoted(l, byte_at(l, storage, k)), 0xff - mask));
        put_assign(l, byte_at(l, storage, k), fold_convert(l, byte, &ir_u8));
    }
}
