/* Writes the calls of hooks that <weft/abi_loop.h> shows, and dissolves regions for a device. It is
 * GNU C that suits every standard, and each piece ends with a line marker, so that all the user's
 * lines keep their numbers. */
#include <inttypes.h>
#include <string.h>

#include <weft/abi_loop.h>

#include "frontend/c/amend.h"
#include "frontend/directives/host.h"

#define HOOK_ATTRIBUTES "__attribute__((__weak__, __nothrow__, __visibility__(\"hidden\")))"

typedef struct {
    arena *memory;
    host_plan *plan;
    function_flow *flow;
} writer;

static directive_plan *plan_of(const writer *w, const directive *d)
{
    return &w->plan->plans[d->number];
}

/* Puts text around a construct, inside all that is there already. */
static void wrap(const writer *w, directive_plan *p, arena_text *before, const char *after)
{
    p->before = arena_format(w->memory, "%s%s", p->before, arena_close_text(w->memory, before));
    p->after = arena_format(w->memory, "%s%s", after, p->after);
}

/* ---- Clauses ---- */

/* Lets a directive's clauses be changed. It loses `default(none)`, which the compiler has checked
 * already, and which would keep out the variables that are added here. */
static void rewrite(const writer *w, directive_plan *p, bool (*keeps)(const clause *c))
{
    const directive old = p->shown;
    memset(&p->shown.clauses, 0, sizeof p->shown.clauses);
    FOR_EACH(c, old.clauses) {
        const bool is_none = !strcmp(c->name, "default") && !strcmp(c->argument, "none");
        if (!is_none && (!keeps || keeps(c))) LIST_PUSH(w->memory, p->shown.clauses, *c);
    }
    p->is_rewritten = !old.is_implied;
}

/* An expression that has effects is evaluated once, here, whoever then uses it. */
static void hoist_effects(const writer *w, FILE *out, directive_plan *p)
{
    if (!clauses_have_effects(&p->shown)) return;
    rewrite(w, p, NULL);
    FOR_EACH(c, p->shown.clauses) {
        if (!c->expression || !text_has_effects(c->expression)) continue;
        const char *name = arena_format(w->memory, "weft_%s_%d_%td", c->name, p->shown.number,
                                        c - p->shown.clauses.items);
        fprintf(out, "long %s = %s(%s); ", name, strcmp(c->name, "if") ? "" : "!!", c->expression);
        c->expression = name;
        c->argument = arena_format(w->memory, "%s%s", c->modifier, name);
    }
}

/* A program may count on one thread where it asks for one. */
static void write_conditions(FILE *out, const directive *d, unsigned leaves)
{
    FOR_EACH(c, d->clauses) {
        if (!strcmp(c->name, "if") && !starts_with(c->modifier, "simd"))
            fprintf(out, " && (%s)", c->expression);
        if (!strcmp(c->name, "num_threads") ||
            (!strcmp(c->name, "num_teams") && !(leaves & OMP_PARALLEL)))
            fprintf(out, " && (%s) != 1", c->expression);
    }
}

/* Keeps those in a flag, for the loops inside. */
static void write_flag(const writer *w, FILE *out, directive_plan *p, const char *kind)
{
    const char *name = arena_format(w->memory, "weft_%s_%d", kind, p->shown.number);
    fprintf(out, "int %s = 1", name);
    write_conditions(out, &p->shown, p->shown.leaves);
    fputs("; ", out);
    p->conditions = arena_format(w->memory, "%s && %s", p->conditions, name);
}

/* A `target` task that runs at once must still wait for those that it depends on. */
static void write_dependences(FILE *out, const directive *d)
{
    if (!clause_of(d, "depend")) return;
    fputs("\n#pragma omp task if(0)", out);
    FOR_EACH(c, d->clauses)
        if (!strcmp(c->name, "depend")) fprintf(out, " depend(%s)", c->argument);
    fputs("\n; ", out);
}

