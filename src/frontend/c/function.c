/* A function's parameters and body. A helper is lowered once, at its first call, so host code that
 * no kernel reaches is never looked at, and a call knows whether it has effects. */
#include "frontend/c/lower.h"

typedef struct {
    const node *syntax;
    ir_kernel *kernel;
} parameter;

static void lower_parameter(lowering *l, void *context)
{
    const parameter *p = context;
    const node *n = p->syntax;
    const c_type *declared = c_written_type(l, n, n->children.count);
    ir_var *var = bind_variable(l, n->cursor, c_decayed(l, declared));
    var->storage = VAR_PARAMETER;
    LIST_PUSH(l->memory, l->frame->function->parameters, var);
    if (p->kernel) add_kernel_parameter(l, p->kernel, n->cursor, declared);
}

static void lower_parameters(lowering *l, const node *syntax, ir_kernel *kernel)
{
    FOR_EACH(child, syntax->children) {
        if ((*child)->kind != CXCursor_ParmDecl) continue;
        if (!attempt(l, lower_parameter, &(parameter){*child, kernel})) l->frame->has_gap = true;
        /* Without its first index, every parameter of a kernel would be refused for that. */
        if (kernel && !kernel->dimensions) kernel = NULL;
    }
}

static bool is_pure(lowering *l, const frame *f)
{
    FOR_EACH(each, f->function->parameters)
        if (facts_of(l, *each)->is_written_through) return false;
    return !f->writes_anywhere && !f->acts;
}

ir_function *lower_function(lowering *l, CXCursor definition, const node *call, ir_kernel *kernel)
{
    const ir_place place = cursor_place(l, definition);
    ir_function *function = ir_new_function(l->unit, cursor_name(l->memory, definition), place);
    frame f = {.caller = l->frame,
               .call = call,
               .source = symbol_of(l, definition),
               .function = function,
               .place = place,
               .block = &function->body,
               .scope = &function->body,
               .call_depth = l->frame ? l->frame->call_depth + 1 : 0};
    l->frame = &f;
    f.source->is_in_progress = true;
    if (kernel) kernel->function = function;
    function->result = c_type_of(l, clang_getCursorResultType(definition), definition)->ir;
    const node *syntax = syntax_of(l, definition);
    lower_parameters(l, syntax, kernel);
    check_pragmas(l, node_child(syntax, -1)->cursor);
    lower_contents(l, node_child(syntax, -1));

    if (f.has_gap) abandon_attempt(l);
    function->is_pure = is_pure(l, &f);
    f.source->writes_anywhere = f.writes_anywhere;
    f.source->acts = f.acts;
    f.source->is_in_progress = false;
    l->frame = f.caller;
    return function;
}

void check_not_variadic(lowering *l, CXCursor function, CXCursor at)
{
    if (clang_Cursor_isVariadic(function))
        refuse_at(l, at, "a kernel cannot call '%s', which is variadic; give it fixed parameters",
                  cursor_name(l->memory, function));
}

typedef struct {
    CXCursor definition;
    const node *call;
} request;

static void define_helper(lowering *l, void *context)
{
    const request *r = context;
    check_readable(l, r->definition);
    symbol_of(l, r->definition)->function = lower_function(l, r->definition, r->call, NULL);
}

const symbol *lower_helper(lowering *l, CXCursor definition, const node *call)
{
    symbol *helper = symbol_of(l, definition);
    const CXCursor at = call ? call->cursor : definition;
    if (helper->has_failed) repeat_failure(l, helper);
    if (helper->is_in_progress)
        refuse_at(
            l, at,
            "a kernel cannot use recursion, and '%s' comes to call itself here; write it as a "
            "loop",
            cursor_name(l->memory, definition));
    if (helper->function) return helper;
    check_not_weak(l, definition, at);
    check_not_variadic(l, definition, at);
    if (call && l->frame->call_depth >= MAX_CALL_DEPTH)
        refuse_at(l, at, "calls are nested more than %d deep here; merge some helpers",
                  MAX_CALL_DEPTH);
    const int known = l->unit->errors.count;
    const bool is_whole = attempt(l, define_helper, &(request){definition, call});
    if (l->unit->errors.count > known) helper->reason = l->unit->errors.items[known];
    helper->has_failed = !is_whole || helper->reason;
    if (helper->has_failed) abandon_attempt(l);
    return helper;
}
