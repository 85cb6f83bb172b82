/* Chooses the constructs that become loops and regions.
 *
 * A compiler would build a hook inside `target`, `teams` or an OpenACC region for a real device,
 * and run it once for each team. So a loop that is all of such a region has its hook outside it. A
 * region that holds more is dissolved into plain host code, where that gives the same results. */
#include <string.h>

#include "frontend/c/linkage.h"
#include "frontend/directives/host.h"

typedef struct {
    lowering *l;
    const directives *ds;
    host_plan *plan;
    int hooks;
    /* Of the function: */
    CXCursor function;
    function_flow flow;
    const node *syntax; /* NULL if it cannot be read */
} planner;

static directive_plan *plan_of(const planner *p, const directive *d)
{
    return &p->plan->plans[d->number];
}

/* ---- Which are loops ---- */

/* An orphaned OpenACC loop below the level of gangs is part of its caller's. */
static bool is_parallel_loop(const directive *d)
{
    if (!(d->leaves & ACC_LOOP)) return d->leaves & OMP_LOOPS;
    if (clause_of(d, "seq")) return false;
    return directive_around(d, ACC_COMPUTE) || clause_of(d, "gang");
}

/* Whether the loops inside it have hooks too, since it may well be the loop over time, or over
 * devices. They run if it does not. */
static bool is_open(const planner *p, const directive *d)
{
    const bool is_promised = promises_independence(d);
    int siblings = 0;
    FOR_DIRECTIVES_IN(inner, p->ds, d)
    {
        if ((*inner)->leaves & ANY_OFFLOAD) return true;
        if (is_promised || !is_parallel_loop(*inner)) continue;
        if (promises_independence(*inner) || ((*inner)->outer == d && ++siblings > 1)) return true;
    }
    return false;
}

static bool is_in_a_loop(const planner *p, const directive *d)
{
    for (d = d->outer; d; d = d->outer)
        if (is_parallel_loop(d) ? !is_open(p, d) : d->leaves & OMP_SIMD) return true;
    return false;
}

static bool has_many_teams(const directive *teams)
{
    return clause_of(teams, "num_teams") || !directive_around(teams, OMP_TARGET);
}

static bool is_bound_to(const directive *d, const char *what)
{
    const clause *bind = clause_of(d, "bind");
    return bind && bind->argument && !strcmp(bind->argument, what);
}

static bool holds_only(const planner *p, const directive *outer, const directive *inner)
{
    return outer->core == inner->core && inner->number == outer->number + 1 &&
           directive_from(p->ds, inner->end) == directive_from(p->ds, outer->end);
}

/* Whether the loop still runs just once, shared among all that the outer directive starts. */
static bool combines(const planner *p, const directive *outer, const host_loop *loop)
{
    const unsigned inner = loop->leaves, first = inner & -inner;
    if (!outer || !holds_only(p, outer, loop->outermost)) return false;
    if (inner & ACC_LOOP) return !(outer->leaves & ~ACC_COMPUTE);
    if (outer->leaves & ~(OMP_TARGET | OMP_TEAMS | OMP_PARALLEL) || outer->leaves >= first ||
        is_bound_to(loop->innermost, "thread"))
        return false;
    const bool is_dealt = inner & OMP_DISTRIBUTE || first == OMP_LOOP;
    return !(outer->leaves & OMP_TEAMS) || is_dealt || !has_many_teams(outer);
}

static bool shares_work(const host_loop *loop)
{
    if (loop->leaves & (OMP_PARALLEL | ANY_OFFLOAD) || !(loop->leaves & (OMP_FOR | OMP_LOOP)))
        return false;
    if (loop->leaves & OMP_FOR || is_bound_to(loop->innermost, "parallel")) return true;
    const directive *outer = loop->outermost->outer;
    return !clause_of(loop->innermost, "bind") && outer && outer->leaves & OMP_PARALLEL;
}

/* ---- Regions for a device ---- */

static const directive *outermost_offload(const directive *d)
{
    const directive *found = NULL;
    for (; (d = directive_around(d, ANY_OFFLOAD)); d = d->outer) found = d;
    return found;
}

static bool is_inside(const directive *d, unsigned leaves, const directive *region)
{
    d = directive_around(d, leaves);
    return d && d->number >= region->number;
}

static const directive *innermost_at(const planner *p, unsigned offset)
{
    const directive *d = p->ds->all.items[directive_from(p->ds, offset + 1) - 1];
    while (d && !directive_holds(d, offset)) d = d->outer;
    return d;
}

/* Whether a run-time call gives the same on the thread that meets the region. */
static bool answers_alike(const char *name, const directive *at, const directive *region)
{
    const directive *teams = directive_around(at, OMP_TEAMS);
    if (is_one_of(name, "omp_get_num_teams omp_get_team_num"))
        return !teams || !has_many_teams(teams);
    if (is_one_of(name, "omp_get_thread_num omp_get_num_threads"))
        return is_inside(at, OMP_PARALLEL, region) && !clause_of(region, "thread_limit") &&
               !(teams && clause_of(teams, "thread_limit"));
    return is_one_of(name, "omp_is_initial_device omp_get_wtime");
}

