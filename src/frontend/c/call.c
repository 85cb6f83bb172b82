/* Calls. A function is one of Weft's, the user's helper, one that the C library has and every
 * device can match, or an import from another file. The user's own definition of a library name is
 * an ordinary helper. */
#include <string.h>

#include "frontend/c/linkage.h"

#define ENDING_CALLS "exit abort _exit _Exit quick_exit MPI_Abort"

bool is_one_of(const char *name, const char *names)
{
    const size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
    return false;
}

value *lower_arguments(lowering *l, const call_site *call, int count)
{
    if (call->count != count)
        refuse_at(l, call->syntax->cursor, "'%s' takes %d arguments, not %d", call->name, count,
                  call->count);
    return lower_operands(l, call->arguments, count);
}

ir_expr *new_builtin(lowering *l, ir_op builtin, const ir_type *type, ir_expr *argument)
{
    ir_expr *expr = ir_new_expr(l->unit, EXPR_BUILTIN, type, argument->place);
    expr->op = builtin;
    LIST_PUSH(l->memory, expr->arguments, argument);
    return expr;
}

/* In `*r = fmin(*r, f())`, *r is read last, as a compound assignment would, so it stays a
 * reduction. */
ir_expr *lower_pick(lowering *l, ir_op builtin, const ir_type *type, node *const *operands)
{
    const c_type *wanted = c_scalar(l, type);
    ir_expr *a = value_convert(l, lower_rvalue(l, operands[0]), wanted, operands[0]->cursor).expr;
    const moment then = moment_now(l);
    ir_expr *b = value_convert(l, lower_rvalue(l, operands[1]), wanted, operands[1]->cursor).expr;
    ir_expr *read = a->kind == EXPR_CONVERT ? a->a : a;
    if (read->kind == EXPR_DEREF && ir_expr_equal(read, l->frame->updated))
        keep_value(l, &read->a, then);
    else
        keep_value(l, &a, then);
    ir_expr *pick = new_builtin(l, builtin, type, a);
    LIST_PUSH(l->memory, pick->arguments, b);
    return pick;
}

static void note_effects_of_call(lowering *l, const symbol *helper, const ir_expr *call)
{
    l->frame->acts |= helper->acts;
    if (helper->writes_anywhere) note_write_anywhere(l);
    for (int k = 0; k < call->arguments.count; k++)
        if (facts_of(l, helper->function->parameters.items[k])->is_written_through)
            note_write_through(l, call->arguments.items[k]);
}

static value put_call(lowering *l, const call_site *call, const symbol *helper,
                      const value *arguments)
{
    const CXCursor at = call->syntax->cursor;
    ir_function *function = helper->function;
    ir_expr *expr = ir_new_expr(l->unit, EXPR_CALL, function->result, cursor_place(l, at));
    expr->function = function;
    for (int k = 0; k < call->count; k++) {
        const c_type *type = c_scalar(l, function->parameters.items[k]->type);
        LIST_PUSH(l->memory, expr->arguments, value_convert(l, arguments[k], type, at).expr);
    }
    const bool gives_value = call->is_used && function->result != &ir_void;
    if (!function->is_pure) {
        ir_expr *result = gives_value ? put_result(l, "result", expr->type, expr->place) : NULL;
        ir_stmt *stmt = put_new(l, STMT_CALL, expr->place);
        stmt->target = result;
        stmt->value = expr;
        note_effects_of_call(l, helper, expr);
        expr = copy_of(l, result);
    }
    if (!gives_value) return value_of(l, NULL);
    return (value){.expr = expr,
                   .type = c_type_of(l, clang_getCursorResultType(helper->cursor), at)};
}

value lower_helper_call(lowering *l, const call_site *call, CXCursor definition)
{
    const symbol *helper = lower_helper(l, definition, call->syntax);
    return put_call(l, call, helper, lower_arguments(l, call, helper->function->parameters.count));
}

/* Until the link, it may do anything. Past its prototype, it takes what it is given. */
static value lower_import(lowering *l, const call_site *call, const char *refusal)
{
    const CXCursor at = call->syntax->cursor;
    const CXType type = cursor_type(call->callee);
    const bool has_prototype = type.kind == CXType_FunctionProto;
    const bool is_variadic = has_prototype && clang_Cursor_isVariadic(call->callee);
    const int fixed = has_prototype ? clang_getNumArgTypes(type) : 0;
    check_not_weak(l, call->callee, at);
    if (is_variadic && !refusal) check_not_variadic(l, call->callee, at);
    const value *arguments =
        lower_arguments(l, call, has_prototype && !is_variadic ? fixed : call->count);
    ir_function *import = ir_new_function(l->unit, call->name, cursor_place(l, at));
    import->linkage = LINKAGE_EXTERNAL;
    import->result = c_type_of(l, clang_getResultType(type), at)->ir;
    import->is_pure = refusal && starts_with(call->name, "omp_get_") && !call->count;
    const ir_attribute **attributes = &import->attributes;
    ir_set_text(l->unit, attributes, "symbol", linker_name(l->memory, call->callee));
    if (refusal) ir_set_text(l->unit, attributes, "refusal", refusal);
    if (is_variadic) ir_set_integer(l->unit, attributes, "variadic", fixed);
    for (int k = 0; k < call->count; k++) {
        const c_type *taken =
            k < fixed ? c_type_of(l, clang_getArgType(type, (unsigned)k), at) : arguments[k].type;
        ir_add_parameter(l->unit, import, "argument", c_decayed(l, taken)->ir);
    }
    const symbol unknown = {
        .cursor = call->callee, .function = import, .writes_anywhere = true, .acts = true};
    return put_call(l, call, &unknown, arguments);
}

