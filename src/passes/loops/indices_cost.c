/* What accesses cost along each axis. Vector lanes and a GPU's threads want the same thing, which
 * is neighbours in memory, so one measure serves both. */
#include <math.h>
#include <stdlib.h>

#include "passes/loops/indices.h"

enum { UNKNOWN_TRIPS = 32, NEAR_BYTES = 64 };

static const double same_place = 0.1, side_by_side = 0.15, own_copy = 0.5, near = 0.8, far = 2,
                    scattered = 2.5, store_weight = 1.5;

static double weight_of(const traced_access *a)
{
    double weight = a->access.is_written ? store_weight : 1;
    for (const traced_loop *loop = a->loop; loop; loop = loop->outer)
        weight *= poly_is_constant(loop->trips)
                      ? fmax(0, fmin((double)poly_constant_term(loop->trips), UNKNOWN_TRIPS))
                      : UNKNOWN_TRIPS;
    return weight;
}

/* A little more for a longer stride. */
static double far_cost(const poly *stride)
{
    const term *leading = &stride->terms[stride->count - 1];
    double bits = log2(fabs((double)leading->coefficient));
    for (int f = 0; f < MAX_FACTORS && leading->factors[f]; f++) bits += log2(UNKNOWN_TRIPS);
    return far + bits / 256;
}

static double cost_along(algebra *m, const traced_access *a, int axis)
{
    if (axis == NO_AXIS) return 1;
    if (!a->array && axis < INDEX_AXES) return own_copy;
    if (!a->offset) return scattered;
    uniform sources = {.axes = 0};
    poly_add_sources(m, poly_symbolic_part(m, a->offset), &sources);
    const poly *stride = poly_as_expected(m, poly_slope(m, a->offset, axis));
    if (!stride || sources.axes >> axis & 1) return scattered;
    if (!poly_is_constant(stride)) return far_cost(stride);
    const int64_t bytes = llabs(poly_constant_term(stride));
    if (!bytes) return same_place;
    return bytes <= a->access.bytes ? side_by_side : bytes <= NEAR_BYTES ? near : far_cost(stride);
}

double access_cost(const chooser *c, const traced_loop *loop, int axis)
{
    double sum = 0;
    FOR_EACH(a, c->trace->accesses)
        if (!loop || lies_in(a, loop))
            sum += weight_of(a) * cost_along(&c->trace->algebra, a, axis);
    return sum;
}

double store_distance(const chooser *c, int axis)
{
    double sum = 0;
    FOR_EACH(a, c->trace->accesses)
        if (a->array && a->access.is_written) sum += cost_along(&c->trace->algebra, a, axis);
    return sum;
}

bool has_contiguous_inner_loops(const chooser *c)
{
    double contiguous = 0;
    FOR_EACH(a, c->trace->accesses) {
        const traced_loop *loop = a->loop;
        while (loop && is_tiny(c, loop)) loop = loop->outer;
        if (loop && cost_along(&c->trace->algebra, a, loop->axis) <= near)
            contiguous += weight_of(a);
    }
    return 2 * contiguous > access_cost(c, NULL, NO_AXIS);
}
