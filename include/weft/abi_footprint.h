/* What a kernel's descriptor says of the bytes that its items touch. See <weft/abi.h> first.
 *
 * A point is an item, with the iteration counts of the loops that it is in: three indices, and then
 * an axis for each depth of loop. Offsets, subscripts and conditions are linear in a point, with
 * coefficients that the arguments decide. A kernel's footprint function works those out into
 * `values`, and returns a constant plan that says what they mean. libweft does the rest.
 *
 * With `values` NULL, the function only returns the plan. Unless `wants_all`, it leaves out what
 * only the sites and accesses need. With an `item`, it gives a second plan, for that item alone, in
 * which any arithmetic on the indices is part of the coefficients.
 *
 * A loop's kernel may have a second such function, its `proof`. That plan lists the accesses that
 * may be made, and the launch goes ahead only if none of them makes one item depend on another.
 *
 * A plan is an array of int64_t. Members called `base` are positions in `values`, and so are those
 * called `slopes`, of one value for each axis. */
#ifndef WEFT_ABI_FOOTPRINT_H
#define WEFT_ABI_FOOTPRINT_H

#include <stdint.h>

enum { WEFT_ABI_INDEX_AXES = 3, WEFT_ABI_MAX_AXES = 10 };

/* The first values. Each is not 0 if something overflowed: in what is certain, or in anything. */
enum { WEFT_ABI_LOST_CERTAIN, WEFT_ABI_LOST_ANY, WEFT_ABI_FIRST_VALUE };

typedef struct weft_abi_rows {
    int64_t start; /* in words, from the start of the plan */
    int64_t count;
} weft_abi_rows;

/* weft_abi_plan.flags */
enum {
    WEFT_ABI_ITEM_PLAN = 1,    /* there is a plan for one item */
    WEFT_ABI_NEST_SITES = 2,   /* the items of an item loop store something */
    WEFT_ABI_NUMBERS_ITEMS = 4 /* of a proof: there must be fewer than 2^32 - 1 items */
};

typedef struct weft_abi_plan {
    int64_t axes, value_count, flags;
    int64_t bound_values, bound_guards; /* how many of each, from the first, the bounds need */
    weft_abi_rows arrays, guards, spans, bounds, sites;
    weft_abi_rows accesses, assumptions; /* outside a proof, all of an array's or none */
    /* Of a proof: */
    int64_t outer[WEFT_ABI_INDEX_AXES]; /* a bit for each index whose loop was around this one's */
    int64_t steady;                     /* the weft_abi_array_bit of each that nothing may write */
} weft_abi_plan;

/* One for each of the kernel's arrays; none in the plan for one item. */
typedef struct weft_abi_plan_array {
    int64_t flags;   /* what its footprint's start as */
    int64_t extents; /* the position of the first */
    int64_t stride;  /* likewise, of three */
} weft_abi_plan_array;

/* Domain 0 has every point of the launch. Guard k makes domain k + 1: the points of an earlier one
 * at which base + constant + slopes . point is at least 0, or else is not 0. */
typedef struct weft_abi_guard {
    int64_t domain, slopes, base, constant, is_inequality;
} weft_abi_guard;

/* The least and greatest of slopes . point on a domain. Its bounds follow those of the last. */
typedef struct weft_abi_span {
    int64_t domain;
    int64_t slopes;     /* 0 if all are 0 */
    int64_t is_certain; /* both ends are taken at some point; otherwise they need only enclose */
    int64_t bound_count;
} weft_abi_span;

/* weft_abi_bound.kind */
enum {
    WEFT_ABI_CERTAIN_BYTES,
    WEFT_ABI_CERTAIN_SUBSCRIPT, /* of `dimension` */
    WEFT_ABI_CERTAIN_SOMEWHERE, /* an access at an offset that is not known */
    WEFT_ABI_POSSIBLE_BYTES,    /* less the array's stride . item */
    WEFT_ABI_ASSUMPTION,        /* the array is affine only within the two `allowed` */
    WEFT_ABI_REACHED            /* an access may be made */
};

