/* The times of items, and the way back from a time to the item that had it.
 *
 * Each item takes one tick. So does each stretch of a group's own code, which counts as an item
 * loop of one item. When a cell can hold no later time, all cells are cleared and the clock is
 * wound back; that is done between launches unless one alone takes half a billion ticks. */
#include <inttypes.h>

#include "backends/check/check.h"
#include "support/range.h"

enum { TICK = WEFT_CHECK_TICK };
#define LATEST (UINT32_MAX - 2 * TICK)

static void wind_back(struct check_run *run)
{
    const uint32_t born = TICK, now = 2 * TICK;
    for (size_t s = 0; s < run->queue->shadow_count; s++) {
        const struct shadow *shadow = run->queue->shadows[s];
        struct object *owner = run->variables;
        while (owner && owner->shadow != shadow) owner = owner->next;
        for (uint32_t *cell = shadow->cells; cell < shadow->cells + shadow->capacity; cell++)
            if (*cell) *cell = owner && *cell >= owner->birth ? born : 0;
    }
    for (struct object *variable = run->variables; variable; variable = variable->next)
        variable->birth = born;
    for (size_t a = 0; run->arrays && a < run->array_count; a++) run->arrays[a].birth = born;
    run->wound_back += ((int64_t)run->check.now - now) / TICK;
    run->group_start = born;
    run->loop_start = run->check.now = now;
    if (run->logged) run->group_starts[0] = born;
    if (run->logged) run->logged = 1;
}

static int64_t tick_of(const struct check_run *run, uint32_t time)
{
    return run->wound_back + time / TICK;
}

void clock_start(struct check_run *run)
{
    run->check.now = run->queue->clock;
    if (run->check.now > LATEST / 2) wind_back(run);
    run->group_start = run->loop_start = run->check.now + TICK;
    run->launch_tick = tick_of(run, run->group_start);
    run->check.alarm = run->watches_nans ? 0 : LATEST;
}

/* The last store belongs to the time before. */
void clock_ring(weft_check *check)
{
    check->now -= TICK;
    access_review_store(run_of(check));
    check->now += TICK;
    if (check->now >= LATEST) wind_back(run_of(check));
}

void clock_advance(struct check_run *run)
{
    weft_check_next_item(&run->check);
}

void clock_begin_group(weft_check *check)
{
    struct check_run *run = run_of(check);
    clock_advance(run);
    run->group_start = run->loop_start = check->now;
    if (run->logged == run->log_capacity) {
        const size_t capacity = 2 * run->log_capacity + 64;
        uint32_t *grown = realloc(run->group_starts, capacity * sizeof *grown);
        if (!grown) run_abandon(run, fail_out_of_memory());
        run->group_starts = grown;
        run->log_capacity = capacity;
    }
    run->group_starts[run->logged++] = check->now;
    run->groups++;
}

void clock_begin_items(weft_check *check, uint32_t site, uint32_t depth, int64_t lo, int64_t hi)
{
    struct check_run *run = run_of(check);
    access_review_store(run);
    if (depth == 0) {
        clock_advance(run);
        run->loop_start = check->now;
        run->loop_tick = tick_of(run, check->now) + 1;
    }
    if (depth >= DEEPEST_NEST) return;
    run->levels[depth] = (struct level){&run->table.sites[site], lo, hi > lo ? hi - lo : 1};
    run->depth = depth + 1;
}

void clock_end_items(weft_check *check)
{
    struct check_run *run = run_of(check);
    clock_advance(run);
    run->loop_start = check->now;
    run->depth = 0;
}

/* ---- Names ---- */

static void add_indices(const struct check_run *run, int64_t ordinal, struct text *text)
{
    const weft_range *range = &run->launch->range;
    int64_t point[3];
    for (int d = 0; d < 3; d++) {
        point[d] = range->lo[d] + ordinal % range_length(range, d);
        ordinal /= range_length(range, d);
    }
    range_name_item(run->launch->kernel, range, point, text);
}

static void add_loop_item(const struct check_run *run, int64_t ordinal, struct text *text)
{
    int64_t values[DEEPEST_NEST];
    for (uint32_t d = run->depth; d-- > 0; ordinal /= run->levels[d].count)
        values[d] = run->levels[d].lo + ordinal % run->levels[d].count;
    for (uint32_t d = 0; d < run->depth; d++)
        text_add(text, "%s%s = %" PRId64, d ? ", " : "item (",
                 site_text(run, run->levels[d].site->name), values[d]);
    text_add(text, ") of ");
}

void clock_name(const struct check_run *run, uint32_t time, struct text *text)
{
    if (!run->groups) {
        text_add(text, is_programs_loop(run->launch) ? "iteration " : "item ");
        add_indices(run, tick_of(run, time) - run->launch_tick, text);
        return;
    }
    if (run->depth && time >= run->loop_start && !is_programs_loop(run->launch)) {
        const int64_t ordinal = tick_of(run, time) - run->loop_tick;
        add_loop_item(run, ordinal > 0 ? ordinal : 0, text);
    }
    size_t later = 0;
    while (later + 1 < run->logged && run->group_starts[run->logged - 1 - later] > time) later++;
    text_add(text, is_programs_loop(run->launch) ? "iteration " : "group ");
    add_indices(run, run->groups - 1 - (int64_t)later, text);
}
