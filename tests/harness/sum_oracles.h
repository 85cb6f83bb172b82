/* What floating sums must give, as docs/kernels.md and docs/groups.md define them. The exact sum
 * shares nothing with Weft's digits: it is Shewchuk's list of partial sums that do not overlap. */
#ifndef WEFT_TESTS_SUM_ORACLES_H
#define WEFT_TESTS_SUM_ORACLES_H

#include <math.h>
#include <stdbool.h>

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

#endif
