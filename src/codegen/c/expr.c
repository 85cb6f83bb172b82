/* Expressions, with the parentheses that C needs and those that a reader would want. They are
 * written to a stream, so a sum of thousands of terms takes linear time. */
#include <assert.h>
#include <math.h>

#include "codegen/c/print.h"
#include "ir/build.h"

typedef enum {
    LEVEL_ANY,
    LEVEL_LOGIC,
    LEVEL_COMPARISON,
    LEVEL_BITS, /* and shifts: C's order among these is not worth remembering */
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_PREFIX,
    LEVEL_POSTFIX
} level;

static void write_expr(printer *p, FILE *out, const ir_expr *expr, level needed);

const char *print_operator(ir_op op)
{
    return ir_op_rows[op].symbol;
}

const char *print_builtin_name(printer *p, const ir_expr *expr)
{
    const ir_type *type = expr->op == OP_BITS ? expr->type : expr->arguments.items[0]->type;
    if (expr->op == OP_EXPECT) return "__builtin_expect";
    if (expr->op != OP_MATH)
        return print_format(p, "weft_%s_%s", ir_op_rows[expr->op].name, ir_type_suffix(type));
    if (ir_is_rounded_math(expr)) {
        *(type == &ir_f32 ? &p->rounds_floats : &p->rounds_doubles) = true;
        return print_format(p, "weft_%s%s_%s", p->dialect->math_definitions ? "" : "math_",
                            ir_type_suffix(type), expr->text);
    }
    const bool suffixed = type == &ir_f32 && !p->dialect->math_is_overloaded;
    return print_format(p, "%s%s%s", p->dialect->math_prefix ? p->dialect->math_prefix : "",
                        expr->text, suffixed ? "f" : "");
}

static level level_of_operator(ir_op op)
{
    if (op >= OP_AND) return LEVEL_LOGIC;
    if (op >= OP_EQUAL) return LEVEL_COMPARISON;
    if (op >= OP_SHIFT_LEFT) return LEVEL_BITS;
    return op >= OP_MULTIPLY ? LEVEL_PRODUCT : LEVEL_SUM;
}

/* Tables are const, and the form's pointers are not. */
static bool is_in_table(const ir_expr *lvalue)
{
    for (;;) {
        if (lvalue->kind == EXPR_VAR) return lvalue->var->storage == VAR_TABLE;
        if (!lvalue->a || lvalue->kind == EXPR_SELECT || lvalue->kind == EXPR_CONVERT) return false;
        lvalue = lvalue->a;
    }
}

static level level_of(const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return expr->integer < 0 || signbit(expr->real) || expr->type->kind == TYPE_POINTER
                   ? LEVEL_PREFIX
                   : LEVEL_POSTFIX;
    case EXPR_DEREF: return expr->a->kind == EXPR_OFFSET ? LEVEL_POSTFIX : LEVEL_PREFIX;
    case EXPR_ADDRESS:
        return expr->a->type->kind == TYPE_ARRAY && !is_in_table(expr->a) ? LEVEL_POSTFIX
                                                                          : LEVEL_PREFIX;
    case EXPR_OFFSET: return LEVEL_SUM;
    case EXPR_CONVERT: return expr->type == &ir_bool ? LEVEL_COMPARISON : LEVEL_PREFIX;
    case EXPR_DISTANCE:
    case EXPR_UNARY: return LEVEL_PREFIX;
    case EXPR_BINARY: return level_of_operator(expr->op);
    case EXPR_SELECT: return LEVEL_ANY;
    default: return LEVEL_POSTFIX;
    }
}

static void write_binary(printer *p, FILE *out, const ir_expr *expr)
{
    const level own = level_of_operator(expr->op);
    const level right = own == LEVEL_BITS         ? LEVEL_PREFIX
                        : own == LEVEL_COMPARISON ? LEVEL_SUM
                                                  : own + 1;
    const bool chains =
        own >= LEVEL_SUM ||
        (own != LEVEL_COMPARISON && expr->a->kind == EXPR_BINARY && expr->a->op == expr->op);
    write_expr(p, out, expr->a, chains ? own : right);
    fprintf(out, " %s ", print_operator(expr->op));
    write_expr(p, out, expr->b, right);
}

/* The sum of a chain of offsets: j * nx + i. */
static void write_subscript(printer *p, FILE *out, const ir_expr *offset)
{
    const bool follows = offset->a->kind == EXPR_OFFSET;
    if (follows) {
        write_subscript(p, out, offset->a);
        fputs(" + ", out);
    }
    write_expr(p, out, offset->b, follows || offset->stride ? LEVEL_PRODUCT : LEVEL_SUM);
    if (!offset->stride) return;
    fputs(" * ", out);
    write_expr(p, out, offset->stride, LEVEL_PREFIX);
}

