/* The vectoriser defines a value on one side of a branch and selects from it afterwards. This moves
 * such a declaration out to the innermost block that holds all its uses. */
#include <stb_ds.h>

#include "passes/vectorise/blocks.h"

typedef struct nesting {
    ir_block *block;
    const struct nesting *parent;
    int depth;
} nesting;

typedef struct {
    const ir_var *key;
    ir_stmt *declaration;
    const nesting *own, *home;
} variable;

typedef struct {
    arena *memory;
    variable *variables; /* in the order of their declarations */
    const nesting *here;
} finder;

static const nesting *common_block(const nesting *a, const nesting *b)
{
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

static bool note_use(ir_expr *expr, void *context)
{
    finder *f = context;
    variable *used = expr->kind == EXPR_VAR ? hmgetp_null(f->variables, expr->var) : NULL;
    if (used) used->home = common_block(used->home, f->here);
    return true;
}

static void find_homes(finder *f, ir_block *block, const nesting *parent)
{
    if (!block->first) return;
    const nesting made = {block, parent, parent ? parent->depth + 1 : 0};
    const nesting *here = arena_copy(f->memory, &made, sizeof made);
    FOR_STATEMENTS(stmt, *block) {
        f->here = here;
        walk_operands(stmt, &(ir_visitor){NULL, note_use, f});
        if (stmt->kind == STMT_DECLARE)
            hmputs(f->variables, ((variable){stmt->var, stmt, here, here}));
        find_homes(f, &stmt->body, here);
        find_homes(f, &stmt->other, here);
    }
}

static void hoist(ir_unit *unit, ir_stmt *stmt, ir_block *home)
{
    ir_var *var = stmt->var;
    const ir_type *lane = ir_lane_type(var->type);
    ir_expr *zero = !stmt->value               ? NULL
                    : lane->kind == TYPE_FLOAT ? ir_real(unit, lane, 0)
                                               : ir_integer(unit, lane, 0);
    prepend_stmt(home, ir_declare(unit, var, zero ? ir_convert(unit, zero, var->type) : NULL));
    if (!is_marked(stmt, "impure")) ir_set_integer(unit, &var->attributes, "hoisted", 1);
    stmt->kind = zero ? STMT_ASSIGN : STMT_BLOCK;
    stmt->target = zero ? ir_use(unit, var) : NULL;
    stmt->var = NULL;
}

void hoist_declarations(ir_unit *unit, ir_block *block)
{
    finder f = {.memory = unit->memory};
    find_homes(&f, block, NULL);
    for (const variable *each = f.variables; each < f.variables + hmlen(f.variables); each++)
        if (each->home != each->own) hoist(unit, each->declaration, each->home->block);
    hmfree(f.variables);
}
