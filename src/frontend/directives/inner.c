/* Directives inside a loop, or in a helper. One thread runs all of that, as a team of its own. So
 * most only make variables private, and leave a mark on their statement. */
#include <string.h>

#include "frontend/directives/host.h"
#include "ir/loops.h"

/* ---- Variables ---- */

static const void *key_of(CXCursor declaration)
{
    return cursor_identity(clang_getCanonicalCursor(declaration));
}

static const binding *find_binding(const binding *list, CXCursor declaration)
{
    const void *key = key_of(declaration);
    while (list && list->declaration != key) list = list->next;
    return list;
}

static void add_binding(lowering *l, const binding **list, CXCursor declaration, value meaning)
{
    const binding made = {*list, key_of(declaration), meaning};
    *list = arena_copy(l->memory, &made, sizeof made);
}

static bool is_outside_loop(const lowering *l, CXCursor declaration)
{
    const CXSourceLocation first = clang_getCursorLocation(clang_getCanonicalCursor(declaration));
    return l->frame->loop && spot_of(first).offset < l->frame->loop->outermost->start;
}

bool lower_bound_variable(lowering *l, CXCursor declaration, CXCursor at, value *result)
{
    host_loop *loop = l->frame->loop;
    if (!loop && !l->frame->bindings) return false;
    const binding *known = find_binding(l->frame->bindings, declaration);
    if (!known && loop) known = find_binding(loop->bindings, declaration);
    if (known)
        *result = known->meaning;
    else if (is_outside_loop(l, declaration) && capture_variable(l, declaration, at, result))
        add_binding(l, &loop->bindings, declaration, *result);
    else
        return false;
    *result = value_copy(l, *result);
    return true;
}

void assign_whole(lowering *l, value to, value from, CXCursor at)
{
    if (c_is_array(to.type))
        put_bytes(l, STMT_COPY, copy_of(l, to.expr), copy_of(l, from.expr), c_size(l, to.type, at));
    else
        put_assign(l, copy_of(l, to.expr), copy_of(l, from.expr));
}

value declare_copy(lowering *l, const variable *v, const c_type *type, const value *first,
                   ir_block *block)
{
    check_object_size(l, type, v->declaration);
    ir_var *var = new_local(l, v->name, type->ir, cursor_place(l, v->declaration));
    if (!type->ir->bytes) var->length = c_count(l, type, v->declaration);
    facts_of(l, var)->changes = true;
    facts_of(l, var)->is_addressed = v->is_static || symbol_of(l, v->declaration)->is_addressed;
    const value copy = value_of_var(l, var, type);
    ir_block *outer = l->frame->block;
    l->frame->block = block;
    put_stmt(l, ir_declare(l->unit, var, first && !v->is_array ? copy_of(l, first->expr) : NULL));
    if (first && v->is_array) assign_whole(l, copy, *first, v->declaration);
    l->frame->block = outer;
    return copy;
}

/* Threads may wait for each other through one, and a launch's items cannot. */
void check_not_volatile(lowering *l, const node *n)
{
    if (!l->directives->all.count || !clang_isVolatileQualifiedType(cursor_type(n->cursor))) return;
    if (n->kind != CXCursor_DeclRefExpr ||
        clang_Cursor_hasVarDeclGlobalStorage(clang_getCursorReferenced(n->cursor)) == 1)
        refuse_at(l, n->cursor, "a kernel cannot use volatile memory; remove the qualifier");
}

/* ---- Clauses ---- */

typedef LIST(const node *) references;

/* One use of each variable. */
static void find_references(lowering *l, const node *n, references *found)
{
    FOR_EACH(child, n->children) find_references(l, *child, found);
    if (n->kind != CXCursor_DeclRefExpr) return;
    const CXCursor named = clang_getCursorReferenced(n->cursor);
    if (named.kind != CXCursor_VarDecl && named.kind != CXCursor_ParmDecl) return;
    FOR_EACH(each, *found)
        if (key_of(clang_getCursorReferenced((*each)->cursor)) == key_of(named)) return;
    LIST_PUSH(l->memory, *found, n);
}

static bool needs_last_value(const lowering *l, const directive *d, const variable *v)
{
    const host_loop *loop = l->frame->loop;
    if (!loop) return true;
    const instance *outer = instance_in(loop->flow, d->outer, v->declaration);
    /* The threads that share a counter race for its last value, so only later code can want it. */
    const bool is_raced = v->declared_at < loop->outermost->start &&
                          outer == instance_in(loop->flow, loop->outermost->outer, v->declaration);
    return is_raced ? is_live_on_entry(loop->flow, outer, loop->innermost) ||
                          is_live_on_exit(loop->flow, outer, loop->outermost, true)
                    : is_live_on_exit(loop->flow, outer, d, true);
}

static const c_type *type_of_variable(lowering *l, const variable *v, const node *use)
{
    if (is_outside_loop(l, v->declaration)) return captured_type(l, v->declaration, use->cursor);
    if (v->is_static) return c_type_of(l, cursor_type(v->declaration), use->cursor);
    return lower_expression(l, use, true).type;
}

/* A variable that is reduced, or whose last value is needed, is simply updated. Returns whether
 * that has left an array to be updated by all iterations. */
static bool make_private(lowering *l, const directive *d, const node *statement)
{
    references uses = {0};
    find_references(l, statement, &uses);
    bool shares_an_array = false;
    FOR_EACH(use, uses) {
        const variable v = describe_variable(l->memory, clang_getCursorReferenced((*use)->cursor));
        const unsigned copy = copy_made_by(l->directives, d, &v);
        if (copy & COPY_REDUCED || (copy & COPY_LAST && needs_last_value(l, d, &v))) {
            shares_an_array |= !v.is_scalar || v.is_pointer;
        } else if (copy) {
            const value first = copy & COPY_FIRST ? lower_expression(l, *use, true) : (value){0};
            const c_type *type = first.expr ? first.type : type_of_variable(l, &v, *use);
            add_binding(l, &l->frame->bindings, v.declaration,
                        declare_copy(l, &v, type, first.expr ? &first : NULL, l->frame->block));
        }
    }
    return shares_an_array;
}

