/* OpenCL C 1.2 wants an address space in each pointer's type. A pointer for which flow.c found one
 * gets it, and the rest become tagged integers. Each expression is asked for the form that its user
 * needs, so arithmetic stays on real pointers wherever the space is known by the time of access.
 *
 * Array parameters are global. Records and arrays keep their layout but hold no pointers: a uint64
 * stands for each, which for global memory is simply its address. */
#include "passes/gpu/queries.h"
#include "passes/gpu/tagged.h"

typedef struct {
    ir_unit *unit;
    pointer_flow *flow;
    tagger tags;
    const ir_function *current;
    LIST(ir_function *) functions; /* reached so far; each is rewritten in its turn */
} rewriter;

static ir_expr *rewrite_value(rewriter *r, ir_expr *expr);
static ir_expr *rewrite_pointer(rewriter *r, ir_expr *expr, ir_space space);

static ir_space space_of_variable(rewriter *r, const ir_var *var)
{
    if (var->is_shared || flow_is_exposed(r->flow, var)) return SPACE_TAGGED;
    return space_for(flow_of_variable(r->flow, var));
}

static ir_space space_of_result(rewriter *r, const ir_function *function)
{
    return space_for(flow_of_result(r->flow, function));
}

/* The space for an access, which is never through a null pointer. */
static ir_space space_of_access(space_set spaces)
{
    return space_for(spaces & ~IN_NULL);
}

/* In these two, `space` matters only to a pointer. */
static const ir_type *rewrite_type(rewriter *r, const ir_type *type, ir_space space)
{
    if (type->kind != TYPE_POINTER) return stored_type(&r->tags, type);
    return pointer_into(&r->tags, type->element, space);
}

static ir_expr *rewrite(rewriter *r, ir_expr *expr, ir_space space)
{
    if (!expr) return NULL;
    return expr->type->kind == TYPE_POINTER ? rewrite_pointer(r, expr, space)
                                            : rewrite_value(r, expr);
}

/* ---- Lvalues ---- */

static ir_expr *rewrite_lvalue(rewriter *r, ir_expr *lvalue, ir_space space)
{
    ir_space holds = SPACE_TAGGED;
    if (lvalue->kind == EXPR_VAR) holds = space_of_variable(r, lvalue->var);
    if (lvalue->kind == EXPR_DEREF) lvalue->a = rewrite_pointer(r, lvalue->a, space);
    if (lvalue->kind == EXPR_MEMBER) {
        const ptrdiff_t position = lvalue->field - lvalue->a->type->fields.items;
        lvalue->a = rewrite_lvalue(r, lvalue->a, space);
        lvalue->field = &lvalue->a->type->fields.items[position];
    }
    lvalue->type = rewrite_type(r, lvalue->type, holds);
    return lvalue;
}

static ir_expr *tagged_address(rewriter *r, ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF) return rewrite_pointer(r, lvalue->a, SPACE_TAGGED);
    return ir_binary(r->unit, OP_ADD, tagged_address(r, lvalue->a),
                     ir_integer(r->unit, &ir_u64, lvalue->field->offset));
}

static ir_expr *rewrite_load(rewriter *r, ir_expr *lvalue)
{
    const space_set spaces = flow_of_address(r->flow, lvalue) & ~IN_NULL;
    if (space_for(spaces) != SPACE_TAGGED) return rewrite_lvalue(r, lvalue, space_for(spaces));
    return tagged_load(&r->tags, tagged_address(r, lvalue), lvalue->type, spaces);
}

/* ---- Expressions ---- */

static ir_expr *rewrite_call(rewriter *r, ir_expr *call)
{
    ir_function *callee = call->function;
    bool is_new = true;
    FOR_EACH(known, r->functions) is_new &= *known != callee;
    if (is_new) LIST_PUSH(r->unit->memory, r->functions, callee);
    for (int k = 0; k < call->arguments.count; k++)
        call->arguments.items[k] =
            rewrite(r, call->arguments.items[k], space_of_variable(r, callee->parameters.items[k]));
    call->type = rewrite_type(r, call->type, space_of_result(r, callee));
    return call;
}

/* Rewrites the operands alike; pointers among them come out in `space`. */
static ir_expr *rewrite_operands(rewriter *r, ir_expr *expr, ir_space space)
{
    ir_expr **operands[] = {&expr->a, &expr->b, &expr->c, &expr->stride, &expr->extent};
    for (size_t k = 0; k < sizeof operands / sizeof *operands; k++)
        *operands[k] = rewrite(r, *operands[k], space);
    FOR_EACH(argument, expr->arguments) *argument = rewrite(r, *argument, space);
    expr->type = rewrite_type(r, expr->type, space);
    return expr;
}

