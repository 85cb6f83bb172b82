#include "analysis/launch_sites.h"

#include "analysis/cost.h"
#include "analysis/values.h"
#include "ir/tree.h"

typedef struct {
    ir_unit *unit;
    node_list nodes;
} collector;

static bool collect(ir_expr *expr, void *context)
{
    collector *c = context;
    LIST_PUSH(c->unit->memory, c->nodes, expr);
    return true;
}

node_list nodes_of(ir_unit *unit, ir_block block)
{
    collector c = {.unit = unit};
    ir_walk_block(block, &(ir_visitor){NULL, collect, &c});
    return c.nodes;
}

static void add_statements(ir_unit *unit, ir_block block, statement_list *list)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_BLOCK)
            add_statements(unit, stmt->body, list);
        else
            LIST_PUSH(unit->memory, *list, stmt);
    }
}

statement_list outermost_statements(ir_unit *unit, ir_block block)
{
    statement_list list = {0};
    add_statements(unit, block, &list);
    return list;
}

/* ---- The work of an item ---- */

/* With its neighbours in local memory, an item spends its time on floating arithmetic. */
static bool count_operations(ir_expr *expr, void *operations)
{
    enum { DIVISION = 12, MATH = 20 };
    double *sum = operations;
    if (expr->kind == EXPR_CALL) {
        surveyor survey = {0};
        *sum += survey_function(&survey, expr->function).size / 4;
        survey_end(&survey);
    } else if (expr->kind == EXPR_BUILTIN) {
        *sum += expr->op != OP_MATH               ? 3
                : strcmp(expr->text, "fabs") == 0 ? 0
                : strcmp(expr->text, "sqrt") == 0 ? DIVISION
                                                  : MATH;
    } else if (expr->kind == EXPR_BINARY || expr->kind == EXPR_SELECT) {
        *sum += expr->op == OP_DIVIDE ? DIVISION : expr->a->type->kind != TYPE_INT;
    }
    return expr->kind != EXPR_DEREF;
}

static bool is_recomputable(ir_unit *unit, const ir_kernel *kernel)
{
    surveyor survey = {0};
    const unsigned kinds = survey_function(&survey, kernel->function).kinds;
    survey_end(&survey);
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        if (*function != kernel->function && find_stmt((*function)->body, STMT_REDUCE))
            return false;
    return !(kinds & STMT_BIT(STMT_ATOMIC));
}

/* ---- Statements that only store ---- */

static bool only_stores(frame *f, ir_stmt *stmt)
{
    const effects e = effects_of_stmt(f, stmt);
    FOR_EACH(r, e.regions)
        if (r->uses & USE_WRITE && !r->object->array) return false;
    return stmt->kind != STMT_DECLARE;
}

static uint64_t find_separable(const trace *t, const struct sites *s, statement_list statements)
{
    const ir_kernel *kernel = t->points->kernel;
    if (statements.count > 64 || kernel->accumulators.count || t->has_labels ||
        find_stmt(kernel->function->body, STMT_RETURN))
        return 0;
    uint64_t storing = 0;
    for (const struct access_site *site = s->items; site < s->items + s->count; site++) {
        if (!site->writes) continue;
        if (!site->is_plain || !only_stores(t->points->root, statements.items[site->statement]))
            return 0;
        storing |= UINT64_C(1) << site->statement;
    }
    return storing;
}

/* ---- Sites ---- */

/* Statements' nodes follow each other in a walk. */
static bool locate(const node_list *nodes, int statements, const ir_expr *lvalue,
                   struct access_site *site)
{
    uint32_t node = 0;
    for (int s = 0; s < statements; s++)
        FOR_EACH(each, nodes[s]) {
            site->statement = (uint32_t)s;
            site->node = node++;
            if (*each == lvalue) return true;
        }
    return false;
}

static void work_out(evaluator *e, const trace *t, const traced_access *a, struct access_site *site)
{
    e->loop = a->loop;
    e->values_read = 0;
    site->is_plain = site->is_plain && fits_hold(e, a->fits, &site->items);
    if (site->is_plain && !t->has_labels) trim_to_guards(e, a->needs, &site->items);
    site->is_plain = site->is_plain && (box_is_empty(&site->items) ||
                                        evaluate_poly(e, a->offset, &site->items, &site->offset));
    if (site->is_plain && a->is_plain_store && !a->loop && !site->offset.spread_count)
        for (int w = 0; w < a->certain.count && !site->is_certain; w++)
            site->is_certain = guards_hold(e, a->certain.ways[w], &site->items);
    site->values = e->values_read;
}

struct sites *find_launch_sites(ir_unit *unit, ir_kernel *kernel, const struct box *items,
                                const void *arguments)
{
    trace *t = trace_kernel(unit, kernel, TRACE_BOUNDS);
    const size_t most = (size_t)t->accesses.count + (size_t)kernel->arrays.count;
    struct sites *s = arena_alloc(unit->memory, sizeof *s + most * sizeof *s->items);
    evaluator e = {&t->algebra, arguments, .sites = s};
    const statement_list statements = outermost_statements(unit, kernel->function->body);
    node_list *nodes = ARENA_ARRAY(unit->memory, node_list, statements.count);
    for (int k = 0; k < statements.count; k++) {
        collector c = {.unit = unit};
        ir_walk_stmt(statements.items[k], &(ir_visitor){NULL, collect, &c});
        nodes[k] = c.nodes;
    }
    FOR_EACH(a, t->accesses) {
        if (!a->array || a->array->accumulator) continue;
        const ir_expr *lvalue = a->access.lvalue;
        struct access_site *site = &s->items[s->count++];
        *site = (struct access_site){(uint32_t)(a->array - kernel->arrays.items),
                                     a->access.is_written, .items = *items};
        site->is_plain = lvalue && ir_is_arithmetic(lvalue->type) && lvalue->type != &ir_bool &&
                         a->offset && locate(nodes, statements.count, lvalue, site);
        if (site->is_plain)
            site->type =
                (struct number_type){(uint8_t)lvalue->type->bytes, lvalue->type->kind == TYPE_FLOAT,
                                     lvalue->type->is_signed};
        work_out(&e, t, a, site);
    }
    for (int k = 0; k < kernel->arrays.count; k++)
        if (t->arrays[k].is_incomplete)
            s->items[s->count++] = (struct access_site){
                (uint32_t)k, .items = *items, .writes = kernel->arrays.items[k].is_written};
    s->is_recomputable = is_recomputable(unit, kernel);
    s->separable = find_separable(t, s, statements);
    ir_walk_block(kernel->function->body, &(ir_visitor){NULL, count_operations, &s->operations});
    trace_destroy(t);
    return s;
}
