/* CUDA C++, which serves HIP too. */
#include <inttypes.h>
#include <string.h>

#include "codegen/emit.h"
#include "codegen/gpu/gpu.h"

extern const char cuda_prelude[], cuda_library[];

enum { FEW_BYTES = 256 };

static bool print_own_stmt(printer *p, const ir_stmt *stmt)
{
    if (stmt->kind != STMT_COPY) return false;
    ir_expr *const *arguments = stmt->arguments.items;
    if (arguments[2]->kind != EXPR_CONSTANT || arguments[2]->integer < 1 ||
        arguments[2]->integer > FEW_BYTES)
        return false;
    print_line(p, "weft_copy_few<%" PRId64 ">(%s, %s);", arguments[2]->integer,
               print_expr(p, arguments[0]), print_expr(p, arguments[1]));
    return true;
}

static const char *print_own_expr(printer *p, const ir_expr *expr)
{
    if (expr->kind != EXPR_BUILTIN || expr->op != OP_MATH || strcmp(expr->text, "hypot") != 0)
        return NULL;
    return print_format(p, "weft_hypot(%s, %s)", print_expr(p, expr->arguments.items[0]),
                        print_expr(p, expr->arguments.items[1]));
}

static const gpu_dialect cuda_dialect = {.prelude = cuda_prelude,
                                         .library = cuda_library,
                                         .print = {.function_prefix = "WEFT_FUNCTION ",
                                                   .table_prefix = "static __device__ const ",
                                                   .stmt = print_own_stmt,
                                                   .expr = print_own_expr}};

void emit_cuda(ir_unit *unit, FILE *out)
{
    print_device_program(unit, &cuda_dialect, out);
}