/* ---- Constructs ---- */

/* Whether a `parallel` inside the loop, or inside the helper, has made the team. */
static bool has_inner_team(const lowering *l, const directive *d)
{
    const directive *team = directive_around(d, OMP_PARALLEL);
    return team && (!l->frame->loop || team->number > l->frame->loop->innermost->number);
}

static bool has_known_clauses(const directive *d)
{
    FOR_EACH(c, d->clauses) {
        if (is_one_of(c->name, "ordered filter copyprivate in_reduction") ||
            (!strcmp(c->name, "reduction") && strchr(c->modifier, ',')) ||
            (!strcmp(c->name, "num_threads") && !(d->leaves & OMP_LOOPS)))
            return false;
        FOR_EACH(item, c->items)
            if (*item->rest && is_one_of(c->name, "private firstprivate")) return false;
    }
    return !clauses_have_effects(d);
}

static bool is_ordered_block(const directive *d)
{
    return !strcmp(d->name, "omp ordered") && !d->clauses.count && d->is_placed;
}

static bool can_lower(const lowering *l, const directive *d)
{
    const unsigned loops = OMP_LOOPS | OMP_SIMD | ACC_LOOP;
    if (d->leaves == ANY_DECLARATIVE || d->is_implied || is_ordered_block(d)) return true;
    if (!strcmp(d->name, "omp barrier")) return has_inner_team(l, d);
    if (!d->is_placed || d->leaves & ~(loops | OMP_PARALLEL | OMP_ONCE | OMP_CRITICAL | ANY_ATOMIC))
        return false;
    return has_known_clauses(d) && (!(d->leaves & loops) || d->loops.count) &&
           (!(d->leaves & OMP_ONCE) || has_inner_team(l, d));
}

void check_directives(lowering *l, unsigned start, unsigned end)
{
    const directives *ds = l->directives;
    for (int k = directive_from(ds, start); k < directive_from(ds, end); k++) {
        const directive *d = ds->all.items[k];
        if (!can_lower(l, d))
            report_refusal(l, directive_place(l, d),
                           arena_format(l->memory,
                                        "a kernel cannot use '%s' in this way; remove it",
                                        d->name));
    }
}

static const directive *directive_of(const lowering *l, const node *n)
{
    if (!l->directives || !l->directives->all.count) return NULL;
    const directive *d = directive_on(l->directives, cursor_start(n->cursor), l->frame->construct);
    return d && !d->is_implied ? d : NULL;
}

bool has_directive(const lowering *l, const node *n)
{
    return directive_of(l, n);
}

static const char *kind_of_atomic(const directive *d)
{
    static const char *const kinds[] = {"compare", "capture", "read", "write"};
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        if (clause_of(d, kinds[k])) return kinds[k];
    return "update";
}

static void lower_guarded(lowering *l, const directive *d, const node *n)
{
    const ir_block body = lower_body(l, n);
    const clause *name = clause_of(d, "");
    ir_stmt *block = put_new(l, STMT_BLOCK, directive_place(l, d));
    block->body = body;
    if (d->leaves == ANY_ATOMIC)
        ir_set_text(l->unit, &block->attributes, "atomic", kind_of_atomic(d));
    else
        ir_set_text(l->unit, &block->attributes, "critical", name ? name->argument : "");
    if (is_ordered_block(d)) ir_set_integer(l->unit, &block->attributes, "ordered", 1);
    l->frame->acts = true;
}

/* A `for` alone may reuse what its region has made private, and a clause may ask for one thread.
 * What an atomic captures shows the order, so that stays one thread's where it costs little. */
static bool keeps_promise(const lowering *l, const directive *d)
{
    FOR_DIRECTIVES_IN(inner, l->directives, d)
    if ((*inner)->leaves == ANY_ATOMIC && clause_of(*inner, "capture")) return false;
    return promises_independence(d) && (d->leaves & OMP_PARALLEL || !(d->leaves & OMP_FOR)) &&
           !clause_of(d, "if") && !clause_of(d, "num_threads") &&
           !(clause_of(d, "schedule") && clause_of(d, "schedule")->expression);
}

bool lower_construct(lowering *l, const node *n)
{
    const directive *d = directive_of(l, n);
    if (!d) return false;
    frame *f = l->frame;
    const frame outer = *f;
    f->construct = d;
    if (d->leaves & (ANY_ATOMIC | OMP_CRITICAL) || is_ordered_block(d)) {
        lower_guarded(l, d, n);
    } else {
        ir_block block = {0};
        f->block = f->scope = &block;
        f->is_promised = !make_private(l, d, n) && keeps_promise(l, d);
        if (f->loop && clause_of(d, "num_threads")) f->loop->is_chunked = true;
        lower_statement(l, n);
        f->block = outer.block;
        f->scope = outer.scope;
        put_block(l, block);
    }
    f->construct = outer.construct;
    f->bindings = outer.bindings;
    f->is_promised = outer.is_promised;
    return true;
}

void mark_promise(lowering *l, ir_stmt *loop, const node *n)
{
    if (!l->frame->is_promised) return;
    FOR_EACH(covered, l->frame->construct->loops)
        if (*covered == cursor_start(n->cursor))
            ir_set_text(l->unit, &loop->attributes, "parallel", LOOP_THREADS);
}
