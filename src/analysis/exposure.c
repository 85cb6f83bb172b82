/* Definite assignment. The state at a point has a mask for each object, with a bit for each part
 * that every path has assigned. A point that nothing reaches has all bits set. */
#include "analysis/exposure.h"

#include <string.h>

#include <stb_ds.h>

#include "ir/tree.h"

typedef uint64_t *state;

typedef struct {
    arena *memory;
    exposures list;
    struct {
        const object *key;
        exposure *value;
    } *by_object;
    uint64_t *members; /* the parts of each that are not padding */
    struct {
        int key;
        state value;
    } *labels;
    bool has_changed; /* the state at a label */
} analyser;

/* Where the jumps of a block lead. */
typedef struct {
    frame *frame;
    state broken, continued, returned, switched;
} context;

static void follow_block(analyser *a, context c, ir_block block, state now);

/* ---- Masks ---- */

static int64_t part_bytes(const ir_type *whole)
{
    int64_t bytes = 1;
    while (64 * bytes < whole->bytes) bytes *= 2;
    return bytes;
}

/* The parts that lie wholly within some bytes, or else those that meet them. */
static uint64_t parts_of(const ir_type *whole, int64_t low, int64_t high, bool wholly)
{
    const int64_t each = part_bytes(whole);
    if (high >= whole->bytes) high = 64 * each;
    const int64_t first = (low + (wholly ? each - 1 : 0)) / each;
    const int64_t end = (high + (wholly ? 0 : each - 1)) / each;
    return first < end ? ~UINT64_C(0) >> (64 - (end - first)) << first : 0;
}

static uint64_t member_parts(const ir_type *whole, const ir_type *type, int64_t offset)
{
    if (type->kind != TYPE_RECORD) return parts_of(whole, offset, offset + type->bytes, false);
    uint64_t parts = 0;
    FOR_EACH(field, type->fields) parts |= member_parts(whole, field->type, offset + field->offset);
    return parts;
}

/* ---- States ---- */

static size_t state_bytes(const analyser *a)
{
    return sizeof(uint64_t) * (size_t)a->list.count;
}

static state copy_state(const analyser *a, state now)
{
    return arena_copy(a->memory, now, state_bytes(a));
}

static state unreached(const analyser *a)
{
    return memset(arena_alloc(a->memory, state_bytes(a)), 0xff, state_bytes(a));
}

/* Returns whether `into` has changed. */
static bool meet(const analyser *a, state into, const uint64_t *other)
{
    uint64_t lost = 0;
    for (int k = 0; k < a->list.count; k++) {
        lost |= into[k] & ~other[k];
        into[k] &= other[k];
    }
    return lost;
}

static bool jump(const analyser *a, state to, state now)
{
    const bool has_changed = meet(a, to, now);
    memset(now, 0xff, state_bytes(a));
    return has_changed;
}

static state at_label(analyser *a, int label)
{
    if (hmgeti(a->labels, label) < 0) hmput(a->labels, label, unreached(a));
    return hmget(a->labels, label);
}

/* ---- Statements ---- */

static void note_reads(analyser *a, effects e, const uint64_t *now)
{
    FOR_EACH(r, e.regions) {
        exposure *x = r->uses & USE_READ ? hmget(a->by_object, r->object) : NULL;
        if (!x) continue;
        const ptrdiff_t k = x - a->list.items;
        if (parts_of(x->type, r->low, r->high, false) & a->members[k] & ~now[k])
            x->is_exposed = true;
    }
}

static void note_write(analyser *a, pointer_slots places, int64_t bytes, state now)
{
    const target *t = places.count == 1 ? &places.items[0].to : NULL;
    const exposure *x = t && !t->at.step && bytes > 0 ? hmget(a->by_object, t->object) : NULL;
    if (x) now[x - a->list.items] |= parts_of(x->type, t->at.first, t->at.first + bytes, true);
}

static bool uses_any(analyser *a, const effects *e)
{
    FOR_EACH(r, e->regions)
        if (hmget(a->by_object, r->object)) return true;
    return false;
}

static void follow_call(analyser *a, context c, ir_expr *call, state now)
{
    FOR_EACH(argument, call->arguments) note_reads(a, effects_of_expr(c.frame, *argument), now);
    const context inner = {frame_of_call(c.frame, call), .returned = unreached(a)};
    if (!uses_any(a, effects_of_frame(inner.frame))) return;
    follow_block(a, inner, call->function->body, now);
    meet(a, now, inner.returned);
}

/* A statement without those inside it. */
static void follow_head(analyser *a, context c, const ir_stmt *stmt, state now)
{
    ir_stmt head = *stmt;
    head.body = head.other = (ir_block){0};
    if (stmt->kind == STMT_CALL)
        follow_call(a, c, stmt->value, now);
    else
        note_reads(a, effects_of_stmt(c.frame, &head), now);
    if (stmt->target)
        note_write(a, places_of(c.frame, stmt->target), stmt->target->type->bytes, now);
    if (stmt->kind == STMT_COPY || stmt->kind == STMT_FILL)
        note_write(a, targets_of(c.frame, stmt->arguments.items[0]), bytes_moved(stmt), now);
}

