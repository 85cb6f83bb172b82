/* Calls of the C, Fortran, OpenMP and OpenACC libraries, which no device can make but a launcher
 * can. Only those whose effects are known are moved there. */
#include "ir/link.h"
#include "passes/loops/loops.h"
#include "support/words.h"

bool is_host_call(const ir_expr *expr)
{
    return expr->kind == EXPR_CALL && ir_attribute_of(expr->function->attributes, "refusal");
}

bool is_call_of(const ir_expr *expr, const char *names)
{
    const char *symbol = is_host_call(expr) ? ir_symbol_of(expr->function->attributes) : NULL;
    return symbol && matches_one_of(symbol, names);
}

bool calls_one_of(const ir_stmt *stmt, const char *names)
{
    return stmt->kind == STMT_CALL && is_call_of(stmt->value, names);
}

bool is_stop(const ir_stmt *stmt)
{
    return calls_one_of(stmt, "exit _exit _Exit quick_exit abort MPI_Abort __assert_fail "
                              "_gfortran_stop_* _gfortran_error_stop_* _gfortran_runtime_error* "
                              "_gfortran_os_error* _gfortran_abort _gfortran_exit_*");
}

bool is_output(const ir_stmt *stmt)
{
    return !stmt->target && calls_one_of(stmt, "printf fprintf __printf_chk __fprintf_chk puts "
                                               "fputs putchar fputc putc fflush perror");
}

void call_from_launcher(ir_unit *unit, ir_expr *call)
{
    const ir_function *refused = call->function;
    const char *name = arena_format(unit->memory, "weft_host_%d", unit->function_count);
    ir_function *allowed = call->function = ir_new_function(unit, name, refused->place);
    allowed->linkage = LINKAGE_EXTERNAL;
    allowed->result = refused->result;
    allowed->attributes = refused->attributes;
    ir_unset(unit, &allowed->attributes, "refusal");
    FOR_EACH(argument, call->arguments) ir_add_parameter(unit, allowed, "x", (*argument)->type);
}
