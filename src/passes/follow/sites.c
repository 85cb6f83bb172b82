/* Lists the expressions that may concern the host's objects, and what the analysis knows of each.
 */
#include "passes/follow/state.h"

typedef struct {
    void (*visit)(ir_expr *, expr_use, void *);
    void *context;
    bool has_left; /* an item may have jumped past the rest of the function */
} walk;

static bool is_lvalue(const ir_expr *expr)
{
    return expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER;
}

/* `use` says what is done with the expression, where `is_load` means that its value is wanted. */
static void walk_expr(const walk *w, ir_expr *expr, expr_use use)
{
    if (!expr) return;
    const expr_use plain = {true, use.is_sure, false};
    expr_use first = plain, later = plain;
    first.is_load = expr->kind != EXPR_MEMBER && expr->kind != EXPR_ADDRESS;
    if (expr->kind == EXPR_OFFSET) first.is_dereferenced = use.is_dereferenced;
    if (expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREF)
        first.is_dereferenced = use.is_load || use.is_dereferenced;
    if (expr->kind == EXPR_SELECT ||
        (expr->kind == EXPR_BINARY && (expr->op == OP_AND || expr->op == OP_OR)))
        later.is_sure = false;
    walk_expr(w, expr->a, first);
    ir_expr *const rest[] = {expr->b, expr->c, expr->stride, expr->extent};
    for (size_t k = 0; k < sizeof rest / sizeof *rest; k++) walk_expr(w, rest[k], later);
    FOR_EACH(argument, expr->arguments) walk_expr(w, *argument, plain);
    use.is_load &= is_lvalue(expr);
    w->visit(expr, use, w->context);
}

static void walk_block(walk *w, ir_block block, bool is_sure)
{
    FOR_STATEMENTS(stmt, block) {
        const expr_use use = {true, is_sure && !w->has_left, false};
        if (stmt->kind == STMT_DECLARE) walk_expr(w, stmt->var->length, use);
        walk_expr(w, stmt->target, (expr_use){false, use.is_sure, true});
        walk_expr(w, stmt->value, use);
        FOR_EACH(argument, stmt->arguments) walk_expr(w, *argument, use);
        w->has_left |= stmt->kind == STMT_RETURN || stmt->kind == STMT_GOTO;
        walk_block(w, stmt->body, is_sure && stmt->kind == STMT_BLOCK);
        walk_block(w, stmt->other, false);
    }
}

void each_expr(ir_function *function, void (*visit)(ir_expr *, expr_use, void *), void *context)
{
    walk w = {visit, context, false};
    /* A visit may add parameters. */
    for (int k = 0; k < function->parameters.count; k++)
        FOR_EACH(extent, function->parameters.items[k]->extents)
            walk_expr(&w, *extent, (expr_use){true, true, false});
    walk_block(&w, function->body, true);
}

typedef struct {
    follower *f;
    body *body;
    int position;
} finder;

static pointer_slots without_nulls(arena *memory, pointer_slots slots)
{
    pointer_slots kept = {0};
    FOR_EACH(slot, slots)
        if (!is_null(&slot->to)) LIST_PUSH(memory, kept, *slot);
    return kept;
}

static void note_comparison(const finder *in, ir_expr *expr)
{
    arena *memory = in->f->points->memory;
    pointer_slots both = without_nulls(memory, targets_of(in->body->frame, expr->a));
    const pointer_slots other = without_nulls(memory, targets_of(in->body->frame, expr->b));
    if (!both.count || !other.count) return;
    FOR_EACH(slot, other) LIST_PUSH(memory, both, *slot);
    LIST_PUSH(memory, in->f->comparisons, both);
}

static bool describe_load(const finder *in, ir_expr *expr, site *s)
{
    frame *own = in->body->frame;
    s->places = without_nulls(in->f->points->memory, places_of(own, expr));
    if (expr->type->kind == TYPE_POINTER) s->pointers = pointers_in(own, expr);
    bool matters = false;
    FOR_EACH(place, s->places) matters |= place->to.object->host != NULL;
    FOR_EACH(slot, s->pointers) matters |= slot->to.is_raw;
    return matters;
}

static void note_expr(ir_expr *expr, expr_use use, void *context)
{
    finder *in = context;
    frame *own = in->body->frame;
    site s = {in->position++, expr->type, expr->place, use.is_sure && in->body->is_sure,
              .is_dereferenced = use.is_dereferenced};
    if (expr->kind == EXPR_CALL && expr->function->linkage != LINKAGE_EXTERNAL)
        s.callee = find_sites(in->f, frame_of_call(own, expr), s.is_sure);
    if (expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL)
        s.global = object_of(own, expr->var);
    if ((expr->kind == EXPR_BINARY || expr->kind == EXPR_DISTANCE) &&
        expr->a->type->kind == TYPE_POINTER)
        note_comparison(in, expr);
    if ((use.is_load && describe_load(in, expr, &s)) || s.callee || s.global)
        LIST_PUSH(in->f->points->memory, in->body->sites, s);
}

body *find_sites(follower *f, frame *own, bool is_sure)
{
    FOR_EACH(known, f->bodies)
        if ((*known)->frame == own) return *known;
    body *added = ARENA_NEW(f->points->memory, body);
    *added = (body){.frame = own, .is_sure = is_sure};
    LIST_PUSH(f->points->memory, f->bodies, added);
    each_expr(own->function, note_expr, &(finder){f, added, 0});
    return added;
}