/* Later regions may use the values that the other threads are given. */
static void write_copyin(FILE *out, const directive *d)
{
    if (!(d->leaves & OMP_PARALLEL) || !clause_of(d, "copyin")) return;
    fputs("\n#pragma omp parallel", out);
    FOR_EACH(c, d->clauses)
        if (is_one_of(c->name, "copyin num_threads")) fprintf(out, " %s(%s)", c->name, c->argument);
    fputs("\n__asm__ __volatile__(\"\"); ", out);
}

/* ---- Loops ---- */

static const char *type_in_c(const ir_type *type)
{
    static const char *const integers[2][9] = {
        {[1] = "unsigned char", [2] = "unsigned short", [4] = "unsigned", [8] = "unsigned long"},
        {[1] = "signed char", [2] = "short", [4] = "int", [8] = "long"}};
    if (type->kind == TYPE_POINTER) return "const volatile void *";
    if (type->kind == TYPE_FLOAT) return type->bytes == 4 ? "float" : "double";
    return type->kind == TYPE_BOOL ? "_Bool" : integers[type->is_signed][type->bytes];
}

static void write_launch(FILE *out, const host_loop *loop)
{
    fputs("{ ", out);
    FOR_EACH(each, loop->captures) fputs(each->before, out);
    fputs("struct { ", out);
    FOR_EACH(each, loop->kernel->function->parameters)
        fprintf(out, "%s at%" PRId64 "; ", type_in_c((*each)->type), (*each)->offset);
    fputs("char end[8]; } weft_captures __attribute__((__aligned__(8))); ", out);
    FOR_EACH(each, loop->captures)
        fprintf(out, "weft_captures.at%" PRId64 " = (%s); ", each->var->offset, each->value);
    fprintf(out, "if ((weft_done = %s(&weft_captures))) { ", loop->hook);
    bool assigns = false;
    FOR_EACH(each, loop->captures) {
        fputs(each->after, out);
        assigns |= *each->after != 0;
    }
    if (loop->shares && !clause_of(loop->innermost, "nowait"))
        fprintf(out, "if (weft_done != %d) {\n#pragma omp barrier\n} ",
                assigns ? 0 : WEFT_ABI_LOOP_MET);
    fputs("} } ", out);
}

static void write_loop(const writer *w, const host_loop *loop)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    fprintf(out, "{ extern int %s(void *) " HOOK_ATTRIBUTES "; int weft_done = 0; ", loop->hook);
    bool has_effects = false;
    FOR_LOOP_DIRECTIVES(d, loop)
    {
        if ((has_effects |= clauses_have_effects(d))) rewrite(w, plan_of(w, d), NULL);
        hoist_effects(w, out, plan_of(w, d));
    }
    if (loop->has_unseen_teams) fputs("extern int omp_get_num_teams(void); ", out);
    fprintf(out, "if (%s%s", loop->hook,
            loop->has_unseen_teams ? " && omp_get_num_teams() == 1" : "");
    FOR_LOOP_DIRECTIVES(d, loop) write_conditions(out, &plan_of(w, d)->shown, loop->leaves);
    const directive *team = directive_around(loop->outermost->outer, OMP_PARALLEL);
    for (const directive *d = loop->outermost->outer; d; d = d->outer)
        if (d->leaves & ANY_OFFLOAD || (loop->shares && d == team))
            fputs(plan_of(w, d)->conditions, out);
    fputs(") { ", out);
    FOR_LOOP_DIRECTIVES(d, loop)
    {
        write_dependences(out, d);
        write_copyin(out, &plan_of(w, d)->shown);
    }
    write_launch(out, loop);
    fputs("} if (!weft_done) { ", out);
    wrap(w, plan_of(w, loop->outermost), &text,
         arena_format(w->memory, " if (%1$s) %1$s((void *)1); } }", loop->hook));
}

