/* A small integer program. Its unknowns are the first point and the distance to the second, since
 * where two accesses have the same strides only the distance matters. Each row narrows the bounds
 * of its unknowns, and the search then fixes the one with the longest stride. It tries a few values
 * near zero for each, and more in later rounds, so that no one unknown uses up the budget. */
#include "support/witness.h"

#include <stdlib.h>

enum { UNKNOWNS = 2 * WEFT_ABI_MAX_AXES, MOST_ROWS = 48, MOST_ROUNDS = 8, MOST_TRIES = 400 };

/* No row's sum may pass the first, which leaves room to add a few. A box is cut to the second. */
#define LARGEST (INT64_C(1) << 60)
#define LONGEST (INT64_C(1) << 40)
#define MEMORY_BYTES (INT64_C(1) << 50)

/* Unknown 2k is axis k of the first point, less its least value. 2k + 1 is the distance, or on an
 * axis that is `unrelated`, the second point itself. */
struct bounds {
    int64_t lo[UNKNOWNS], hi[UNKNOWNS];
};

/* A sum lies in [least, greatest], or else is not `least`. */
struct row {
    int count;
    bool is_exclusion;
    int64_t least, greatest;
    uint8_t unknowns[UNKNOWNS];
    int64_t factors[UNKNOWNS];
};

struct program {
    struct witness *witness;
    struct space space;
    const int64_t *origin;
    unsigned unrelated; /* the accesses have different strides, so a distance would only blur */
    struct bounds start;
    int row_count;
    struct row rows[MOST_ROWS]; /* the first says that the bytes meet */
    int width, tries;
    bool is_cut; /* the width left some value out */
};

/* ---- Rows ---- */

static int64_t clamp(wide x)
{
    return x < -2 * LARGEST ? -2 * LARGEST : x > 2 * LARGEST ? 2 * LARGEST : (int64_t)x;
}

static wide magnitude(wide x)
{
    return x < 0 ? -x : x;
}

/* Adds the row for least <= first . p + second . q <= greatest, where p and q are the points. */
static void add_row(struct program *p, const wide *first, const wide *second, wide least,
                    wide greatest, bool is_exclusion)
{
    p->space.lost |= p->row_count == MOST_ROWS;
    if (p->space.lost) return;
    struct row *row = &p->rows[p->row_count++];
    wide constant = 0, size = 0;
    row->count = 0;
    for (int u = 0; u < 2 * p->space.axes; u++) {
        const int k = u / 2;
        const wide factor = u % 2 ? second[k] : first[k] + (p->unrelated >> k & 1 ? 0 : second[k]);
        const int64_t lo = p->start.lo[u], hi = p->start.hi[u];
        if (!factor) continue;
        p->space.lost |= magnitude(factor) > LARGEST;
        if (u % 2 == 0) constant += space_product(&p->space, (int64_t)factor, p->origin[k]);
        if (!lo && !hi) continue;
        size += magnitude(space_product(&p->space, (int64_t)factor, -lo > hi ? -lo : hi));
        row->unknowns[row->count] = (uint8_t)u;
        row->factors[row->count++] = (int64_t)factor;
    }
    p->space.lost |= size > LARGEST;
    row->least = clamp(least - constant);
    row->greatest = clamp(greatest - constant);
    row->is_exclusion = is_exclusion;
}

static wide slope_of(const struct address *address, int k)
{
    return (wide)address->scale * address->slopes[k];
}

static void add_guards(struct program *p, int side)
{
    const struct touch *t = &p->witness->touches[side];
    wide slopes[2][WEFT_ABI_MAX_AXES] = {{0}};
    for (const struct linear_guard *g = t->domain->guards; g; g = g->next) {
        for (int k = 0; k < p->space.axes; k++) slopes[side][k] = g->slopes[k];
        add_row(p, slopes[0], slopes[1], -g->base, (wide)1 << 120, !g->is_inequality);
    }
    if (!t->source.slopes) return;
    for (int k = 0; k < p->space.axes; k++)
        slopes[side][k] = slope_of(&t->at, k) - slope_of(&t->source, k);
    add_row(p, slopes[0], slopes[1], t->source.start - t->at.start, 0, true);
}