/* scale * (base + the span) + [least, greatest] */
typedef struct weft_abi_bound {
    int64_t kind, array, scale, base, least, greatest;
    int64_t dimension, least_allowed, greatest_allowed;
} weft_abi_bound;

/* weft_abi_site.flags */
enum {
    WEFT_ABI_SITE_STORES = 1, /* without an atomic */
    WEFT_ABI_SITE_ATOMIC = 2,
    WEFT_ABI_SITE_RECORD = 4,   /* it moves more than one member of a struct */
    WEFT_ABI_SITE_CONSTANT = 8, /* it stores the bits `stored` */
    WEFT_ABI_SITE_COPIES = 16 /* what it stores, or part of that, may come straight from `source` */
};

/* The byte scale * (base + slopes . point) + constant of an array. */
typedef struct weft_abi_address {
    int64_t array; /* negative for one of a group's own */
    int64_t scale, slopes, base, constant;
} weft_abi_address;

/* A load or store that each point of a domain is certain to make. */
typedef struct weft_abi_site {
    weft_abi_address at, source;
    int64_t domain, bytes;
    int64_t flags, line;
    int64_t varies; /* a bit for each axis along which the stored value may change */
    int64_t stored;
    int64_t nest, nest_axes; /* which item loops it lies in, from 1, and a bit for each; or 0 */
} weft_abi_site;

/* weft_abi_access.flags */
enum {
    WEFT_ABI_ACCESS_WRITES = 1,
    WEFT_ABI_ACCESS_ADDS = 2,     /* atomically, and drops the old value, so any order will do */
    WEFT_ABI_ACCESS_ANYWHERE = 4, /* nothing is known of `at` but its array */
    WEFT_ABI_ACCESS_IN_ROW = 8,   /* `at` counts from the stored pointer that `row` numbers */
    WEFT_ABI_ACCESS_UPDATES = 16  /* it writes, and may read too */
};

/* A load or store that some points of a domain may make. Part of its offset may be a symbol: a
 * value that only the item knows. The plan's last axis then runs through all that it could add. */
typedef struct weft_abi_access {
    weft_abi_address at, row;
    int64_t domain, bytes;
    int64_t flags, line;
    int64_t nest, nest_axes; /* as a site's */
    /* The axes along which the program promises that it does not race: in any launch; if a thread's
     * own pointers lead to shared memory; if its array overlaps no other. */
    int64_t promised, promised_if_shared, promised_if_alone;
    /* Its symbol's number or 0, the axes along which that may change, and the weft_abi_array_bit of
     * each array that it was loaded from. */
    int64_t symbol, symbol_axes, symbol_arrays;
} weft_abi_access;

/* The accesses to an array are as the plan says only if an address stays within these. */
typedef struct weft_abi_assumption {
    weft_abi_address value;
    int64_t domain, least, greatest;
} weft_abi_assumption;

/* Later arrays share the last. */
static inline int64_t weft_abi_array_bit(int64_t array)
{
    return INT64_C(1) << (array < 62 ? array : 62);
}

/* ---- What footprint functions call ---- */

#define WEFT_FOOTPRINT __attribute__((visibility("hidden")))

/* a * b + c */
static inline int64_t weft_footprint_step(int64_t a, int64_t b, int64_t c, int64_t *lost)
{
    if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a)) *lost = 1;
    return a;
}

/* The host also works out quotients that the kernel would have skipped, so none may trap. */
static inline int64_t weft_footprint_divide_i64(int64_t a, int64_t b, int wants_remainder)
{
    if (b == -1) return wants_remainder ? 0 : (int64_t)(0 - (uint64_t)a);
    return !b ? -1 : wants_remainder ? a % b : a / b;
}

static inline uint64_t weft_footprint_divide_u64(uint64_t a, uint64_t b, int wants_remainder)
{
    return !b ? UINT64_MAX : wants_remainder ? a % b : a / b;
}

#endif