/* Its hook only lets the profile count it, so any place outside a region for a device will do. */
static void write_refused_loop(const writer *w, const host_loop *loop)
{
    const directive *host = loop->outermost;
    for (const directive *d = host; d; d = d->outer)
        if (d->leaves & ANY_OFFLOAD && !plan_of(w, d)->is_dissolved) host = d;
    if (plan_of(w, host)->loop) host = plan_of(w, host)->loop->outermost;
    arena_text text;
    fprintf(arena_open_text(&text),
            "if (__extension__({ extern int %1$s(void *) " HOOK_ATTRIBUTES
            "; %1$s && %1$s(0); })) ; "
            "else ",
            loop->hook);
    wrap(w, plan_of(w, host), &text, "");
}

/* ---- Regions for a device ---- */

static bool is_for_threads(const clause *c)
{
    if (!strcmp(c->name, "if")) return !starts_with(c->modifier, "target");
    return is_one_of(c->name, "private firstprivate lastprivate shared default reduction linear "
                              "num_threads proc_bind schedule collapse ordered order bind aligned "
                              "nontemporal safelen simdlen");
}

/* The copy that a construct would have made. A result simply stays in the original. */
static void write_copy(FILE *out, const instance *copy, int number)
{
    const char *name = copy->variable->name;
    if (!(copy->copy & COPY_FIRST))
        fprintf(out, "__typeof__(%1$s) %1$s; ", name);
    else if (copy->variable->is_array)
        fprintf(out,
                "__typeof__(%1$s) *weft_first_%2$d = &%1$s, %1$s; "
                "__builtin_memcpy((void *)%1$s, weft_first_%2$d, sizeof %1$s); ",
                name, number);
    else
        fprintf(out, "__typeof__(%1$s) weft_first_%2$d = %1$s, %1$s = weft_first_%2$d; ", name,
                number);
}

static bool needs_copy(const writer *w, const instance *copy)
{
    if (copy->copy & (COPY_LAST | COPY_REDUCED)) return false;
    if (changes_within(copy, NULL)) return true;
    const instance *original =
        instance_in(w->flow, copy->owner->outer, copy->variable->declaration);
    const bool may_change = is_addressed(original) || is_shared_around(original, copy->owner);
    return copy->copy & COPY_FIRST && may_change &&
           !type_is_const(cursor_type(copy->variable->declaration));
}

static bool stays(const writer *w, const directive *d)
{
    if (d->leaves & (ANY_OFFLOAD | OMP_DISTRIBUTE | ACC_LOOP)) return false;
    const directive *team = directive_around(d, OMP_PARALLEL);
    if (d->leaves == OMP_LOOP) return team && plan_of(w, team)->is_dissolved;
    return strcmp(d->name, "acc cache") != 0;
}

/* What is left of a directive starts at its `parallel`. */
static void write_dissolved(const writer *w, const directive *d)
{
    directive_plan *p = plan_of(w, d);
    if (stays(w, d) || d->is_implied) return;
    const char *rest = d->leaves & OMP_PARALLEL ? strstr(d->name, "parallel") : NULL;
    if (d->is_placed) {
        arena_text text;
        FILE *out = arena_open_text(&text);
        fputs("{ ", out);
        hoist_effects(w, out, p);
        if (d->leaves & ANY_OFFLOAD) write_flag(w, out, p, "offloads");
        write_dependences(out, d);
        fputs("{ ", out);
        for (int k = 0; k < w->flow->instances.count; k++) {
            const instance *copy = w->flow->instances.items[k];
            if (copy->owner == d && (!rest || copy->copy & COPY_IMPLIED) && needs_copy(w, copy))
                write_copy(out, copy, k);
        }
        wrap(w, p, &text, " } }");
    }
    rewrite(w, p, is_for_threads);
    p->shown.name = rest ? arena_format(w->memory, "omp %s", rest) : NULL;
}

/* ---- Parallel regions ---- */

static bool is_no_condition(const clause *c)
{
    return strcmp(c->name, "if") != 0;
}

