/* Whether each iteration of a loop may have its own copy of the variables that it writes.
 *
 * For a variable that is only ever named, one walk of the function decides. Its value is spoilt as
 * each iteration starts and as the loop ends, an assignment mends that, and nothing may read it
 * while it may be spoilt. */
#include "passes/loops/indices.h"

typedef struct {
    const ir_var *var;
    counted_loops loops;
    bool *at_labels; /* whether a jump arrives with it spoilt */
    bool is_misread, has_learnt;
} walk;

/* Likewise for the jumps of a loop or a switch. */
typedef struct {
    bool *at_break, *at_continue;
    bool at_cases;
} jumps;

static const counted_loop *loop_among(counted_loops loops, const ir_stmt *stmt)
{
    FOR_EACH(loop, loops)
        if (loop->stmt == stmt) return loop;
    return NULL;
}

static bool walk_block(walk *w, ir_block block, bool is_spoilt, jumps j);

static void note_reads(walk *w, ir_expr *expr, bool is_spoilt)
{
    w->is_misread |= is_spoilt && expr && expr_mentions(expr, w->var);
}

static bool walk_loop(walk *w, ir_stmt *stmt, bool is_spoilt, jumps outer)
{
    const counted_loop *own = loop_among(w->loops, stmt);
    const bool is_stepping = own && is_stepped(own, w->var);
    bool at_break = false, at_continue = false;
    const jumps j = {&at_break, &at_continue, outer.at_cases};
    for (;;) {
        note_reads(w, stmt->value, is_spoilt);
        bool at_end = walk_block(w, stmt->body, own ? is_spoilt || !is_stepping : is_spoilt, j);
        at_end = walk_block(w, stmt->other, at_end || at_continue, j);
        if (own || is_spoilt || !at_end) return own || is_spoilt || at_break;
        is_spoilt = true;
    }
}

/* Returns whether it may be spoilt afterwards. */
static bool walk_stmt(walk *w, ir_stmt *stmt, bool is_spoilt, jumps j)
{
    if (is_handover(stmt)) return is_spoilt;
    if (stmt->kind == STMT_LOOP) return walk_loop(w, stmt, is_spoilt, j);
    const bool is_set = stmt->target && root_var(stmt->target) == w->var;
    note_reads(w, stmt->value, is_spoilt);
    FOR_EACH(argument, stmt->arguments) note_reads(w, *argument, is_spoilt);
    if (stmt->var) note_reads(w, stmt->var->length, is_spoilt);
    if (!is_set) note_reads(w, stmt->target, is_spoilt);
    if (stmt->var == w->var || (is_set && stmt->target->kind == EXPR_VAR)) return false;
    bool at_break = false;
    switch (stmt->kind) {
    case STMT_IF:
        at_break = walk_block(w, stmt->body, is_spoilt, j);
        return walk_block(w, stmt->other, is_spoilt, j) || at_break;
    case STMT_SWITCH:
        return walk_block(w, stmt->body, is_spoilt, (jumps){&at_break, j.at_continue, is_spoilt}) ||
               at_break || is_spoilt;
    case STMT_CASE: return is_spoilt || j.at_cases;
    case STMT_LABEL: return is_spoilt || w->at_labels[stmt->label];
    case STMT_GOTO:
        w->has_learnt |= is_spoilt && !w->at_labels[stmt->label];
        w->at_labels[stmt->label] |= is_spoilt;
        return false;
    case STMT_BREAK: *j.at_break |= is_spoilt; return false;
    case STMT_CONTINUE: *j.at_continue |= is_spoilt; return false;
    case STMT_RETURN: return false;
    default: return walk_block(w, stmt->body, is_spoilt, j);
    }
}

static bool walk_block(walk *w, ir_block block, bool is_spoilt, jumps j)
{
    FOR_STATEMENTS(stmt, block) is_spoilt = walk_stmt(w, stmt, is_spoilt, j);
    return is_spoilt;
}

/* ---- How a variable is mentioned ---- */

typedef struct {
    const ir_var *var;
    counted_loops skipped;
    const ir_stmt *declaration;
    bool is_mentioned, is_addressed;
} mentions;

static bool note_stmt(ir_stmt *stmt, void *context)
{
    mentions *m = context;
    if (stmt->var == m->var) m->declaration = stmt;
    return !loop_among(m->skipped, stmt) && !is_handover(stmt);
}

static bool note_expr(ir_expr *expr, void *context)
{
    mentions *m = context;
    m->is_mentioned |= expr->kind == EXPR_VAR && expr->var == m->var;
    m->is_addressed |= expr->kind == EXPR_ADDRESS && root_var(expr->a) == m->var;
    return true;
}

static mentions mentions_in(ir_block block, const ir_var *var, counted_loops skipped)
{
    mentions m = {.var = var, .skipped = skipped};
    ir_walk_block(block, &(ir_visitor){note_stmt, note_expr, &m});
    return m;
}

