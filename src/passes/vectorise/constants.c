/* Constants among a group's variables. Tiled kernels describe their layout in small structs, which
 * group code builds once and item loops pass to helpers. Knowing the members that are constant
 * removes their branches and divisions from the vector code.
 *
 * A variable is settled if it has no address, is set only in the block that declares it, and is
 * not read by other code until then. Its statements are run on symbols like any others. */
#include "passes/vectorise/state.h"

typedef struct {
    const ir_stmt *block; /* the first statement of the one that declares it */
    LIST(const ir_stmt *) definition;
    int labels; /* seen before its declaration */
    bool is_read, is_unsettled, is_evaluated;
    const object *evaluated;
} variable_facts;

typedef struct group_facts {
    arena *memory;
    variable_facts **of; /* by id; NULL for any but a group variable */
    int count, labels;
    const ir_var *being_set;
} group_facts;

static variable_facts *facts_of(const group_facts *facts, const ir_expr *lvalue)
{
    while (lvalue->kind == EXPR_MEMBER) lvalue = lvalue->a;
    return lvalue->kind == EXPR_VAR ? facts->of[lvalue->var->id] : NULL;
}

static bool note_expr(ir_expr *expr, void *context)
{
    const group_facts *facts = context;
    variable_facts *own = facts_of(facts, expr->kind == EXPR_ADDRESS ? expr->a : expr);
    if (own) own->is_unsettled |= expr->kind == EXPR_ADDRESS;
    if (own && expr->kind == EXPR_VAR) own->is_read |= expr->var != facts->being_set;
    return true;
}

static void note_block(group_facts *facts, ir_block block)
{
    const ir_visitor reads = {NULL, note_expr, facts};
    FOR_STATEMENTS(stmt, block) {
        facts->labels += stmt->kind == STMT_LABEL || stmt->kind == STMT_CASE;
        variable_facts *set = stmt->target ? facts_of(facts, stmt->target) : NULL;
        if (stmt->kind == STMT_DECLARE && stmt->var->is_group && !stmt->var->is_shared) {
            set = facts->of[stmt->var->id] = ARENA_NEW(facts->memory, variable_facts);
            *set = (variable_facts){.block = block.first, .labels = facts->labels};
        }
        facts->being_set = set && set->definition.count ? set->definition.items[0]->var : NULL;
        walk_operands(stmt, &reads);
        if (set) {
            set->is_unsettled |=
                set->is_read || set->block != block.first || set->labels != facts->labels;
            LIST_PUSH(facts->memory, set->definition, stmt);
        }
        note_block(facts, stmt->body);
        note_block(facts, stmt->other);
    }
}

group_facts *find_group_facts(ir_unit *unit, const ir_kernel *kernel)
{
    if (!kernel->has_groups) return NULL;
    group_facts *facts = ARENA_NEW(unit->memory, group_facts);
    *facts = (group_facts){.memory = unit->memory,
                           .of = ARENA_ARRAY(unit->memory, variable_facts *, unit->var_count),
                           .count = unit->var_count};
    note_block(facts, kernel->function->body);
    return facts;
}

/* The steps are thrown away, and with them any effect. */
static void evaluate_definition(vectoriser *v, variable_facts *own, ir_var *var)
{
    if (setjmp(v->stop)) return;
    vec_begin_run(v, ARENA_NEW(v->memory, ir_block), ARENA_NEW(v->memory, ir_block));
    v->item_mask = v->mask = vec_truth(v, true);
    FOR_EACH(stmt, own->definition) vec_run_simple(v, *stmt);
    if (!v->expectations.count) own->evaluated = vec_address_of(v, var)->object;
}

const value *vec_group_constant(const vectoriser *v, ir_var *var, int64_t offset,
                                const ir_type *type)
{
    variable_facts *own = v->facts && var->id < v->facts->count ? v->facts->of[var->id] : NULL;
    if (!own || own->is_unsettled) return NULL;
    if (!own->is_evaluated) {
        own->is_evaluated = true;
        vectoriser *apart = ARENA_NEW(v->memory, vectoriser);
        *apart = (vectoriser){.unit = v->unit,
                              .memory = v->memory,
                              .kernel = v->kernel,
                              .facts = v->facts,
                              .family = v->family};
        evaluate_definition(apart, own, var);
        vec_release(apart);
    }
    if (!own->evaluated) return NULL;
    FOR_EACH(part, own->evaluated->leaves) {
        const value *x = own->evaluated->cells[part - own->evaluated->leaves.items].value;
        if (part->offset == offset && part->type == type && x && x->expr &&
            x->expr->kind == EXPR_CONSTANT && !x->object)
            return x;
    }
    return NULL;
}
