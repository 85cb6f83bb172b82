/* Places the barriers that a group needs, and no others. Two uses of memory need one between them
 * if they may overlap, one is a write, and different threads may make them. Any two of the kernel's
 * arrays may overlap, and two item loops may deal out their items differently.
 *
 * One pass from the inside out sums up each statement by what it uses before its first barrier and
 * after its last. A barrier therefore stands as far out as it can: in front of a loop, not in it.
 */
#include "analysis/points_to.h"
#include "passes/passes.h"

typedef struct {
    const object *object; /* NULL for the kernel's arrays */
    int64_t low, high;
    bool writes, by_one_thread;
} touch;

typedef LIST(touch) touches;

typedef struct {
    touches exposed; /* may happen before any barrier */
    touches pending; /* may have happened since the last barrier, at the end */
    touches jumping; /* the same, at a break or continue */
    bool is_open;    /* the end can be reached without a barrier */
    bool jumps_open; /* so can a break or continue */
} summary;

typedef struct {
    ir_unit *unit;
    points *points;
} placer;

static void add_touch(const placer *p, touches *set, touch t)
{
    FOR_EACH(old, *set)
        if (old->object == t.object && old->low <= t.low && t.high <= old->high &&
            old->writes >= t.writes && old->by_one_thread <= t.by_one_thread)
            return;
    LIST_PUSH(p->points->memory, *set, t);
}

static void add_touches(const placer *p, touches *set, touches more)
{
    FOR_EACH(t, more) add_touch(p, set, *t);
}

static bool conflict(touches before, touches after)
{
    FOR_EACH(a, before)
        FOR_EACH(b, after)
            if (a->object == b->object && a->low < b->high && b->low < a->high &&
                (a->writes || b->writes) && !(a->by_one_thread && b->by_one_thread))
                return true;
    return false;
}

static summary summarise_effects(const placer *p, effects e, bool by_one_thread)
{
    summary s = {.is_open = true};
    FOR_EACH(r, e.regions) {
        const object *o = r->object;
        if (o->array || o->var->is_shared)
            add_touch(
                p, &s.exposed,
                (touch){o->array ? NULL : o, r->low, r->high, r->uses & USE_WRITE, by_one_thread});
    }
    add_touches(p, &s.pending, s.exposed);
    return s;
}

static void add_barrier(const placer *p, ir_block *block, ir_place place, summary *s)
{
    ir_append(block, ir_new_stmt(p->unit, STMT_BARRIER, place));
    s->pending.count = 0;
    s->is_open = false;
}

static void follow(const placer *p, summary *s, const summary *next)
{
    if (s->is_open) add_touches(p, &s->exposed, next->exposed);
    if (next->jumps_open) add_touches(p, &s->jumping, s->pending);
    add_touches(p, &s->jumping, next->jumping);
    s->jumps_open |= s->is_open && next->jumps_open;
    if (!next->is_open) s->pending.count = 0;
    add_touches(p, &s->pending, next->pending);
    s->is_open &= next->is_open;
}

static summary summarise(const placer *p, ir_stmt *stmt);

/* Carries on from what `s` sums up. */
static void place_block(const placer *p, ir_block *block, summary *s)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        const summary next = summarise(p, stmt);
        if (conflict(s->pending, next.exposed)) add_barrier(p, block, stmt->place, s);
        ir_append(block, stmt);
        follow(p, s, &next);
        /* Anything may have happened on the way to a label. */
        if (stmt->kind == STMT_LABEL || stmt->kind == STMT_CASE)
            add_barrier(p, block, stmt->place, s);
    }
}

static summary summarise_condition(const placer *p, const ir_stmt *stmt)
{
    return summarise_effects(p, effects_of_expr(p->points->root, stmt->value), false);
}

static summary summarise_if(const placer *p, ir_stmt *stmt)
{
    summary yes = summarise_condition(p, stmt), no = summarise_condition(p, stmt);
    place_block(p, &stmt->body, &yes);
    place_block(p, &stmt->other, &no);
    add_touches(p, &yes.exposed, no.exposed);
    add_touches(p, &yes.pending, no.pending);
    add_touches(p, &yes.jumping, no.jumping);
    yes.is_open |= no.is_open;
    yes.jumps_open |= no.jumps_open;
    return yes;
}

/* A switch too, whose body runs at most once and whose `continue` belongs to a loop outside. */
static summary summarise_loop(const placer *p, ir_stmt *stmt)
{
    summary s = summarise_condition(p, stmt);
    place_block(p, &stmt->body, &s);
    add_touches(p, &s.pending, s.jumping);
    s.is_open |= s.jumps_open;
    if (stmt->kind == STMT_LOOP) {
        const touches jumping = s.jumping;
        place_block(p, &stmt->other, &s);
        if (conflict(s.pending, s.exposed)) add_barrier(p, &stmt->other, stmt->place, &s);
        add_touches(p, &s.pending, jumping);
        s.jumping = (touches){0};
        s.jumps_open = false;
    }
    add_touches(p, &s.pending, summarise_condition(p, stmt).pending);
    s.is_open = true;
    return s;
}

static summary summarise(const placer *p, ir_stmt *stmt)
{
    summary s = {.is_open = true};
    switch (stmt->kind) {
    case STMT_BLOCK: place_block(p, &stmt->body, &s); return s;
    case STMT_IF: return summarise_if(p, stmt);
    case STMT_LOOP: return summarise_loop(p, stmt);
    case STMT_BREAK:
    case STMT_CONTINUE: return (summary){.jumps_open = true};
    case STMT_RETURN:
    case STMT_GOTO: return (summary){0};
    case STMT_SWITCH:
        if (stmt_contains(stmt, STMT_ITEMS) || stmt_contains(stmt, STMT_ONCE) ||
            stmt_contains(stmt, STMT_LABEL))
            return summarise_loop(p, stmt);
        s = summarise_effects(p, effects_of_stmt(p->points->root, stmt), false);
        s.jumps_open = stmt_contains(stmt, STMT_CONTINUE);
        if (s.jumps_open) add_touches(p, &s.jumping, s.pending);
        return s;
    default:
        return summarise_effects(p, effects_of_stmt(p->points->root, stmt),
                                 stmt->kind == STMT_ONCE || stmt->in_order);
    }
}

void place_barriers(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    const placer p = {unit, points_solve(kernel)};
    place_block(&p, &kernel->function->body, &(summary){0});
    points_destroy(p.points);
}