/* The last point of an axis that is worth trying. One point will do for a loop that an access does
 * not depend on, or does not lie in. */
static int64_t last_point(const struct witness *w, int side, int k)
{
    const struct touch *t = &w->touches[side];
    const int64_t lo = t->domain->box.lo[k], hi = t->domain->box.hi[k];
    const unsigned named = t->domain->guarded | w->same | w->apart[0] | w->apart[1];
    if (!t->at.slopes[k] && !(t->row.slopes && t->row.slopes[k]) && !(named >> k & 1)) return lo;
    const wide slope = magnitude(slope_of(&t->at, k));
    const int64_t most = slope > MEMORY_BYTES / LONGEST ? MEMORY_BYTES / slope + 1 : LONGEST;
    return (wide)hi - lo > most ? lo + most : hi;
}

static void bound_axis(struct program *p, int k)
{
    const struct witness *w = p->witness;
    const struct touch *a = &w->touches[0], *b = &w->touches[1];
    const int64_t last = last_point(w, 0, k);
    wide least = b->domain->box.lo[k], greatest = last_point(w, 1, k);
    if (!((w->same | w->apart[0] | w->apart[1]) >> k & 1) &&
        slope_of(&a->at, k) != slope_of(&b->at, k))
        p->unrelated |= 1U << k;
    else
        least -= last, greatest -= p->origin[k];
    p->space.lost |= least < -LARGEST || greatest > LARGEST;
    p->start.lo[2 * k] = 0;
    p->start.hi[2 * k] = last - p->origin[k];
    p->start.lo[2 * k + 1] = w->same >> k & 1 ? 0 : clamp(least);
    p->start.hi[2 * k + 1] = w->same >> k & 1 ? 0 : clamp(greatest);
}

/* Adds the row for least <= a - b <= greatest, with a at the first point and b at the second. */
static void add_difference(struct program *p, const struct address *a, const struct address *b,
                           wide least, wide greatest, bool is_exclusion)
{
    wide first[WEFT_ABI_MAX_AXES] = {0}, second[WEFT_ABI_MAX_AXES] = {0};
    for (int k = 0; k < p->space.axes; k++) {
        first[k] = slope_of(a, k);
        second[k] = -slope_of(b, k);
    }
    const wide gap = b->start - a->start;
    add_row(p, first, second, gap + least, gap + greatest, is_exclusion);
}

static void set_up(struct program *p)
{
    const struct witness *w = p->witness;
    const struct touch *a = &w->touches[0], *b = &w->touches[1];
    wide first[WEFT_ABI_MAX_AXES] = {0}, second[WEFT_ABI_MAX_AXES] = {0};
    for (int k = 0; k < w->axes; k++) bound_axis(p, k);
    add_difference(p, &a->at, &b->at, 1 - a->bytes, b->bytes - 1, false);
    for (int k = 0; k < w->axes; k++) {
        second[k] = 1;
        add_row(p, first, second, b->domain->box.lo[k], last_point(w, 1, k), false);
        second[k] = 0;
    }
    add_guards(p, 0);
    add_guards(p, 1);
    if (a->source.slopes && b->source.slopes) add_difference(p, &a->source, &b->source, 0, 0, true);
    if (a->row.slopes && b->row.slopes) add_difference(p, &a->row, &b->row, 0, 0, false);
}

/* ---- Narrowing ---- */

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Returns whether the row can still hold. */
static bool narrow_by(const struct row *row, struct bounds *b, bool *changed)
{
    int64_t low = 0, high = 0, step = 0;
    for (int n = 0; n < row->count; n++) {
        const int64_t f = row->factors[n], lo = b->lo[row->unknowns[n]],
                      hi = b->hi[row->unknowns[n]];
        low += f * (f < 0 ? hi : lo);
        high += f * (f < 0 ? lo : hi);
        if (lo < hi && step != 1) step = common_divisor(llabs(f), step);
    }
    if (row->is_exclusion) return low < high || low != row->least;
    int64_t room_up = row->greatest - low, room_down = high - row->least;
    if (room_up < 0 || room_down < 0) return false;
    /* The sum moves in whole steps, which may pass over all that is allowed. */
    if (step > 1) room_up -= room_up % step, room_down -= room_down % step;
    if (low + room_up < high - room_down) return false;
    for (int n = 0; n < row->count; n++) {
        const int64_t f = row->factors[n], size = llabs(f);
        int64_t *lo = &b->lo[row->unknowns[n]], *hi = &b->hi[row->unknowns[n]];
        const int64_t from_lo = f < 0 ? room_down : room_up, from_hi = f < 0 ? room_up : room_down;
        const int64_t first = *lo, last = *hi;
        if (size * (last - first) > from_lo) *hi = first + from_lo / size;
        if (size * (last - first) > from_hi) *lo = last - from_hi / size;
        if (*lo > *hi) return false;
        *changed |= *lo != first || *hi != last;
    }
    return true;
}

