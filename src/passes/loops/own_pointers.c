/* In a function with an orphaned loop, every pointer may be a thread's own, and most are not. What
 * tells scratch apart is that no address in it comes from the loop's indices. That is only a guess,
 * which the launch puts to the proof. */
#include "passes/loops/own_pointers.h"

#include <stb_ds.h>

typedef struct {
    launch_uses *uses;
    own_pointers found;
    /* Variables whose values come from an index, and host memory with such addresses. */
    struct {
        const object *key;
        bool value;
    } *moves;
    frame *frame;
    bool has_changed;
} finder;

/* ---- Where a pointer becomes a thread's own ---- */

static ir_expr *own_value(launch_uses *uses, ir_expr *expr)
{
    ir_expr *value = steady_value(uses, expr);
    return value && depends_on_thread(uses->l, value) ? value : NULL;
}

static ir_expr *own_term(launch_uses *uses, ir_expr *sum)
{
    if (sum->kind == EXPR_CONVERT) return own_term(uses, sum->a);
    if (sum->kind != EXPR_BINARY || (sum->op != OP_ADD && sum->op != OP_SUBTRACT))
        return own_value(uses, sum) ? sum : NULL;
    ir_expr *left = own_term(uses, sum->a);
    return left || sum->op == OP_SUBTRACT ? left : own_term(uses, sum->b);
}

/* How far apart the threads' slices lie, or NULL. */
static ir_expr *pitch_of(const loop_view *l, ir_expr *term, ir_expr *stride)
{
    ir_unit *unit = l->unit;
    while (term->kind == EXPR_CONVERT) term = term->a;
    if (term->kind != EXPR_BINARY || term->op != OP_MULTIPLY) return stride;
    ir_expr *factor = depends_on_thread(l, term->a) ? term->b : term->a;
    factor = ir_convert(unit, ir_copy_expr(unit, factor), &ir_i64);
    return stride ? ir_binary(unit, OP_MULTIPLY, factor, stride) : factor;
}

static bool read_slice(launch_uses *uses, ir_expr *node, own_pointer *p, own_pointer_use *use)
{
    ir_unit *unit = uses->l->unit;
    ir_expr *array = node->kind == EXPR_OFFSET ? steady_value(uses, node->a) : NULL;
    use->term = array && !depends_on_thread(uses->l, array) ? own_term(uses, node->b) : NULL;
    ir_expr *stride = use->term && node->stride ? steady_value(uses, node->stride) : NULL;
    if (!use->term || (node->stride && !stride)) return false;
    ir_expr *term = steady_value(uses, use->term);
    p->length = pitch_of(uses->l, term, ir_copy_expr(unit, stride));
    p->start = ir_offset(unit, array, ir_convert(unit, term, &ir_i64));
    p->start->stride = stride;
    return p->length;
}

static bool is_candidate(const finder *f, const object *o)
{
    const unsigned uses = uses_of(&f->uses->all, o);
    return uses & USE_READ && uses & USE_WRITE && !(uses & USE_ATOMIC) && o->host->element->bytes &&
           !ir_holds_pointers(o->host->element);
}

static const object *only_target(const finder *f, ir_expr *pointer)
{
    const object *found = NULL;
    const pointer_slots targets = targets_of(f->uses->root, pointer);
    FOR_EACH(slot, targets) {
        if (is_null(&slot->to)) continue;
        if (!slot->to.object->host || (found && found != slot->to.object)) return NULL;
        found = slot->to.object;
    }
    return found;
}

static bool find_pointer(ir_expr *node, void *context)
{
    finder *f = context;
    launch_uses *uses = f->uses;
    arena *memory = uses->l->unit->memory;
    own_pointer p = {.object = node->type->kind == TYPE_POINTER ? only_target(f, node) : NULL};
    own_pointer_use use = {node, NULL};
    if (!p.object || !is_candidate(f, p.object)) return true;
    const bool is_stored = node->kind == EXPR_DEREF || node->kind == EXPR_MEMBER ||
                           (node->var && !varies_by_item(uses, node->var) &&
                            !var_has(node->var, "variable") && !node->var->reduction);
    if (is_stored ? !(p.start = own_value(uses, node)) : !read_slice(uses, node, &p, &use))
        return true;
    own_pointer *known = NULL;
    FOR_EACH(each, f->found)
        if (ir_expr_equal(each->start, p.start)) known = each;
    if (!known) LIST_PUSH(memory, f->found, p);
    known = known ? known : &f->found.items[f->found.count - 1];
    LIST_PUSH(memory, known->uses, use);
    return !is_stored;
}