static void write_region(const writer *w, directive_plan *p)
{
    const char *hook = p->region;
    const int number = p->shown.number;
    arena_text text;
    FILE *out = arena_open_text(&text);
    fprintf(out, "{ extern int %s(void *, int) " HOOK_ATTRIBUTES "; void *weft_team_%d[%d]; ", hook,
            number, WEFT_ABI_TEAM_WORDS);
    hoist_effects(w, out, p);
    if (clause_of(&p->shown, "if") || clause_of(&p->shown, "num_threads"))
        write_flag(w, out, p, "forks");
    fprintf(out, "int weft_alone = %1$s && %1$s(weft_team_%2$d, %3$d); ", hook, number,
            WEFT_ABI_OPEN);
    const char *step = arena_format(w->memory, " if (%1$s) %1$s(weft_team_%2$d, ", hook, number);
    wrap(w, p, &text, arena_format(w->memory, "%s%d); } }", step, WEFT_ABI_LEAVE));
    p->inside = arena_format(w->memory, "{%s%d);", step, WEFT_ABI_JOIN);

    const bool has_flag = strstr(p->conditions, "forks");
    const char *flag = has_flag ? arena_format(w->memory, "weft_forks_%d", number) : "1";
    const clause added[] = {
        {"if", .argument = arena_format(w->memory, "%s && !weft_alone", flag)},
        {"shared", .argument = arena_format(w->memory, "weft_team_%d%s%s", number,
                                            has_flag ? ", " : "", has_flag ? flag : "")}};
    rewrite(w, p, is_no_condition);
    for (size_t k = 0; k < sizeof added / sizeof *added; k++)
        LIST_PUSH(w->memory, p->shown.clauses, added[k]);
}

void write_hooks(host_plan *plan, function_flow *flow)
{
    const writer w = {flow->l->memory, plan, flow};
    for (int k = flow->first; k < flow->end; k++) {
        directive_plan *p = &plan->plans[k];
        const directive *d = plan->directives->all.items[k];
        if (p->loop && p->loop->outermost == d) {
            const bool is_refused = ir_attribute_of(p->loop->kernel->attributes, "refusal");
            (is_refused ? write_refused_loop : write_loop)(&w, p->loop);
        }
        if (p->is_dissolved) write_dissolved(&w, d);
        if (p->region) write_region(&w, p);
    }
}

/* ---- The text that is compiled, which may differ from the one that was planned from ---- */

bool source_takes_plan(const c_source *source, const host_plan *plan)
{
    const directives *ds = source->directives;
    if (ds->all.count != plan->directives->all.count) return false;
    for (int k = 0; k < ds->all.count; k++) {
        const directive *a = ds->all.items[k], *b = plan->directives->all.items[k];
        if (strcmp(a->name, b->name) != 0 || a->line != b->line || a->is_placed != b->is_placed)
            return false;
    }
    return true;
}

static const char *directive_text(arena *memory, const directive *d)
{
    if (!d->name) return "";
    arena_text text;
    FILE *out = arena_open_text(&text);
    fprintf(out, "#pragma %s", d->name);
    FOR_EACH(c, d->clauses) {
        fprintf(out, " %s", c->name);
        if (c->argument) fprintf(out, "(%s)", c->argument);
    }
    return arena_close_text(memory, &text);
}

void add_hooks(amendment *a, const host_plan *plan)
{
    const directives *ds = a->source->directives;
    for (int k = ds->all.count - 1; k >= 0; k--)
        if (*plan->plans[k].after) amend_at(a, ds->all.items[k]->end, "%s", plan->plans[k].after);
    for (int k = 0; k < ds->all.count; k++) {
        const directive_plan *p = &plan->plans[k];
        const directive *d = ds->all.items[k];
        /* GCC fails on a routine's loop that it has inlined into a dissolved region. */
        if (d->leaves == ACC_LOOP && d->is_placed && !directive_around(d, ACC_COMPUTE))
            amend_at(a, d->function, "__attribute__((__noinline__)) ");
        if (*p->before) amend_at(a, d->start, "%s\n# %d\n", p->before, d->line);
        if (p->is_rewritten)
            replace_text(a, d->start, d->line_end, directive_text(a->memory, &p->shown));
        if (*p->inside) amend_at(a, d->line_end, "\n# %d\n%s", d->line, p->inside);
    }
}
