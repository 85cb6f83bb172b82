/* What floating reductions must give, as docs/kernels.md and docs/groups.md define them. The exact
 * sum shares nothing with Weft's digits: it is Shewchuk's list of partial sums that do not overlap.
 */
#ifndef WEFT_TESTS_SUM_ORACLES_H
#define WEFT_TESTS_SUM_ORACLES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double parts[2100]; /* in rising magnitude; each holds at least one bit */
    int count;
} expansion;

static inline void grow(expansion *e, double x)
{
    int kept = 0;
    for (int k = 0; k < e->count; k++) {
        const double sum = x + e->parts[k], taken = sum - x;
        const double error = (x - (sum - taken)) + (e->parts[k] - taken);
        if (error != 0) e->parts[kept++] = error;
        x = sum;
    }
    e->parts[kept] = x;
    e->count = kept + 1;
}

static inline double round_expansion(const expansion *e)
{
    double sum = 0, error = 0;
    int k = e->count;
    while (k > 0 && error == 0) {
        const double before = sum, part = e->parts[--k];
        sum += part;
        error = part - (sum - before);
    }
    /* What looked like a tie is not one if more of the same sign lies below. */
    const bool is_past_tie =
        k > 0 && (error < 0) == (e->parts[k - 1] < 0) && (sum + 2 * error) - sum == 2 * error;
    return is_past_tie ? sum + 2 * error : sum;
}

/* Rounding the double again is wrong only if it lies half way between two floats. */
static inline float round_expansion_to_float(const expansion *e)
{
    const double nearest = round_expansion(e);
    const float below = (float)nextafter(nearest, -INFINITY);
    const float above = (float)nextafter(nearest, INFINITY);
    expansion rest = *e;
    grow(&rest, -nearest);
    const double error = round_expansion(&rest);
    if (nearest != ((double)below + above) / 2 || error == 0) return (float)nearest;
    return error > 0 ? above : below;
}

/* Sets `result` to a group's reduction by `op` of so many items. For item k, `update` accumulates
 * into `lane`. */
#define IN_GROUP_ORDER(T, op, identity, items, update, result)                     \
    do {                                                                           \
        T lanes[256];                                                              \
        for (int k = 0; k < 256; k++) lanes[k] = (identity);                       \
        for (int k = 0; k < (items); k++) {                                        \
            T lane = lanes[k % 256];                                               \
            update;                                                                \
            lanes[k % 256] = lane;                                                 \
        }                                                                          \
        for (int half = 128; half > 0; half /= 2)                                  \
            for (int k = 0; k < half; k++) lanes[k] = lanes[k] op lanes[k + half]; \
        (result) = (result)op lanes[0];                                            \
    } while (0)

/* ---- A kernel's floating product, or a user's reducer ---- */

enum { ORDER_LANES = 256, ORDER_SLOTS = 2048 };

typedef struct ordered_reduction {
    size_t bytes;
    const void *identity;
    void (*combine)(void *into, const void *other);
    /* Accumulates an item's terms into its lane, or a group's into all the lanes. `at` counts from
     * the range's lower corner. */
    void (*run)(const int64_t at[3], void *lanes, const void *context);
    const void *context;
    bool has_groups;
} ordered_reduction;

static inline void halve_in_order(const ordered_reduction *r, char *values, int64_t count)
{
    for (int64_t half = ORDER_SLOTS / 2; half > 0; half /= 2)
        for (int64_t k = 0; k < half && k + half < count; k++)
            r->combine(values + k * r->bytes, values + (k + half) * r->bytes);
}

/* Leaves the piece's value in the first lane. */
static inline void reduce_piece(const ordered_reduction *r, const int64_t first[3],
                                const int64_t side[3], const int64_t n[3], char *lanes)
{
    int64_t at[3], item = 0;
    for (int k = 0; k < ORDER_LANES; k++) memcpy(lanes + k * r->bytes, r->identity, r->bytes);
    for (at[2] = first[2]; at[2] < first[2] + side[2] && at[2] < n[2]; at[2]++)
        for (at[1] = first[1]; at[1] < first[1] + side[1] && at[1] < n[1]; at[1]++)
            for (at[0] = first[0]; at[0] < first[0] + side[0] && at[0] < n[0]; at[0]++)
                r->run(at, lanes + item++ % ORDER_LANES * r->bytes, r->context);
    halve_in_order(r, lanes, ORDER_LANES);
}

/* Over a range with the lengths `n`. */
static inline void reduce_in_order(const ordered_reduction *r, const int64_t n[3], void *result)
{
    int64_t room = 1, side[3], at[3], pieces = 0;
    while (!r->has_groups && room < 65536 && room * room < 4 * n[0] * n[1] * n[2]) room *= 2;
    for (int d = 0; d < 3; room /= side[d++]) side[d] = n[d] < room ? n[d] : room;
    char *lanes = calloc(ORDER_LANES + ORDER_SLOTS, r->bytes);
    if (!lanes) abort();
    char *slots = lanes + ORDER_LANES * r->bytes;
    for (int k = 0; k < ORDER_SLOTS; k++) memcpy(slots + k * r->bytes, r->identity, r->bytes);
    for (at[2] = 0; at[2] < n[2]; at[2] += side[2])
        for (at[1] = 0; at[1] < n[1]; at[1] += side[1])
            for (at[0] = 0; at[0] < n[0]; at[0] += side[0]) {
                reduce_piece(r, at, side, n, lanes);
                r->combine(slots + pieces++ % ORDER_SLOTS * r->bytes, lanes);
            }
    halve_in_order(r, slots, pieces < ORDER_SLOTS ? pieces : ORDER_SLOTS);
    memcpy(result, slots, r->bytes);
    free(lanes);
}

#endif