/* ---- What moves with the indices ---- */

static void mark(finder *f, const object *o)
{
    f->has_changed |= !hmget(f->moves, o);
    hmput(f->moves, o, true);
}

static bool moves(finder *f, ir_expr *expr)
{
    const effects reads = effects_of_expr(f->frame, expr);
    FOR_EACH(r, reads.regions)
        if (!r->object->host && hmget(f->moves, r->object)) return true;
    return false;
}

static void mark_places(finder *f, pointer_slots places, bool of_host)
{
    FOR_EACH(slot, places)
        if (!slot->to.object->host != of_host) mark(f, slot->to.object);
}

static bool follow_stmt(ir_stmt *stmt, void *context)
{
    finder *f = context;
    if (stmt->value && stmt->var && moves(f, stmt->value)) mark(f, object_of(f->frame, stmt->var));
    if (stmt->value && stmt->target && moves(f, stmt->value))
        mark_places(f, places_of(f->frame, stmt->target), false);
    if (stmt->kind == STMT_COPY || stmt->kind == STMT_FILL)
        for (int k = 0; k <= (stmt->kind == STMT_COPY); k++)
            if (moves(f, stmt->arguments.items[k]))
                mark_places(f, targets_of(f->frame, stmt->arguments.items[k]), true);
    return true;
}

static bool follow_expr(ir_expr *expr, void *context)
{
    finder *f = context;
    if (expr->kind == EXPR_DEREF && moves(f, expr->a))
        mark_places(f, places_of(f->frame, expr), true);
    if (expr->kind != EXPR_CALL || expr->function->linkage == LINKAGE_EXTERNAL) return true;
    frame *caller = f->frame, *callee = frame_of_call(caller, expr);
    bool is_relevant = false;
    FOR_EACH(p, f->found) is_relevant |= uses_of(effects_of_frame(callee), p->object) != 0;
    for (int k = 0; is_relevant && k < expr->arguments.count; k++)
        if (moves(f, expr->arguments.items[k]))
            mark(f, object_of(callee, expr->function->parameters.items[k]));
    f->frame = callee;
    if (is_relevant)
        ir_walk_block(expr->function->body, &(ir_visitor){follow_stmt, follow_expr, f});
    f->frame = caller;
    return true;
}

own_pointers find_reused_pointers(launch_uses *uses)
{
    const loop_view *l = uses->l;
    finder f = {uses, .frame = uses->root};
    ir_walk_block(*item_body(l), &(ir_visitor){NULL, find_pointer, &f});
    for (const ir_stmt *items = l->launch; items; items = inner_items(items))
        mark(&f, object_of(f.frame, items->var));
    while (f.has_changed && f.found.count) {
        f.has_changed = false;
        ir_walk_block(*item_body(l), &(ir_visitor){follow_stmt, follow_expr, &f});
        int kept = 0;
        FOR_EACH(p, f.found)
            if (!hmget(f.moves, p->object) && would_fault(l->unit, p->start))
                f.found.items[kept++] = *p;
        f.found.count = kept;
    }
    hmfree(f.moves);
    return f.found;
}

void move_own_pointer(ir_unit *unit, const own_pointer *pointer, const ir_expr *start)
{
    FOR_EACH(use, pointer->uses) {
        ir_expr *moved = ir_convert(unit, ir_copy_expr(unit, start), use->node->type);
        if (use->term) {
            *use->term = *ir_integer(unit, use->term->type, 0);
            use->node->a = moved;
            use->node->extent = NULL;
        } else {
            *use->node = *moved;
        }
    }
}