/* The passes may answer such a call of a loop's, or leave it to the launcher. */
static bool is_left_to_passes(const call_site *call)
{
    if (call->is_builtin) return false;
    return starts_with(call->name, "omp_") || starts_with(call->name, "acc_") ||
           is_one_of(call->name, ENDING_CALLS " fprintf fputs fputc putc fflush perror MPI_Abort");
}

/* (*f)(x) and (&f)(x) name f too. */
static CXCursor callee_of(lowering *l, const node *call)
{
    const node *callee = node_unconverted(l, node_child(call, 0));
    while (callee->kind == CXCursor_UnaryOperator)
        callee = node_unconverted(l, node_child(callee, 0));
    const CXCursor function = clang_getCursorReferenced(callee->cursor);
    if (callee->kind != CXCursor_DeclRefExpr || function.kind != CXCursor_FunctionDecl)
        refuse_at(l, call->cursor,
                  "a kernel cannot call through a function pointer; call the function by its name, "
                  "or choose one with a switch");
    return function;
}

static const char *advice_for(const char *name, bool is_library)
{
    static const struct {
        const char *names, *advice;
    } table[] = {{"malloc calloc realloc free aligned_alloc alloca",
                  "use a local array, or pass a buffer for scratch"},
                 {"rand random drand48 rand_r erand48", "use the generators in <weft/random.h>"},
                 {"fprintf fputs fflush perror", "use printf"},
                 {"exit abort _Exit trap", "use assert, or report through a reduction"},
                 {"omp_get_thread_num omp_get_num_threads",
                  "a kernel has items, not threads, so use its index"}};
    for (size_t k = 0; k < sizeof table / sizeof *table; k++)
        if (is_one_of(name, table[k].names)) return table[k].advice;
    if (!strncmp(name, "__sync_", strlen("__sync_"))) return "use weft_atomic_add or its kin";
    if (is_library) return "not every device has it, so define a function of your own";
    return "define it in this file or as a static inline function in a header, or build both files "
           "with -fweft-loops";
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

const char *refusal_of_call(lowering *l, const char *name, bool is_library)
{
    return arena_format(l->memory, "a kernel cannot call '%s', which has no visible body; %s", name,
                        advice_for(without_prefix(name, "__builtin_"), is_library));
}

static bool is_in_system_header(CXCursor cursor)
{
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

/* A system folder holds other libraries too, whose inline functions may have any name. The C
 * library's are `extern inline`, or have reserved names. The compiler's own declaration of a
 * function has a place, but no text before the name. */
static bool is_from_library(CXCursor function, const char *name, bool has_body)
{
    if (has_body)
        return is_in_system_header(function) &&
               (!strncmp(name, "__", 2) || clang_Cursor_getStorageClass(function) == CX_SC_Extern);
    const CXCursor first = clang_getCanonicalCursor(function);
    return is_in_system_header(function) || is_in_system_header(first) ||
           clang_equalLocations(clang_getRangeStart(clang_getCursorExtent(first)),
                                clang_getCursorLocation(first));
}

value lower_call(lowering *l, const node *n, bool is_used)
{
    const CXCursor callee = callee_of(l, n);
    const char *name = cursor_name(l->memory, callee);
    const char *plain = without_prefix(name, "__builtin_");
    const call_site call = {.syntax = n,
                            .callee = callee,
                            .name = plain,
                            .arguments = n->children.items + 1,
                            .count = n->children.count - 1,
                            .is_used = is_used,
                            .is_builtin = plain != name};
    value result = value_of(l, NULL);
    if (n->holder) return lower_paired_allocation(l, &call);
    if (lower_marked_call(l, &call, &result)) return result;

    const CXCursor definition = clang_getCursorDefinition(callee);
    const bool has_body = !clang_Cursor_isNull(definition);
    const bool is_library = is_from_library(has_body ? definition : callee, name, has_body);
    if (is_library && (lower_complex_call(l, &call, &result) || lower_math_call(l, &call, &result)))
        return result;
    if (l->frame->is_in_head && is_used && (is_library || !has_body) && !call.is_builtin &&
        !starts_with(name, "omp_") && !is_one_of(name, "abs labs llabs"))
        return capture_call(l, n);
    if (is_library && l->directives && lower_stand_in(l, &call, &result)) return result;
    if (is_library && (lower_library_call(l, &call, &result) || lower_print_call(l, &call)))
        return result;
    if (l->directives && !has_body && lower_query(l, &call, &result)) return result;
    if (has_body) return lower_helper_call(l, &call, definition);
    const bool is_foreign =
        !is_library || (is_in_system_header(callee) && !is_standard_function(l->memory, callee));
    const char *refusal = refusal_of_call(l, name, is_library);
    if (l->directives && is_left_to_passes(&call) && (is_library || !strcmp(name, "MPI_Abort")))
        return lower_import(l, &call, reason_for_loop(l->memory, refusal));
    if (l->source->imports && is_foreign && clang_getCursorLinkage(callee) == CXLinkage_External)
        return lower_import(l, &call, NULL);
    c_type_of(l, cursor_type(n->cursor), n->cursor);
    refuse_at(l, n->cursor, "%s", refusal);
}