static void write_offset(printer *p, FILE *out, const ir_expr *offset, bool dereferenced)
{
    const ir_expr *base = offset;
    while (base->kind == EXPR_OFFSET) base = base->a;
    if (dereferenced && base->kind == EXPR_ADDRESS && base->a->type->kind == TYPE_ARRAY &&
        is_in_table(base->a))
        base = base->a;
    write_expr(p, out, base, LEVEL_POSTFIX);
    fputs(dereferenced ? "[" : " + (", out);
    write_subscript(p, out, offset);
    fputs(dereferenced ? "]" : ")", out);
}

static void write_call(printer *p, FILE *out, const char *name, const ir_expr *expr)
{
    fprintf(out, "%s(", name);
    FOR_EACH(argument, expr->arguments) {
        if (argument != expr->arguments.items) fputs(", ", out);
        write_expr(p, out, *argument, LEVEL_ANY);
    }
    fputc(')', out);
}

static void write_conversion(printer *p, FILE *out, const ir_expr *expr)
{
    if (expr->type != &ir_bool) fprintf(out, "(%s)", print_type(p, expr->type));
    write_expr(p, out, expr->a, LEVEL_PREFIX);
    if (expr->type == &ir_bool) fputs(" != 0", out);
}

static void write_constant(printer *p, FILE *out, const ir_expr *expr)
{
    if (expr->type->kind == TYPE_POINTER)
        fprintf(out, "(%s)0", print_type(p, expr->type));
    else if (expr->type->kind == TYPE_FLOAT)
        fputs(print_real(p, expr->type, expr->real), out);
    else
        fputs(print_integer(p, expr->type, expr->integer), out);
}

static void write_plain(printer *p, FILE *out, const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_CONSTANT: write_constant(p, out, expr); break;
    case EXPR_STRING: fputs(print_string(p, expr->text), out); break;
    case EXPR_VAR: fputs(print_var(p, expr->var), out); break;
    case EXPR_DEREF:
        if (expr->a->kind == EXPR_OFFSET) {
            write_offset(p, out, expr->a, true);
            break;
        }
        fputc('*', out);
        write_expr(p, out, expr->a, LEVEL_PREFIX);
        break;
    case EXPR_MEMBER:
        write_expr(p, out, expr->a, LEVEL_POSTFIX);
        fprintf(out, ".%s", print_field(p, expr->a->type, expr->field));
        break;
    case EXPR_ADDRESS:
        if (is_in_table(expr->a)) fprintf(out, "(%s)", print_type(p, expr->type));
        if (expr->a->type->kind != TYPE_ARRAY) fputc('&', out);
        write_expr(p, out, expr->a, LEVEL_POSTFIX);
        break;
    case EXPR_OFFSET: write_offset(p, out, expr, false); break;
    case EXPR_DISTANCE:
        fputs("(int64_t)(", out);
        write_expr(p, out, expr->a, LEVEL_SUM);
        fputs(" - ", out);
        write_expr(p, out, expr->b, LEVEL_PRODUCT);
        fputc(')', out);
        break;
    case EXPR_CONVERT: write_conversion(p, out, expr); break;
    case EXPR_UNARY:
        fputs(print_operator(expr->op), out);
        write_expr(p, out, expr->a, LEVEL_POSTFIX);
        break;
    case EXPR_BINARY: write_binary(p, out, expr); break;
    case EXPR_SELECT:
        write_expr(p, out, expr->a, LEVEL_LOGIC);
        fputs(" ? ", out);
        write_expr(p, out, expr->b, LEVEL_LOGIC);
        fputs(" : ", out);
        write_expr(p, out, expr->c, LEVEL_ANY);
        break;
    case EXPR_LANE:
        write_expr(p, out, expr->a, LEVEL_POSTFIX);
        fputc('[', out);
        write_expr(p, out, expr->b, LEVEL_ANY);
        fputc(']', out);
        break;
    case EXPR_PARTIAL: assert(!"a pass replaces it"); break;
    case EXPR_BUILTIN: write_call(p, out, print_builtin_name(p, expr), expr); break;
    case EXPR_CALL: write_call(p, out, print_function_name(p, expr->function), expr); break;
    }
}

static void write_expr(printer *p, FILE *out, const ir_expr *expr, level needed)
{
    const char *taken_over = p->dialect->expr ? p->dialect->expr(p, expr) : NULL;
    if (taken_over) {
        fputs(taken_over, out);
        return;
    }
    const bool wrapped = level_of(expr) < needed;
    if (wrapped) fputc('(', out);
    write_plain(p, out, expr);
    if (wrapped) fputc(')', out);
}

static const char *text_of(printer *p, const ir_expr *expr, level needed)
{
    arena_text text;
    write_expr(p, arena_open_text(&text), expr, needed);
    return arena_close_text(p->unit->memory, &text);
}

const char *print_expr(printer *p, const ir_expr *expr)
{
    return text_of(p, expr, LEVEL_ANY);
}

const char *print_operand(printer *p, const ir_expr *expr)
{
    return text_of(p, expr, LEVEL_PREFIX);
}
