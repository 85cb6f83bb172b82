/* From steps to text: drops those that no effect needs, decides which guards earn their branch,
 * declares each temporary where all its users see it, and adds up the cost. */
#include <string.h>

#include "passes/vectorise/state.h"

/* A guard that skips less than this costs more in mispredictions than it saves. */
enum { LEAST_SKIPPED = 40, LEAST_SKIPPED_BY_ALL = 3, LOOP_TRIPS = 8 };

typedef LIST(step *) step_list;

static void reach(vectoriser *v, step_list *pending, step *s)
{
    if (!s || s->is_live) return;
    s->is_live = true;
    LIST_PUSH(v->memory, *pending, s);
}

static void reach_effects(vectoriser *v, step_list *pending, const step_block *block)
{
    FOR_EACH(s, block->steps) {
        if ((*s)->kind == STEP_EFFECT) reach(v, pending, *s);
        reach_effects(v, pending, &(*s)->body);
    }
}

static void mark_live(vectoriser *v, const step_block *body)
{
    step_list pending = {0};
    reach_effects(v, &pending, body);
    while (pending.count) {
        const step *s = pending.items[--pending.count];
        reach(v, &pending, s->block->owner);
        FOR_EACH(use, s->uses) reach(v, &pending, *use);
        FOR_EACH(later, s->updates)
            if (!vec_is_forgotten(*later)) reach(v, &pending, *later);
    }
}

/* Whether a block only computes values, from no memory. */
static bool only_defines(const step_block *block)
{
    FOR_EACH(s, block->steps)
        if ((*s)->is_live && ((*s)->kind != STEP_DEFINE || (*s)->is_impure)) return false;
    return true;
}

/* Adds a block's costs to `sum`, and returns whether it must not run with no lane on. */
static bool weigh(const step_block *block, listing_summary *sum)
{
    bool is_unsafe = false;
    FOR_EACH(each, block->steps) {
        step *s = *each;
        if (!s->is_live) continue;
        listing_summary inner = {0};
        const bool holds_unsafe = weigh(&s->body, &inner);
        const bool is_optional =
            s->kind == STEP_GUARD || (s->kind == STEP_IF && only_defines(&s->body));
        s->is_flattened = is_optional && !s->is_rare && !holds_unsafe &&
                          inner.whole + 4 * inner.lane <
                              (s->kind == STEP_IF ? LEAST_SKIPPED_BY_ALL : LEAST_SKIPPED);
        is_unsafe |= s->is_unsafe || s->kind == STEP_LOOP || (holds_unsafe && s->kind == STEP_IF);
        sum->steps += 1 + inner.steps;
        sum->is_wide |= s->is_wide || inner.is_wide;
        sum->has_rare_side |= s->is_rare || inner.has_rare_side;
        if (s->is_rare) continue;

        /* An item takes one side of a branch, where a vector takes both and waits for its slowest
         * lane. A branch that guesses wrong is dear too, so neither side counts for half. */
        const double taken = s->kind == STEP_LOOP ? LOOP_TRIPS : s->kind == STEP_GUARD ? 0.75 : 1;
        const double run = s->kind != STEP_LOOP ? 1
                           : s->is_divergent    ? 1.5 * LOOP_TRIPS
                                                : LOOP_TRIPS;
        sum->scalar += s->cost.whole + taken * inner.scalar;
        sum->whole += s->cost.whole + run * inner.whole;
        /* A guarded block of lane-by-lane work is mostly the rare way to do something. */
        sum->lane += s->cost.lane + (s->kind == STEP_LOOP ? run : 0.5) * inner.lane;
    }
    return is_unsafe;
}

/* The block whose braces a step stands in. */
static step_block *printed(step_block *block)
{
    while (block->owner && block->owner->is_flattened) block = block->owner->block;
    return block;
}

static step_block *common_block(step_block *a, step_block *b)
{
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->owner->block;
        else
            b = b->owner->block;
    }
    return a;
}

/* Later steps come first, so a step's home is settled when its turn comes. */
static void find_homes(vectoriser *v, step_block *block)
{
    for (int k = block->steps.count - 1; k >= 0; k--) {
        step *s = block->steps.items[k];
        if (!s->is_live) continue;
        find_homes(v, &s->body);
        FOR_EACH(use, s->uses) (*use)->home = common_block((*use)->home, block);
        if (printed(s->home) != printed(block)) LIST_PUSH(v->memory, printed(s->home)->hoisted, s);
    }
}

listing_summary vec_finish_listing(vectoriser *v, step_block *body)
{
    listing_summary sum = {0};
    mark_live(v, body);
    weigh(body, &sum);
    find_homes(v, body);
    return sum;
}

const char *vec_in_family(printer *p, const char *text, bool is_wide)
{
    char *spelt = arena_copy(p->unit->memory, text, strlen(text) + 1);
    for (char *c = spelt; (c = strchr(c, FAMILY));) *c = is_wide ? 'w' : 'n';
    return spelt;
}

/* Prints one of a step's lines, and then its twin. */
static void print_twice(printer *p, const step *s, const char *line, bool is_wide, bool is_paired)
{
    line = vec_in_family(p, line, is_wide);
    print_place(p, s->place);
    if (is_paired && s->has_twin)
        print_line(p, "%s; %s;", line, vec_twin_text(p, s, line));
    else
        print_line(p, "%s;", line);
}

static void print_step(printer *p, step *s, bool is_wide, bool is_paired)
{
    const char *text = s->text;
    if (s->kind >= STEP_IF) {
        if (!s->is_flattened) {
            print_place(p, s->place);
            print_begin(p, s->kind == STEP_LOOP ? "for (;;)%s" : "if (%s)",
                        vec_in_family(p, text, is_wide));
        }
        vec_print_listing(p, &s->body, is_wide, is_paired);
        if (!s->is_flattened) print_end(p);
        return;
    }
    const bool is_hoisted = printed(s->home) != printed(s->block);
    if (s->name && is_hoisted && !*text) return;
    if (s->name)
        text = print_format(p, "%s%s%s", is_hoisted ? s->name : s->declarator, *text ? " = " : "",
                            text);
    print_twice(p, s, text, is_wide, is_paired);
}

void vec_print_invariants(printer *p, const step_block *body, bool is_wide)
{
    FOR_EACH(s, body->invariants)
        if ((*s)->is_live) print_step(p, *s, is_wide, false);
}

void vec_print_listing(printer *p, const step_block *body, bool is_wide, bool is_paired)
{
    FOR_EACH(s, body->hoisted)
        print_twice(p, *s, print_format(p, "%s = {0}", (*s)->declarator), is_wide, is_paired);
    FOR_EACH(s, body->steps)
        if ((*s)->is_live) print_step(p, *s, is_wide, is_paired);
}
