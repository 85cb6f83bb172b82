/* OpenCL C 1.2. */
#include <string.h>

#include "codegen/emit.h"
#include "codegen/gpu/gpu.h"
#include "codegen/opencl/statements.h"
#include "ir/build.h"

extern const char opencl_prelude[], opencl_library[];

static bool print_own_stmt(printer *p, const ir_stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_COPY: opencl_print_copy(p, stmt); return true;
    case STMT_FILL: opencl_print_fill(p, stmt); return true;
    case STMT_ATOMIC: opencl_print_atomic(p, stmt); return true;
    default: return false;
    }
}

static bool rounds_to_whole(const ir_expr *expr)
{
    static const char *const names[] = {"rint", "round", "floor", "ceil", "trunc"};
    if (expr->kind != EXPR_BUILTIN || expr->op != OP_MATH) return false;
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        if (strcmp(expr->text, names[k]) == 0) return true;
    return false;
}

static const char *print_own_expr(printer *p, const ir_expr *expr)
{
    if (rounds_to_whole(expr))
        return print_format(p, "weft_%s_%s(%s)", expr->text, ir_type_suffix(expr->type),
                            print_expr(p, expr->arguments.items[0]));
    /* OpenCL may round these two roughly in floats. */
    if (expr->type != &ir_f32) return NULL;
    if (expr->kind == EXPR_BUILTIN && expr->op == OP_MATH && !strcmp(expr->text, "sqrt"))
        return print_format(p, "weft_sqrt_f32(%s)", print_expr(p, expr->arguments.items[0]));
    if (expr->kind == EXPR_BINARY && expr->op == OP_DIVIDE)
        return print_format(p, "weft_divide_f32(%s, %s)", print_expr(p, expr->a),
                            print_expr(p, expr->b));
    return NULL;
}

static const gpu_dialect opencl_dialect = {.prelude = opencl_prelude,
                                           .library = opencl_library,
                                           .print = {.function_prefix = "WEFT_FUNCTION ",
                                                     .table_prefix = "static __constant ",
                                                     .math_is_overloaded = true,
                                                     .stmt = print_own_stmt,
                                                     .expr = print_own_expr}};

void emit_opencl(ir_unit *unit, FILE *out)
{
    print_device_program(unit, &opencl_dialect, out);
}