static const char *call_obstacle(const planner *p, const directive *region)
{
    const char *text = p->l->text, *end = text + region->end;
    for (const char *at = text + region->statement;
         (at = memmem(at, (size_t)(end - at), "omp_", strlen("omp_"))); at++) {
        const size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        const char *name = text_trimmed(p->l->memory, at, at + length);
        if (text[next_token(text, (unsigned)(at + length - text))] == '(' &&
            text_has_word(text_trimmed(p->l->memory, at - 1, at + length), name) &&
            !answers_alike(name, innermost_at(p, (unsigned)(at - text)), region))
            return arena_format(p->l->memory, "calls '%s'", name);
    }
    return NULL;
}

static bool holds_only_dealt_loops(const planner *p, const directive *teams)
{
    const char *text = p->l->text;
    for (unsigned at = teams->line_end; (at = next_token(text, at)) < teams->end;) {
        const directive *d = directive_on(p->ds, at, teams);
        const bool is_dealt = d && (d->leaves & OMP_DISTRIBUTE || d->leaves == OMP_LOOP);
        if (!is_dealt && !strchr("{};", text[at])) return false;
        at = is_dealt ? d->end : at + 1;
    }
    return true;
}

/* A dissolved reduction updates the original, which is the same only if loops do all of that. */
static bool reduces_outside_loops(const planner *p, const directive *d)
{
    FOR_EACH(each, p->flow.instances) {
        if ((*each)->owner != d || !((*each)->copy & COPY_REDUCED)) continue;
        FOR_EACH(used, (*each)->uses)
            if (!is_inside(used->within, OMP_LOOPS | ACC_LOOP, d)) return true;
    }
    return false;
}

static const char *directive_obstacle(const planner *p, const directive *d, const directive *region)
{
    const unsigned known = ANY_OFFLOAD | OMP_DISTRIBUTE | OMP_LOOP | OMP_PARALLEL | ACC_LOOP;
    if (d->leaves & (ANY_DECLARATIVE | ANY_ATOMIC | OMP_CRITICAL) || d->leaves == OMP_SIMD ||
        is_inside(d->outer, OMP_PARALLEL, region))
        return NULL;
    if (!(d->leaves & known) || d->leaves & (OMP_SECTIONS | OMP_ONCE | OMP_TASK) || !d->is_placed ||
        (d->leaves & (OMP_LOOPS | ACC_LOOP) && !d->loops.count))
        return arena_format(p->l->memory, "holds '%s'", d->name);
    if (d->leaves & OMP_TEAMS && has_many_teams(d) && !holds_only_dealt_loops(p, d))
        return "has other code, which each of its teams runs";
    if (d->leaves & ANY_OFFLOAD && !(d->leaves & OMP_PARALLEL) && reduces_outside_loops(p, d))
        return "reduces outside its loops";
    FOR_EACH(c, d->clauses) {
        bool is_odd = is_one_of(c->name, "in_reduction allocate uses_allocators");
        FOR_EACH(item, c->items)
            is_odd |= *item->rest && is_one_of(c->name, "private firstprivate");
        if (is_odd) return arena_format(p->l->memory, "has this form of '%s'", c->name);
    }
    return NULL;
}

static const char *region_obstacle(const planner *p, const directive *region)
{
    const char *found = directive_obstacle(p, region, region);
    FOR_DIRECTIVES_IN(inner, p->ds, region)
    if (!found) found = directive_obstacle(p, *inner, region);
    if (!found && !(region->leaves & ACC_COMPUTE)) found = call_obstacle(p, region);
    return found ? arena_format(p->l->memory, "the '%s' region around the loop %s", region->name,
                                found)
                 : NULL;
}

static void dissolve(const planner *p, const directive *region)
{
    plan_of(p, region)->is_dissolved = true;
    FOR_DIRECTIVES_IN(inner, p->ds, region) plan_of(p, *inner)->is_dissolved = true;
}

/* ---- A function ---- */

static const char *new_hook(planner *p, const char *kind)
{
    return arena_format(p->l->memory, "weft_%s_%s_%d", kind, p->l->source->tag, ++p->hooks);
}

static const node *loop_at(const node *n, unsigned offset)
{
    if (n->kind == CXCursor_ForStmt && cursor_start(n->cursor) == offset) return n;
    FOR_EACH(child, n->children)
        if (cursor_start((*child)->cursor) <= offset && offset < cursor_end((*child)->cursor))
            return loop_at(*child, offset);
    return NULL;
}

