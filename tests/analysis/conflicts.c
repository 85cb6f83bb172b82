/* The search behind the proof of independence, against brute force on seeded random accesses. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/conflict.h"

enum { AXES = 5, SYMBOL = AXES - 1, TRIALS = 20000, GUARD_WORDS = AXES + 1 };

struct side {
    weft_abi_access fields;
    struct domain domains[2];
    int64_t slopes[AXES], row_slopes[AXES], guard[GUARD_WORDS];
    struct placed_access placed;
};

static uint64_t seed = 1;

static int64_t between(int64_t low, int64_t high)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (int64_t)(seed >> 33) % (high - low + 1);
}

static int64_t dot(const int64_t *slopes, const int64_t *point)
{
    int64_t sum = 0;
    for (int k = 0; k < AXES; k++) sum += slopes[k] * point[k];
    return sum;
}

/* Its domain is a plan's: the range, three iterations of one loop, and a guard across them. */
static void make_domain(struct side *s, const weft_range *range)
{
    struct {
        weft_abi_plan plan;
        weft_abi_guard guard;
    } table = {{AXES, .guards = {sizeof table.plan / sizeof(int64_t), 1}},
               {.base = AXES, .is_inequality = 1}};
    const bool is_guarded = between(0, 2) == 0;
    for (int k = 0; k < SYMBOL; k++) s->guard[k] = is_guarded && k < 3 ? between(-1, 1) : 0;
    s->guard[AXES] = is_guarded ? between(-2, 4) : 0;
    struct space space;
    domains_find(&space, &table.plan, s->guard, range, 1, s->domains);
    s->domains[1].box.hi[3] = between(0, 2);
}

static void make_side(struct side *s, const struct side *like, const int64_t *strides,
                      const weft_range *range)
{
    *s = (struct side){.fields = {.flags = WEFT_ABI_ACCESS_WRITES}};
    make_domain(s, range);
    for (int k = 0; k < SYMBOL; k++) {
        s->slopes[k] = like && between(0, 5) ? like->slopes[k] : strides[k] * between(-1, 2);
        s->row_slopes[k] = between(0, 1);
    }
    if (between(0, 5) == 0) {
        s->slopes[SYMBOL] = strides[between(0, 3)];
        s->fields.symbol = 1 + s->slopes[SYMBOL];
        s->fields.symbol_axes = like ? like->fields.symbol_axes : 0;
    }
    if (!like) s->fields.symbol_axes = between(0, 7);
    const int64_t start = strides[between(0, 3)] * between(-2, 2) + 4 * between(-1, 1);
    s->placed = (struct placed_access){
        &s->fields, {&s->domains[1], 4 * between(1, 3), .at = {s->slopes, 1, start}}};
}

/* Steps through the points of the range and the loop that pass the guard. */
static bool next_point(const struct side *s, const weft_range *range, int64_t *point, bool is_first)
{
    const int64_t lo[] = {range->lo[0], range->lo[1], range->lo[2], 0};
    const int64_t hi[] = {range->hi[0], range->hi[1], range->hi[2], s->domains[1].box.hi[3] + 1};
    for (int k = 0; is_first && k < AXES; k++) point[k] = k < SYMBOL ? lo[k] - (k == 0) : 0;
    do {
        int k = 0;
        for (; k < SYMBOL && ++point[k] == hi[k]; k++) point[k] = lo[k];
        if (k == SYMBOL) return false;
    } while (dot(s->guard, point) + s->guard[AXES] < 0);
    return true;
}

static bool points_meet(const struct side *a, const int64_t *p, const struct side *b,
                        const int64_t *q, struct question question)
{
    for (int k = 0; k < SYMBOL; k++)
        if (question.same >> k & 1 && p[k] != q[k]) return false;
    if (p[question.axis] == q[question.axis]) return false;
    if (a->placed.touch.row.slopes && dot(a->row_slopes, p) != dot(b->row_slopes, q)) return false;
    const bool cancels =
        a->fields.symbol == b->fields.symbol && !(a->fields.symbol_axes & ~(int64_t)question.same);
    int64_t grain = cancels ? 0 : a->slopes[SYMBOL], other = cancels ? 0 : b->slopes[SYMBOL];
    while (other) {
        const int64_t rest = grain % other;
        grain = other;
        other = rest;
    }
    const int64_t gap = (int64_t)(a->placed.touch.at.start - b->placed.touch.at.start) +
                        dot(a->slopes, p) - dot(b->slopes, q);
    for (int64_t d = 1 - a->placed.touch.bytes; d < b->placed.touch.bytes; d++)
        if (grain ? (gap - d) % grain == 0 : gap == d) return true;
    return false;
}

static bool any_meet(const struct side *a, const struct side *b, const weft_range *range,
                     struct question question)
{
    int64_t p[AXES], q[AXES];
    for (bool first = true; next_point(a, range, p, first); first = false)
        for (bool again = true; next_point(b, range, q, again); again = false)
            if (points_meet(a, p, b, q, question)) return true;
    return false;
}

static void put_in_rows(struct side *s, int64_t symbol)
{
    s->slopes[SYMBOL] = 0;
    s->fields.symbol = symbol;
    s->fields.flags |= WEFT_ABI_ACCESS_IN_ROW;
    s->placed.touch.row = (struct address){s->row_slopes, 1, 0};
}

static void every_answer_is_right_and_nearly_all_are_given(void **state)
{
    (void)state;
    int counts[3] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        weft_range range = {.dimensions = 3};
        int64_t strides[SYMBOL] = {[3] = 4 * between(1, 2)};
        for (int d = 0; d < 3; d++) {
            range.lo[d] = between(-2, 2);
            range.hi[d] = range.lo[d] + between(1, 4);
            strides[d] = strides[d ? d - 1 : 3] * between(2, 5);
        }
        struct side a, b;
        make_side(&a, NULL, strides, &range);
        make_side(&b, &a, strides, &range);
        if (between(0, 7) == 0) put_in_rows(&a, 1), put_in_rows(&b, 2);
        const int axis = (int)between(0, 3);
        const struct question question = {AXES, axis, (unsigned)between(0, 7) & ~(1U << axis),
                                          .rows_are_apart = true};
        int budget = 400;
        const enum finding found = conflict_find(&a.placed, &b.placed, question, &budget);
        counts[found]++;
        if (found != WITNESS_UNDECIDED &&
            (found == WITNESS_FOUND) != any_meet(&a, &b, &range, question))
            fail_msg("trial %d has the wrong answer, %d", trial, found);
    }
    assert_in_range(counts[WITNESS_NONE], TRIALS / 5, TRIALS);
    assert_in_range(counts[WITNESS_FOUND], TRIALS / 5, TRIALS);
    assert_in_range(counts[WITNESS_UNDECIDED], 0, TRIALS / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_answer_is_right_and_nearly_all_are_given)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