static bool can_differ(const struct program *p, const struct bounds *b, unsigned axes)
{
    for (int k = 0; k < p->space.axes; k++)
        if (axes >> k & 1 && (b->lo[2 * k + 1] || b->hi[2 * k + 1])) return true;
    return !axes;
}

static bool narrow(const struct program *p, struct bounds *b, bool *changed)
{
    *changed = true;
    for (int round = 0; *changed && round < MOST_ROUNDS; round++) {
        *changed = false;
        for (int r = 0; r < p->row_count; r++)
            if (!narrow_by(&p->rows[r], b, changed)) return false;
        if (!can_differ(p, b, p->witness->apart[0]) || !can_differ(p, b, p->witness->apart[1]))
            return false;
    }
    return true;
}

/* ---- The search ---- */

/* The unknown to fix next, or -1. A distance goes before a point. */
static int choose(const struct program *p, const struct bounds *b)
{
    const struct row *meeting = &p->rows[0];
    int best = -1;
    int64_t longest = 0;
    for (int n = 0; n < meeting->count; n++) {
        const int u = meeting->unknowns[n];
        if (b->lo[u] < b->hi[u] && llabs(meeting->factors[n]) >= longest)
            best = u, longest = llabs(meeting->factors[n]);
    }
    for (int is_distance = 1; is_distance >= 0; is_distance--)
        for (int u = is_distance; best < 0 && u < 2 * p->space.axes; u += 2)
            if (b->lo[u] < b->hi[u]) best = u;
    return best;
}

static bool search(struct program *p, struct bounds b)
{
    bool changed;
    if (p->tries-- <= 0 || !narrow(p, &b, &changed)) return false;
    const int u = choose(p, &b);
    if (u < 0 && changed) return search(p, b);
    for (int k = 0; u < 0 && k < p->space.axes; k++) {
        p->witness->points[0][k] = p->origin[k] + b.lo[2 * k];
        p->witness->points[1][k] =
            (p->unrelated >> k & 1 ? 0 : p->witness->points[0][k]) + b.lo[2 * k + 1];
    }
    if (u < 0) return true;
    const int64_t lo = b.lo[u], hi = b.hi[u], middle = lo > 0 ? lo : hi < 0 ? hi : 0;
    int64_t above = middle, below = middle - 1;
    for (int tried = 0; above <= hi || below >= lo; tried++) {
        if (tried == p->width || p->tries <= 0) return p->is_cut = true, false;
        const bool goes_up = below < lo || (above <= hi && above - middle <= middle - below);
        b.lo[u] = b.hi[u] = goes_up ? above++ : below--;
        if (search(p, b)) return true;
    }
    return false;
}

enum finding witness_find(struct witness *witness, int *budget)
{
    struct program p; /* too large to clear */
    p.witness = witness;
    p.space = (struct space){witness->axes, false};
    p.origin = witness->touches[0].domain->box.lo;
    p.row_count = 0;
    p.unrelated = 0;
    set_up(&p);
    const int allowed = *budget < MOST_TRIES ? *budget : MOST_TRIES;
    bool is_found = false;
    p.tries = allowed;
    p.is_cut = !p.space.lost;
    for (p.width = 3; !is_found && p.is_cut && p.tries > 0; p.width *= 4) {
        p.is_cut = false;
        is_found = search(&p, p.start);
    }
    *budget -= allowed - p.tries;
    if (is_found) return WITNESS_FOUND;
    return p.space.lost || p.is_cut || p.tries <= 0 ? WITNESS_UNDECIDED : WITNESS_NONE;
}