static ir_expr *rewrite_offset(rewriter *r, ir_expr *expr, ir_space space)
{
    ir_unit *unit = r->unit;
    ir_expr *bytes = ir_integer(unit, &ir_i64, expr->type->element->bytes);
    rewrite_operands(r, expr, space);
    if (space != SPACE_TAGGED) return expr;
    if (expr->stride) bytes = ir_binary(unit, OP_MULTIPLY, expr->stride, bytes);
    bytes = ir_binary(unit, OP_MULTIPLY, expr->b, bytes);
    return ir_binary(unit, OP_ADD, expr->a, ir_convert(unit, bytes, &ir_u64));
}

static ir_expr *rewrite_pointer(rewriter *r, ir_expr *expr, ir_space space)
{
    const ir_type *element = expr->type->element;
    /* The form in which to work it out, before any conversion. */
    const ir_space own = space != SPACE_TAGGED ? space : space_for(flow_of_pointer(r->flow, expr));
    switch (expr->kind) {
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: expr = rewrite_load(r, expr); break;
    case EXPR_CALL: expr = rewrite_call(r, expr); break;
    case EXPR_CONVERT: expr = rewrite_pointer(r, expr->a, own); break;
    case EXPR_OFFSET: expr = rewrite_offset(r, expr, own); break;
    case EXPR_ADDRESS:
        if (own == SPACE_TAGGED) return tagged_address(r, expr->a);
        expr->a = rewrite_lvalue(r, expr->a, own);
        expr->type = pointer_into(&r->tags, element, own);
        break;
    default: expr = rewrite_operands(r, expr, own); break;
    }
    return respace(&r->tags, expr, element, space);
}

static ir_expr *rewrite_pointer_pair(rewriter *r, ir_expr *expr)
{
    ir_unit *unit = r->unit;
    const int64_t bytes = expr->a->type->element->bytes;
    const ir_space space =
        space_for(flow_of_pointer(r->flow, expr->a) | flow_of_pointer(r->flow, expr->b));
    rewrite_operands(r, expr, space);
    if (expr->kind != EXPR_DISTANCE || space != SPACE_TAGGED) return expr;
    ir_expr *apart = ir_convert(unit, ir_binary(unit, OP_SUBTRACT, expr->a, expr->b), &ir_i64);
    return ir_binary(unit, OP_DIVIDE, apart, ir_integer(unit, &ir_i64, bytes));
}

static ir_expr *rewrite_value(rewriter *r, ir_expr *expr)
{
    if (expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER)
        return rewrite_load(r, expr);
    if (expr->kind == EXPR_CALL) return rewrite_call(r, expr);
    if (expr->b && expr->a->type->kind == TYPE_POINTER) return rewrite_pointer_pair(r, expr);
    return rewrite_operands(r, expr, SPACE_TAGGED);
}

/* ---- Statements ---- */

static void rewrite_variable(rewriter *r, ir_var *var)
{
    var->type = rewrite_type(r, var->type, space_of_variable(r, var));
    var->length = rewrite(r, var->length, SPACE_TAGGED);
    FOR_EACH(extent, var->extents) *extent = rewrite_value(r, *extent);
}

static void store_through(ir_stmt *copy, ir_expr *pointer, void *unit)
{
    copy->target = ir_deref(unit, pointer);
}

/* A write that could only reach a constant table is never run, and is left out. */
static void rewrite_store(rewriter *r, ir_stmt *stmt)
{
    ir_expr *target = stmt->target;
    const space_set spaces = flow_of_address(r->flow, target);
    const ir_space space = space_of_access(spaces);
    stmt->value =
        rewrite(r, stmt->value,
                target->kind == EXPR_VAR ? space_of_variable(r, target->var) : SPACE_TAGGED);
    if (space != SPACE_TAGGED && space != SPACE_CONSTANT) {
        rewrite_lvalue(r, target, space);
        return;
    }
    const tagged_use use = {space == SPACE_TAGGED ? tagged_address(r, target) : NULL, target->type,
                            spaces & ~IN_CONSTANT, store_through, r->unit};
    tagged_choose(&r->tags, stmt, &use);
}

