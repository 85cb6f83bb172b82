/* memmove, memset and atomics, as calls of the macros in support/library.cl. */
#include <inttypes.h>

#include "codegen/opencl/statements.h"
#include "ir/build.h"

enum { SMALL_COPY_BYTES = 256 };

static const char *space_of(const ir_expr *pointer)
{
    static const char *const names[] = {[SPACE_PRIVATE] = "__private",
                                        [SPACE_GLOBAL] = "__global",
                                        [SPACE_LOCAL] = "__local",
                                        [SPACE_CONSTANT] = "__constant"};
    return names[pointer->type->space];
}

/* A number whose lowest set bit divides the address. memcpy is how C reads what is not aligned, so
 * neither a cast's type nor a packed member's is believed. */
static int64_t address_bits(const ir_expr *expr)
{
    const ir_type *type = expr->type;
    switch (expr->kind) {
    case EXPR_CONVERT:
    case EXPR_SELECT: return 1;
    case EXPR_OFFSET: return address_bits(expr->a) | type->element->bytes;
    case EXPR_ADDRESS: {
        int64_t offset = 0;
        for (expr = expr->a; expr->kind == EXPR_MEMBER; expr = expr->a)
            offset += expr->field->offset;
        return offset | (expr->kind == EXPR_DEREF ? address_bits(expr->a) : expr->type->alignment);
    }
    default: return type->element->alignment;
    }
}

void opencl_print_copy(printer *p, const ir_stmt *stmt)
{
    const ir_expr *to = stmt->arguments.items[0], *from = stmt->arguments.items[1];
    const ir_expr *bytes = stmt->arguments.items[2];
    const char *sides = print_format(p, "%s, %s, %s, %s", space_of(to), space_of(from),
                                     print_expr(p, to), print_expr(p, from));
    if (bytes->kind != EXPR_CONSTANT || bytes->integer <= 0 || bytes->integer > SMALL_COPY_BYTES) {
        print_line(p, "weft_copy_in(%s, %s);", sides, print_expr(p, bytes));
        return;
    }
    const int64_t bits = address_bits(to) | address_bits(from) | bytes->integer | 8;
    const ir_type *word = ir_integer_type(bits & -bits, false);
    print_line(p, "weft_copy_words(%s, %" PRId64 ", %s);", print_type(p, word),
               bytes->integer / word->bytes, sides);
}

void opencl_print_fill(printer *p, const ir_stmt *stmt)
{
    ir_expr **arguments = stmt->arguments.items;
    print_line(p, "weft_fill_in(%s, %s, %s, %s);", space_of(arguments[0]),
               print_expr(p, arguments[0]), print_expr(p, arguments[1]),
               print_expr(p, arguments[2]));
}

/* ---- Atomics ---- */

/* As OpenCL's as_T functions spell it. */
static const char *number_name(const ir_type *type)
{
    if (type->kind == TYPE_FLOAT) return type->bytes == 4 ? "float" : "double";
    if (type->bytes < 4) return type->bytes == 1 ? "uchar" : "ushort";
    if (type->bytes == 4) return type->is_signed ? "int" : "uint";
    return type->is_signed ? "long" : "ulong";
}

/* The value that the atomic stores, given weft_old and weft_x. */
static const char *updated(printer *p, const ir_stmt *stmt, const ir_type *type)
{
    static const char *const operators[] = {[ATOMIC_ADD] = "+",
                                            [ATOMIC_SUB] = "-",
                                            [ATOMIC_AND] = "&",
                                            [ATOMIC_OR] = "|",
                                            [ATOMIC_XOR] = "^"};
    const char *word = number_name(ir_integer_type(type->bytes, false));
    const char *wraps = type->kind == TYPE_INT ? print_format(p, "(%s)", word) : "";
    switch (stmt->atomic) {
    case ATOMIC_MIN: return print_format(p, "weft_min_%s(weft_old, weft_x)", ir_type_suffix(type));
    case ATOMIC_MAX: return print_format(p, "weft_max_%s(weft_old, weft_x)", ir_type_suffix(type));
    case ATOMIC_EXCHANGE: return "weft_x";
    case ATOMIC_LOAD: return "weft_old";
    case ATOMIC_COMPARE_EXCHANGE:
        return print_format(p, "as_%s(weft_old) == as_%s((%s)%s) ? weft_x : weft_old", word, word,
                            number_name(type), print_operand(p, stmt->arguments.items[2]));
    default: return print_format(p, "%sweft_old %s weft_x", wraps, operators[stmt->atomic]);
    }
}

static void print_update(printer *p, const ir_stmt *stmt, const ir_type *type)
{
    static const char *const natives[] = {"_add", "_sub", "_min", "_max", "_and", "_or", "_xor"};
    const ir_expr *pointer = stmt->arguments.items[0];
    const char *kinds = print_format(p, "%s, %s, %s", space_of(pointer), number_name(type),
                                     number_name(ir_integer_type(type->bytes, false)));
    if (pointer->type->space == SPACE_PRIVATE) {
        print_line(p, "weft_old = *weft_p;");
        print_line(p, "*weft_p = %s;", updated(p, stmt, type));
    } else if (type->bytes < 4) {
        print_line(p, "weft_atomic_swap_part_if(%s, %s, %s)", space_of(pointer), number_name(type),
                   print_expr(p, stmt->arguments.items[2]));
    } else if (stmt->atomic == ATOMIC_EXCHANGE) {
        print_line(p, "weft_old = weft_atomic_swap(%s, weft_p, weft_x);", kinds);
    } else if (stmt->atomic == ATOMIC_COMPARE_EXCHANGE) {
        print_line(p, "weft_old = weft_atomic_swap_if(%s, weft_p, weft_x, %s);", kinds,
                   print_expr(p, stmt->arguments.items[2]));
    } else if (stmt->atomic == ATOMIC_LOAD) {
        /* OpenCL 1.2 has no such load, and swapping x for x changes nothing. */
        print_line(p, "weft_old = weft_atomic_swap_if(%s, weft_p, weft_x, weft_x);", kinds);
    } else if (type->kind == TYPE_INT) {
        print_line(p, "weft_old = weft_atomic_native(%s, %s, weft_p, weft_x);", kinds,
                   natives[stmt->atomic]);
    } else {
        print_line(p, "weft_atomic_loop(%s, %s)", kinds, updated(p, stmt, type));
    }
}

void opencl_print_atomic(printer *p, const ir_stmt *stmt)
{
    const ir_expr *pointer = stmt->arguments.items[0], *x = stmt->arguments.items[1];
    print_begin(p, "%s", "");
    print_line(p, "%s = %s;", print_declarator(p, pointer->type, "weft_p"), print_expr(p, pointer));
    print_line(p, "%s = %s, weft_old;", print_declarator(p, x->type, "weft_x"), print_expr(p, x));
    print_update(p, stmt, x->type);
    if (stmt->target) print_line(p, "%s = weft_old;", print_expr(p, stmt->target));
    print_end(p);
}
