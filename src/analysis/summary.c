/* Each helper is counted once and remembered, since inlined size can grow exponentially. */
#include "analysis/summary.h"

#include <stb_ds.h>

typedef struct {
    surveyor *surveyor;
    summary total;
} tally;

static bool tally_stmt(ir_stmt *stmt, void *context)
{
    tally *t = context;
    t->total.kinds |= STMT_BIT(stmt->kind);
    t->total.size++;
    return true;
}

static bool tally_expr(ir_expr *expr, void *context)
{
    tally *t = context;
    const summary part =
        expr->kind == EXPR_CALL ? survey_function(t->surveyor, expr->function) : (summary){0, 1};
    t->total.kinds |= part.kinds;
    t->total.size += part.size;
    return true;
}

summary survey_block(surveyor *s, ir_block block)
{
    tally t = {s, {0, 1}};
    ir_walk_block(block, &(ir_visitor){tally_stmt, tally_expr, &t});
    return t.total;
}

summary survey_function(surveyor *s, const ir_function *function)
{
    const ptrdiff_t at = hmgeti(s->known, function->id);
    if (at >= 0) return s->known[at].value;
    const summary found = survey_block(s, function->body);
    hmput(s->known, function->id, found);
    return found;
}

void survey_end(surveyor *s)
{
    hmfree(s->known);
}