static void plan_loop(planner *p, const directive *d)
{
    host_loop *loop = ARENA_NEW(p->l->memory, host_loop);
    *loop = (host_loop){.outermost = d,
                        .innermost = d,
                        .leaves = d->leaves,
                        .hook = new_hook(p, "loop"),
                        .flow = &p->flow};
    while (p->syntax && d->is_placed && combines(p, loop->outermost->outer, loop)) {
        loop->outermost = loop->outermost->outer;
        loop->leaves |= loop->outermost->leaves;
    }
    loop->shares = shares_work(loop);
    FOR_LOOP_DIRECTIVES(each, loop) plan_of(p, each)->loop = loop;

    const directive *region = outermost_offload(loop->outermost->outer);
    if (region && p->syntax) loop->obstacle = region_obstacle(p, region);
    loop->has_unseen_teams = (d->leaves & OMP_DISTRIBUTE || is_bound_to(d, "teams")) &&
                             !directive_around(d, OMP_TEAMS | OMP_TARGET);
    lower_host_loop(p->l, loop, p->syntax ? loop_at(p->syntax, d->statement) : NULL);
    if (region && !ir_attribute_of(loop->kernel->attributes, "refusal")) dissolve(p, region);
}

/* A thread that cancels its region would not pass the hook at the end. */
static bool is_region(const planner *p, const directive *d)
{
    const directive_plan *plan = plan_of(p, d);
    if ((d->leaves & ~OMP_TARGET) != OMP_PARALLEL || !d->is_placed || plan->loop ||
        is_in_a_loop(p, d) || (outermost_offload(d) && !plan->is_dissolved))
        return false;
    FOR_DIRECTIVES_IN(inner, p->ds, d)
    if (starts_with((*inner)->name, "omp cancel")) return false;
    return true;
}

static void read_function(lowering *l, void *context)
{
    planner *p = context;
    check_readable(l, p->function);
    const node *syntax = syntax_of(l, p->function);
    trace_function(l, &p->flow, syntax);
    p->syntax = syntax;
}

/* A header may define many that the file never calls. */
static bool is_unused(const planner *p, CXCursor function)
{
    if (clang_getCursorLinkage(function) != CXLinkage_Internal || clang_Cursor_hasAttrs(function))
        return false;
    const char *name = cursor_name(p->l->memory, function), *text = p->l->text;
    return !text_has_word(text + cursor_end(function), name) &&
           !text_has_word(text_trimmed(p->l->memory, text, text + cursor_start(function)), name);
}

static void plan_function(planner *p, CXCursor function)
{
    lowering *l = p->l;
    const int first = directive_from(p->ds, cursor_start(function)),
              end = directive_from(p->ds, cursor_end(function));
    if (first == end || is_unused(p, function)) return;
    p->function = function;
    p->syntax = NULL;
    const int known = l->unit->errors.count;
    p->flow = (function_flow){.l = l, .first = first, .end = end};
    frame host = {.source = symbol_of(l, function)};
    l->frame = &host;
    if (!known) attempt(l, read_function, p);
    for (int k = first; k < end; k++) {
        const directive *d = p->ds->all.items[k];
        if (is_parallel_loop(d) && !is_in_a_loop(p, d)) plan_loop(p, d);
    }
    for (int k = first; p->syntax && k < end; k++)
        if (is_region(p, p->ds->all.items[k])) p->plan->plans[k].region = new_hook(p, "region");
    write_hooks(p->plan, &p->flow);
    release_flow(&p->flow);
    l->frame = NULL;
    l->unit->errors.count = known;
}

static host_plan *new_plan(arena *memory, const directives *ds)
{
    host_plan *plan = ARENA_NEW(memory, host_plan);
    *plan = (host_plan){ds, ARENA_ARRAY(memory, directive_plan, ds->all.count)};
    for (int k = 0; k < ds->all.count; k++) {
        directive_plan *each = &plan->plans[k];
        each->shown = *ds->all.items[k];
        each->before = each->after = each->inside = each->conditions = "";
    }
    return plan;
}

host_code lower_loops(ir_unit *unit, c_source *source)
{
    host_plan *plan = new_plan(unit->memory, source->directives);
    if (source->directives->all.count) {
        lowering l = open_lowering(unit, source, true);
        FOR_EACH(d, source->directives->all)
            if (!strcmp((*d)->name, "omp declare variant") && !unit->errors.count)
                ir_error(unit, (ir_place){0},
                         "the file has 'omp declare variant', so only the compiler knows which "
                         "functions a loop calls");
        planner p = {.l = &l, .ds = source->directives, .plan = plan};
        const cursors all =
            cursor_children(l.memory, clang_getTranslationUnitCursor(source->expanded));
        FOR_EACH(each, all)
            if (each->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*each))
                plan_function(&p, *each);
        close_lowering(&l);
    }
    return (host_code){write_sketch(unit, source, plan), plan};
}
