/* The inference behind flow.h. Every variable, member and result that holds a pointer has a cell
 * with the spaces seen so far, and the kernel is walked until no cell grows. */
#include "passes/gpu/flow.h"

#include <string.h>

#include <stb_ds.h>

#include "ir/build.h"
#include "passes/gpu/gpu.h"

typedef struct {
    space_set spaces;
    bool is_exposed; /* it has merged with flow->exposed */
} cell;

/* A helper's copy for one combination of its arguments' spaces. */
typedef struct {
    const ir_function *original;
    const space_set *given;
    ir_function *copy;
    int round; /* in which it was last walked */
} instance;

struct pointer_flow {
    ir_unit *unit;
    struct {
        const void *key; /* an ir_var, an ir_field, or an ir_function for its result */
        cell *value;
    } *cells;
    struct {
        const ir_expr *key;
        instance *value;
    } *calls;
    LIST(instance *) instances;
    cell exposed;
    const ir_function *current;
    int round;
    bool has_grown;
};

static cell *own_cell(pointer_flow *flow, const void *holder)
{
    cell *found = hmget(flow->cells, holder);
    if (found) return found;
    found = ARENA_NEW(flow->unit->memory, cell);
    hmput(flow->cells, holder, found);
    return found;
}

static cell *cell_of(pointer_flow *flow, const void *holder)
{
    cell *own = own_cell(flow, holder);
    return own->is_exposed ? &flow->exposed : own;
}

static cell *cell_at(pointer_flow *flow, const ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_DEREF) return &flow->exposed;
    return cell_of(flow, lvalue->kind == EXPR_VAR ? (const void *)lvalue->var : lvalue->field);
}

static void add(pointer_flow *flow, cell *to, space_set spaces)
{
    flow->has_grown |= (spaces & ~to->spaces) != 0;
    to->spaces |= spaces;
}

static void expose(pointer_flow *flow, cell *own)
{
    if (own->is_exposed) return;
    own->is_exposed = flow->has_grown = true;
    flow->exposed.spaces |= own->spaces;
}

static void add_global(pointer_flow *flow, cell *to)
{
    add(flow, to, IN_GLOBAL | IN_NULL);
}

/* Visits the cell of each pointer that an object of this type holds. */
static void visit_cells(pointer_flow *flow, const ir_type *type, cell *own,
                        void (*visit)(pointer_flow *, cell *))
{
    if (type->kind == TYPE_POINTER) visit(flow, own);
    if (type->kind == TYPE_ARRAY) visit_cells(flow, type->element, &flow->exposed, visit);
    FOR_EACH(field, type->fields) visit_cells(flow, field->type, cell_of(flow, field), visit);
}

/* The bytes of one type are about to be read as the other. */
static void pun(pointer_flow *flow, const ir_type *a, const ir_type *b)
{
    if (ir_type_equal(a, b)) return;
    visit_cells(flow, a, &flow->exposed, expose);
    visit_cells(flow, b, &flow->exposed, expose);
}

/* ---- Questions ---- */

space_set flow_of_variable(pointer_flow *flow, const ir_var *var)
{
    return cell_of(flow, var)->spaces;
}

space_set flow_of_result(pointer_flow *flow, const ir_function *function)
{
    return cell_of(flow, function)->spaces;
}

bool flow_is_exposed(pointer_flow *flow, const ir_var *var)
{
    return own_cell(flow, var)->is_exposed;
}

space_set flow_of_address(pointer_flow *flow, const ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_MEMBER) return flow_of_address(flow, lvalue->a);
    if (lvalue->kind == EXPR_DEREF) return flow_of_pointer(flow, lvalue->a);
    if (lvalue->var->storage == VAR_TABLE) return IN_CONSTANT;
    if (!lvalue->var->is_shared) return IN_PRIVATE;
    return ir_attribute_integer(lvalue->var->attributes, "place") == PLACE_SPILLED ? IN_GLOBAL
                                                                                   : IN_LOCAL;
}

space_set flow_of_pointer(pointer_flow *flow, const ir_expr *pointer)
{
    switch (pointer->kind) {
    case EXPR_VAR: return flow_of_variable(flow, pointer->var);
    case EXPR_DEREF:
    case EXPR_MEMBER: return cell_at(flow, pointer)->spaces | IN_NULL; /* as zero bytes are */
    case EXPR_ADDRESS: return flow_of_address(flow, pointer->a);
    case EXPR_OFFSET:
    case EXPR_CONVERT: return flow_of_pointer(flow, pointer->a);
    case EXPR_SELECT: return flow_of_pointer(flow, pointer->b) | flow_of_pointer(flow, pointer->c);
    case EXPR_CALL: return flow_of_result(flow, pointer->function);
    case EXPR_STRING: return IN_CONSTANT;
    default: return IN_NULL;
    }
}

