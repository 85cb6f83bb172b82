/* Arithmetic on unevaluated sums of two reals, and the test that ends each fast path. u is UNIT,
 * the greatest relative error of one rounding. Every bound holds with or without fused
 * multiply-add, and whether or not a compiler contracts what is written here. */
#define SIGN_BIT ((scalar_word)1 << (WIDTH - 1))
#define INFINITY_BITS ((scalar_word)(2 * BIAS + 1) << (PRECISION - 1))
#define NAN_BITS (INFINITY_BITS | (scalar_word)1 << (PRECISION - 2))
#define INFINITE real_of(bits_of(all(0)) | INFINITY_BITS)
#define INVALID real_of(bits_of(all(0)) | NAN_BITS)
/* Below this, a function that leaves 0 with a slope of 1 rounds to its argument. */
#define TINY (UNIT / 8)
/* The relative error of a dozen operations on pairs. */
#define PAIR_ERROR (64 * UNIT * UNIT)

WEFT_MATH_INLINE pair pair_of(real hi, real lo)
{
    pair made;
    made.hi = hi;
    made.lo = lo;
    return made;
}

#define single(x) pair_of(x, all(0))
#define constant(name) pair_of(all(name##_1), all(name##_2))

#if WEFT_MATH_FUSES
#define mad(a, b, c) hardware_fma(a, b, c)
#define cancel(a, b, c) hardware_fma(a, b, c)

/* Adding zero keeps a compiler from contracting the product into a later sum. */
WEFT_MATH_INLINE pair exact_product(real a, real b)
{
    const real hi = hardware_fma(a, b, all(0));
    return pair_of(hi, hardware_fma(a, b, -hi));
}
#else
#define mad(a, b, c) ((a) * (b) + (c))

WEFT_MATH_INLINE pair halves(real x)
{
    const real spread = x * SPLITTER, hi = spread - (spread - x);
    return pair_of(hi, x - hi);
}

WEFT_MATH_INLINE pair exact_product(real a, real b)
{
    const pair x = halves(a), y = halves(b);
    const real hi = a * b;
    return pair_of(hi, x.hi * y.hi - hi + x.hi * y.lo + x.lo * y.hi + x.lo * y.lo);
}

/* a b + c with one rounding, where c nearly cancels the product. */
WEFT_MATH_INLINE real cancel(real a, real b, real c)
{
    const pair product = exact_product(a, b);
    return product.hi + c + product.lo;
}
#endif

/* Exact, if a is zero or b has no greater an exponent. */
WEFT_MATH_INLINE pair ordered_sum(real a, real b)
{
    const real hi = a + b;
    return pair_of(hi, a - hi + b);
}

WEFT_MATH_INLINE pair exact_sum(real a, real b)
{
    const real hi = a + b, of_b = hi - a;
    return pair_of(hi, (a - (hi - of_b)) + (b - of_b));
}

/* a b + c within 2 u^2, where c is zero or about twice the product or more. */
WEFT_MATH_INLINE pair ordered_mad(real a, real b, real c)
{
    const real hi = mad(a, b, c);
    return pair_of(hi, cancel(a, b, c - hi));
}

WEFT_MATH_INLINE pair tidy(pair a)
{
    return ordered_sum(a.hi, a.lo);
}

/* The factor is a power of two, of either sign. */
WEFT_MATH_INLINE pair scaled(pair a, real factor)
{
    return pair_of(a.hi * factor, a.lo * factor);
}

WEFT_MATH_INLINE pair pick_pair(mask condition, pair yes, pair no)
{
    return pair_of(pick(condition, yes.hi, no.hi), pick(condition, yes.lo, no.lo));
}

/* Its error is 3 u^2 of the greater operand. */
WEFT_MATH_INLINE pair plus(pair a, pair b)
{
    const pair sum = exact_sum(a.hi, b.hi);
    return ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

WEFT_MATH_INLINE pair minus(pair a, pair b)
{
    return plus(a, pair_of(-b.hi, -b.lo));
}

WEFT_MATH_INLINE pair times(pair a, pair b)
{
    const pair product = exact_product(a.hi, b.hi);
    return ordered_sum(product.hi, mad(a.hi, b.lo, mad(a.lo, b.hi, product.lo)));
}

/* These two correct their first guess, so a device's division and root need not round well. */
WEFT_MATH_INLINE pair over(pair a, pair b)
{
    const real inverse = 1 / b.hi, guess = a.hi * inverse;
    return ordered_sum(guess, mad(-guess, b.lo, cancel(-guess, b.hi, a.hi) + a.lo) * inverse);
}

WEFT_MATH_INLINE pair square_root(pair a)
{
    const real guess = root(a.hi);
    return ordered_sum(guess, (cancel(-guess, guess, a.hi) + a.lo) / (guess + guess));
}

WEFT_MATH_INLINE mask either_is_nan(real x, real y)
{
    return (x != x) | (y != y); /* NOLINT(misc-redundant-expression) */
}

/* 1 or -1. */
WEFT_MATH_INLINE real sign_of(real x)
{
    return real_of((bits_of(x) & SIGN_BIT) | bits_of(all(1)));
}

/* What a fast path gives. Where it `applies`, the result is `scale`, a power of two of either sign,
 * times a number within `error` of `value`, and is normal. The error allows for rounding value.lo
 * once more. Where it `is_known`, the result is `known`. Callers ask that only of what is not
 * certain, so it costs usual arguments nothing. Where a fast path does not apply, it works on a
 * harmless argument, so that it raises no exception and reads within its tables.
 *
 * Each fast path takes a constant, `careful`, which only a lone double sets, on its second try.
 * More terms of each series are then summed in pairs. */
typedef struct {
    pair value;
    real error, scale, known;
    mask applies, is_known;
} estimate;

WEFT_MATH_INLINE estimate estimate_of(pair value, real error, mask applies)
{
    estimate made;
    made.value = value;
    made.error = error;
    made.scale = made.known = all(1);
    made.applies = applies;
    made.is_known = all(0) > 0;
    return made;
}

WEFT_MATH_INLINE estimate relative(pair value, scalar error, mask applies)
{
    return estimate_of(value, magnitude(value.hi) * error, applies);
}

WEFT_MATH_INLINE estimate unless(estimate e, mask is_known, real known)
{
    e.known = pick(e.is_known & fails(is_known), e.known, known);
    e.is_known |= is_known;
    return e;
}

/* Of a function that is infinite at the ends of its domain. */
WEFT_MATH_INLINE estimate with_poles(estimate e, mask is_outside, mask is_pole, real sign)
{
    return unless(e, is_outside | is_pole, pick(is_pole, sign * INFINITE, INVALID));
}

/* From the estimate for |x|, of an odd function that leaves 0 with a slope of 1. */
WEFT_MATH_INLINE estimate odd(estimate e, real x)
{
    e.scale *= sign_of(x);
    return unless(e, magnitude(x) < TINY, x);
}

WEFT_MATH_INLINE mask is_within(real x, scalar least, scalar bound)
{
    return (x >= least) & (x < bound);
}

WEFT_MATH_INLINE real lower_end(estimate e)
{
    return e.value.hi + (e.value.lo - e.error);
}

/* Whether both ends of the interval round alike. */
WEFT_MATH_INLINE mask is_certain(estimate e)
{
    return both(e.applies, lower_end(e) == e.value.hi + (e.value.lo + e.error));
}

/* The result, or NaN if the fast path cannot tell. */
WEFT_MATH_INLINE real settle(estimate e)
{
    return pick(e.is_known, e.known, pick(is_certain(e), lower_end(e) * e.scale, INVALID));
}