/* ---- Variables ---- */

bool is_handover(const ir_stmt *stmt)
{
    return ir_attribute_of(stmt->attributes, "handover");
}

bool is_handed(const ir_var *var)
{
    return var && (var_has(var, "handed") || var_has(var, "partial") || var_has(var, "kept"));
}

void ask_for_scratch_proof(ir_unit *unit, ir_var *var)
{
    if (!ir_attribute_of(var->attributes, "scratch"))
        ir_set_text(unit, &var->attributes, "scratch", var->name);
}

/* Only the loops that write it spoil it. */
static bool is_private_scalar(const chooser *c, counted_loops loops, ir_var *var)
{
    const ir_block body = c->kernel->function->body;
    if (var->type->kind == TYPE_ARRAY || mentions_in(body, var, (counted_loops){0}).is_addressed)
        return false;
    arena *memory = c->trace->algebra.memory;
    walk w = {var, .at_labels = ARENA_ARRAY(memory, bool, c->unit->label_count + 1)};
    FOR_EACH(loop, loops) {
        const effects e = effects_of_stmt(c->root, loop->stmt);
        if (uses_of(&e, object_of(c->root, var)) & USE_WRITE) LIST_PUSH(memory, w.loops, *loop);
    }
    bool unused = false;
    do {
        w.has_learnt = false;
        walk_block(&w, body, false, (jumps){&unused, &unused, false});
    } while (w.has_learnt);
    return !w.is_misread;
}

/* A variable with no value must be written first. Unless that is under a condition, such as one for
 * the first iteration, every iteration is likely to write it. */
static bool is_started_afresh(ir_block block, const ir_var *var)
{
    FOR_STATEMENTS(stmt, block) {
        if (!stmt_mentions(stmt, var)) continue;
        if (stmt->kind == STMT_BLOCK || stmt->kind == STMT_LOOP)
            return is_started_afresh(stmt->body, var);
        if (stmt->kind != STMT_IF) return stmt->kind != STMT_SWITCH;
        if (is_started_afresh(stmt->body, var) && is_started_afresh(stmt->other, var)) return true;
        return !mentions_in((ir_block){stmt->next, block.last}, var, (counted_loops){0})
                    .is_mentioned &&
               (is_started_afresh(stmt->body, var) || is_started_afresh(stmt->other, var));
    }
    return false;
}

static bool moves_with(const chooser *c, const object *o, const traced_loop *loop)
{
    FOR_EACH(a, c->accesses.accesses)
        if (a->traced->object == o && a->offset && lies_in(a->traced, loop) &&
            (poly_axes(a->offset) | a->fields.symbol_axes) >> loop->axis & 1)
            return true;
    return false;
}

static bool is_scratch(const chooser *c, counted_loops loops, ir_var *var)
{
    const mentions outside = mentions_in(c->kernel->function->body, var, loops);
    if (outside.is_mentioned || !outside.declaration || outside.declaration->value ||
        outside.declaration->zeroed)
        return false;
    FOR_EACH(loop, loops) {
        if (!stmt_mentions(loop->stmt, var)) continue;
        const char *promise = ir_attribute_text(loop->stmt->attributes, "parallel");
        if (promise && loops.count == 1) return true;
        return !moves_with(c, object_of(c->root, var), loop->traced) &&
               is_started_afresh(loop->stmt->body, var);
    }
    return false;
}

static bool is_listed(const written_variables *written, const object *o)
{
    FOR_EACH(var, written->scalars)
        if (*var == o->var) return true;
    FOR_EACH(var, written->scratch)
        if (*var == o->var) return true;
    FOR_EACH(var, written->partials)
        if (*var == o->var) return true;
    FOR_EACH(shared, written->shared)
        if (*shared == o) return true;
    return false;
}

bool find_written_variables(const chooser *c, counted_loops loops, written_variables *written)
{
    arena *memory = c->unit->memory;
    *written = (written_variables){0};
    FOR_EACH(loop, loops) {
        const effects e = effects_of_stmt(c->root, loop->stmt);
        FOR_EACH(r, e.regions) {
            ir_var *var = r->object->var;
            if (!(r->uses & USE_WRITE) || r->object->array || is_listed(written, r->object) ||
                mentions_in(loop->stmt->body, var, (counted_loops){0}).declaration)
                continue;
            if (var_has(var, "partial"))
                LIST_PUSH(memory, written->partials, var);
            else if (is_private_scalar(c, loops, var))
                LIST_PUSH(memory, written->scalars, var);
            else if (is_scratch(c, loops, var))
                LIST_PUSH(memory, written->scratch, var);
            else if (var->type->kind == TYPE_ARRAY)
                LIST_PUSH(memory, written->shared, r->object);
            else
                return false;
        }
    }
    return true;
}