/* ---- The walk ---- */

static void walk_function(pointer_flow *flow, const ir_function *function);

static instance *instance_for(pointer_flow *flow, const ir_function *original, const ir_expr *call)
{
    const int count = call->arguments.count;
    space_set given[count + 1];
    for (int k = 0; k < count; k++) {
        const ir_expr *argument = call->arguments.items[k];
        given[k] = argument->type->kind == TYPE_POINTER ? flow_of_pointer(flow, argument) : 0;
        if (given[k] & IN_GLOBAL) given[k] |= IN_NULL; /* which would only make more copies */
    }
    const size_t bytes = (size_t)count * sizeof *given;
    FOR_EACH(known, flow->instances)
        if ((*known)->original == original && !memcmp((*known)->given, given, bytes)) return *known;

    instance *made = ARENA_NEW(flow->unit->memory, instance);
    made->original = original;
    made->given = arena_copy(flow->unit->memory, given, bytes);
    made->copy = ir_copy_function(flow->unit, original);
    for (int k = 0; k < count; k++)
        add(flow, cell_of(flow, made->copy->parameters.items[k]), given[k]);
    LIST_PUSH(flow->unit->memory, flow->instances, made);
    return made;
}

static void follow_call(pointer_flow *flow, ir_expr *call)
{
    const instance *before = hmget(flow->calls, call);
    instance *chosen = instance_for(flow, before ? before->original : call->function, call);
    flow->has_grown |= chosen != before;
    hmput(flow->calls, call, chosen);
    call->function = chosen->copy;
    if (chosen->round == flow->round) return;
    chosen->round = flow->round;
    walk_function(flow, chosen->copy);
}

static bool visit_expr(ir_expr *expr, void *context)
{
    pointer_flow *flow = context;
    if (expr->kind == EXPR_ADDRESS && expr->a->type->kind == TYPE_POINTER)
        expose(flow, cell_at(flow, expr->a));
    if (expr->kind == EXPR_MEMBER && expr->a->type->is_union) pun(flow, expr->a->type, &ir_void);
    if (expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_POINTER)
        pun(flow, expr->type->element, expr->a->type->element);
    if (expr->kind != EXPR_CALL) return true;
    FOR_EACH(argument, expr->arguments)
        ir_walk_expr(*argument, &(ir_visitor){.expr = visit_expr, .context = flow});
    follow_call(flow, expr);
    return false;
}

static bool visit_stmt(ir_stmt *stmt, void *context)
{
    pointer_flow *flow = context;
    if (stmt->kind == STMT_COPY)
        pun(flow, stmt->arguments.items[0]->type->element, stmt->arguments.items[1]->type->element);
    if (stmt->kind == STMT_DECLARE && stmt->zeroed) add(flow, cell_of(flow, stmt->var), IN_NULL);
    if (!stmt->value || stmt->value->type->kind != TYPE_POINTER) return true;

    /* The value's calls come first, so that one round carries a space along a chain of them. */
    const ir_visitor visitor = {.expr = visit_expr, .context = flow};
    ir_walk_expr(stmt->target, &visitor);
    ir_walk_expr(stmt->value, &visitor);
    const space_set spaces = flow_of_pointer(flow, stmt->value);
    if (stmt->target) add(flow, cell_at(flow, stmt->target), spaces);
    if (stmt->kind == STMT_DECLARE) add(flow, cell_of(flow, stmt->var), spaces);
    if (stmt->kind == STMT_RETURN) add(flow, cell_of(flow, flow->current), spaces);
    return false;
}

static void walk_function(pointer_flow *flow, const ir_function *function)
{
    const ir_function *caller = flow->current;
    flow->current = function;
    ir_walk_block(function->body, &(ir_visitor){visit_stmt, visit_expr, flow});
    flow->current = caller;
}

pointer_flow *flow_infer(ir_unit *unit, ir_kernel *kernel)
{
    pointer_flow *flow = ARENA_NEW(unit->memory, pointer_flow);
    flow->unit = unit;
    flow->exposed = (cell){.spaces = IN_NULL, .is_exposed = true};
    FOR_EACH(parameter, kernel->function->parameters)
        visit_cells(flow, (*parameter)->type, cell_of(flow, *parameter), add_global);
    do {
        flow->has_grown = false;
        flow->round++;
        walk_function(flow, kernel->function);
    } while (flow->has_grown);
    return flow;
}

void flow_release(pointer_flow *flow)
{
    hmfree(flow->cells);
    hmfree(flow->calls);
}