/* As in for (m = 0; m < 5; m++). */
static bool is_entered(const ir_stmt *loop, const ir_stmt *start)
{
    const ir_expr *test = loop->value;
    if (!test) return true;
    if (!start || (start->kind != STMT_ASSIGN && start->kind != STMT_DECLARE) || !start->value ||
        test->kind != EXPR_BINARY || test->a->kind != EXPR_VAR ||
        test->a->var != (start->target ? start->target->var : start->var) ||
        !test->a->type->is_signed || start->value->kind != EXPR_CONSTANT ||
        test->b->kind != EXPR_CONSTANT)
        return false;
    const int64_t first = start->value->integer, bound = test->b->integer;
    if (first == bound) return test->op == OP_LESS_EQUAL || test->op == OP_GREATER_EQUAL;
    return first < bound ? test->op == OP_LESS || test->op == OP_LESS_EQUAL
                         : test->op == OP_GREATER || test->op == OP_GREATER_EQUAL;
}

/* One round will do, since a later one starts with more. A jump into the body is the exception. */
static void follow_loop(analyser *a, context c, const ir_stmt *loop, bool is_sure, state now)
{
    c.broken = is_sure ? unreached(a) : copy_state(a, now);
    for (bool again = true; again;) {
        state start = copy_state(a, now);
        c.continued = unreached(a);
        follow_block(a, c, loop->body, now);
        meet(a, now, c.continued);
        follow_block(a, c, loop->other, now);
        if (loop->value) note_reads(a, effects_of_expr(c.frame, loop->value), now);
        if (loop->value) meet(a, c.broken, now);
        again = meet(a, start, now);
        memcpy(now, start, state_bytes(a));
    }
    memcpy(now, c.broken, state_bytes(a));
}

static bool has_default(ir_block block)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt->kind == STMT_CASE ? !stmt->value
                                    : stmt->kind == STMT_BLOCK && has_default(stmt->body))
            return true;
    return false;
}

static void follow_switch(analyser *a, context c, const ir_stmt *stmt, state now)
{
    c.switched = unreached(a);
    jump(a, c.switched, now);
    c.broken = has_default(stmt->body) ? unreached(a) : copy_state(a, c.switched);
    follow_block(a, c, stmt->body, now);
    meet(a, now, c.broken);
}

static void follow_branches(analyser *a, context c, const ir_stmt *stmt, state now)
{
    state otherwise = copy_state(a, now);
    follow_block(a, c, stmt->body, now);
    follow_block(a, c, stmt->other, otherwise);
    meet(a, now, otherwise);
}

static void follow_block(analyser *a, context c, ir_block block, state now)
{
    const ir_stmt *previous = NULL;
    FOR_STATEMENTS(stmt, block) {
        follow_head(a, c, stmt, now);
        switch (stmt->kind) {
        case STMT_IF: follow_branches(a, c, stmt, now); break;
        case STMT_LOOP: follow_loop(a, c, stmt, is_entered(stmt, previous), now); break;
        case STMT_ITEMS: follow_loop(a, c, stmt, false, now); break;
        case STMT_SWITCH: follow_switch(a, c, stmt, now); break;
        case STMT_CASE: meet(a, now, c.switched); break;
        case STMT_BREAK: jump(a, c.broken, now); break;
        case STMT_CONTINUE: jump(a, c.continued, now); break;
        case STMT_RETURN: jump(a, c.returned, now); break;
        case STMT_LABEL: meet(a, now, at_label(a, stmt->label)); break;
        case STMT_GOTO: a->has_changed |= jump(a, at_label(a, stmt->label), now); break;
        default: follow_block(a, c, stmt->body, now);
        }
        previous = stmt;
    }
}

void find_exposures(frame *f, ir_block block, exposures list)
{
    if (!list.count) return;
    analyser a = {.memory = f->points->memory, .list = list};
    a.members = unreached(&a);
    FOR_EACH(x, list) {
        hmput(a.by_object, x->object, x);
        a.members[x - list.items] = member_parts(x->type, x->type, 0);
    }
    state ended = unreached(&a);
    do {
        a.has_changed = false;
        state now = arena_alloc(a.memory, state_bytes(&a));
        follow_block(&a, (context){f, ended, ended, ended, ended}, block, now);
        meet(&a, ended, now);
    } while (a.has_changed);
    for (int k = 0; k < list.count; k++) list.items[k].is_definite = !(a.members[k] & ~ended[k]);
    hmfree(a.by_object);
    hmfree(a.labels);
}