typedef struct {
    rewriter *r;
    int position;
} argument_cursor;

static void rewrite_arguments(rewriter *r, ir_stmt *stmt, int first);

static void continue_arguments(ir_stmt *copy, ir_expr *pointer, void *context)
{
    const argument_cursor *at = context;
    copy->arguments.items[at->position] = pointer;
    rewrite_arguments(at->r, copy, at->position + 1);
}

/* Atomics, copies, fills and prints take real pointers. All but prints write through the first. */
static void rewrite_arguments(rewriter *r, ir_stmt *stmt, int first)
{
    for (int k = first; k < stmt->arguments.count; k++) {
        ir_expr *argument = stmt->arguments.items[k];
        const ir_type *type = argument->type;
        const space_set spaces =
            type->kind == TYPE_POINTER ? flow_of_pointer(r->flow, argument) : 0;
        const space_set barred = k == 0 && stmt->kind != STMT_PRINT ? IN_CONSTANT : 0;
        const ir_space space = space_of_access(spaces);
        const bool chooses = space == SPACE_TAGGED || (spaces & barred);
        stmt->arguments.items[k] = rewrite(r, argument, chooses ? SPACE_TAGGED : space);
        if (!chooses) continue;
        const tagged_use use = {stmt->arguments.items[k], type->element, spaces & ~barred,
                                continue_arguments, &(argument_cursor){r, k}};
        tagged_choose(&r->tags, stmt, &use);
        return;
    }
}

static void rewrite_block(rewriter *r, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        rewrite_block(r, stmt->body);
        rewrite_block(r, stmt->other);
        if (stmt->var) rewrite_variable(r, stmt->var);
        if (stmt->target) {
            rewrite_store(r, stmt);
        } else if (stmt->kind == STMT_CALL) {
            rewrite_call(r, stmt->value);
        } else {
            stmt->value = rewrite(r, stmt->value,
                                  stmt->var ? space_of_variable(r, stmt->var)
                                            : space_of_result(r, r->current));
        }
        /* flow.c has given the call a copy of the function. */
        if (stmt->kind == STMT_REDUCE && stmt->accumulator->combine)
            stmt->accumulator->combine = stmt->value->function;
        rewrite_arguments(r, stmt, 0);
    }
}

/* ---- The kernel ---- */

typedef struct {
    ir_var *parameter, *stand_in;
    bool changes;
} parameter_use;

static bool note_assignment(ir_stmt *stmt, void *context)
{
    parameter_use *use = context;
    use->changes |= stmt->target && stmt->target->var == use->parameter;
    return true;
}

static bool note_or_replace(ir_expr *expr, void *context)
{
    parameter_use *use = context;
    use->changes |= expr->kind == EXPR_ADDRESS && expr->a->var == use->parameter;
    if (use->stand_in && expr->var == use->parameter) expr->var = use->stand_in;
    return true;
}

/* An array parameter must stay a global pointer, so one that may change gives way to a local. */
static void keep_parameter_global(ir_unit *unit, ir_kernel *kernel, ir_var *parameter)
{
    ir_block *body = &kernel->function->body;
    parameter_use use = {.parameter = parameter};
    const ir_visitor visitor = {note_assignment, note_or_replace, &use};
    ir_walk_block(*body, &visitor);
    if (!use.changes) return;
    use.stand_in = ir_new_var(unit, parameter->name, parameter->type, parameter->place);
    use.stand_in->is_group = kernel->has_groups;
    ir_walk_block(*body, &visitor);
    prepend_stmt(body, ir_declare(unit, use.stand_in, ir_use(unit, parameter)));
}

void resolve_spaces(ir_unit *unit, ir_kernel *kernel)
{
    settle(unit, kernel, "has_spaces", 1);
    FOR_EACH(parameter, kernel->function->parameters)
        if ((*parameter)->type->kind == TYPE_POINTER)
            keep_parameter_global(unit, kernel, *parameter);

    rewriter r = {.unit = unit, .flow = flow_infer(unit, kernel), .tags = {.unit = unit}};
    LIST_PUSH(unit->memory, r.functions, kernel->function);
    for (int k = 0; k < r.functions.count; k++) {
        ir_function *function = r.functions.items[k];
        r.current = function;
        function->result = rewrite_type(&r, function->result, space_of_result(&r, function));
        FOR_EACH(parameter, function->parameters) rewrite_variable(&r, *parameter);
        rewrite_block(&r, function->body);
    }
    flow_release(r.flow);
}
