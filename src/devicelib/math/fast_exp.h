/* The fast paths of the exponentials and hyperbolic functions. With x = k ln(2)/256 + r, exp(x) is
 * a power of two, times an entry of the table, times a short series in r. */
typedef struct {
    pair r, entry; /* |r| < 2^-9.5. Its first part is exact, and the second may be the greater */
    real scale;
} exp_parts;

WEFT_MATH_INLINE exp_parts reduce_exp(pair x)
{
    const real shifted = mad(x.hi, all(256 * LOG2_E_1), all(ROUNDER)), k = shifted - ROUNDER;
    const word bits = bits_of(shifted);
    exp_parts parts;
    parts.r = pair_of(cancel(k, all(-LN2_1 / 256), x.hi), mad(k, all(-LN2_2 / 256), x.lo));
    parts.entry = look_up(exp_table, place_of((bits & 255) * 2));
    parts.scale = real_of(((bits >> 8) + BIAS) << (PRECISION - 1));
    return parts;
}

/* exp(r) - 1, with r^2/2 in a pair, and with care r^3/6 too. */
WEFT_MATH_INLINE pair small_expm1(pair parts, int careful)
{
    const pair r = exact_sum(parts.hi, parts.lo);
    if (careful) {
        pair sum = constant(SIXTH);
        sum.lo = mad(r.hi, exp_from_4(r.hi), sum.lo);
        sum = plus(single(all(0.5F)), times(tidy(sum), r));
        return plus(r, times(sum, times(r, r)));
    }
    pair series = ordered_mad(r.hi / 2, r.hi, r.hi);
    series.lo += mad(r.hi, mad(r.hi * r.hi, exp_from_3(r.hi), r.lo), r.lo);
    return tidy(series);
}

/* Of an argument that is within `error` of x. The series' tail is below 2^-20 and meets ten
 * roundings; r.lo meets six. In doubles r.lo is below 2^-40, so a constant covers those too. */
WEFT_MATH_INLINE estimate exp_of(pair x, real error, mask applies, int careful)
{
    applies &= magnitude(x.hi) < EXP_NORMAL;
    if (seldom(any(fails(applies)))) x = pick_pair(applies, x, single(all(0)));
    const exp_parts p = reduce_exp(x);
    const real r = p.r.hi + p.r.lo, tail = mad(r * r, exp_from_2(r), p.r.lo);
    pair y = ordered_mad(p.entry.hi, p.r.hi, p.entry.hi);
    y.lo = mad(p.entry.hi, tail, mad(p.entry.lo, r, p.entry.lo) + y.lo);
    if (careful) y = plus(p.entry, times(p.entry, small_expm1(p.r, careful)));
    if (WIDTH == 64 && !careful)
        error += 0x1.8002p-17F * UNIT;
    else
        error +=
            mad(magnitude(p.r.lo), all(6 * UNIT), all((careful ? 0x1p-37F : 0x1.8p-17F) * UNIT));
    estimate e = estimate_of(y, error * y.hi, applies);
    e.scale = p.scale;
    return e;
}

/* Of a function that is about exp(x). */
WEFT_MATH_INLINE estimate with_limits(estimate e, real x)
{
    return unless(e, (x < EXP_ZERO) | (x > EXP_INFINITE), pick(x < 0, all(0), INFINITE));
}

/* The same as exp_of, in units of the least normal number. */
WEFT_MATH_INLINE estimate low_exp_of(pair x, real error)
{
    const pair raised = plus(x, times(constant(LN2), single(all(BIAS - 1))));
    return exp_of(raised, error + 8192 * UNIT * UNIT, all(0) == 0, 1);
}

/* Takes a result that may be subnormal from an estimate in those units, where adding 1 makes it
 * round at the right place. The tails of a Gaussian are full of them. */
WEFT_MATH_INLINE estimate from_low(estimate units)
{
    const pair value = scaled(units.value, units.scale);
    const real offset = pick(value.hi <= 1, all(1), all(0));
    const estimate sum = estimate_of(plus(single(offset), value),
                                     mad(units.error, units.scale, all(PAIR_ERROR)), units.applies);
    return unless(estimate_of(value, all(0), all(0) > 0), is_certain(sum),
                  (lower_end(sum) - offset) * LEAST_NORMAL);
}

/* exp_of, and with care also subnormal results. */
WEFT_MATH_INLINE estimate final_exp_of(pair x, real error, mask applies, int careful)
{
    const mask is_low = applies & is_within(-x.hi, EXP_NORMAL, -EXP_ZERO);
    return careful && any(is_low) ? from_low(low_exp_of(x, error))
                                  : exp_of(x, error, applies, careful);
}

WEFT_MATH_INLINE estimate exp_fast(real x, int careful)
{
    return with_limits(final_exp_of(single(x), all(0), all(0) == 0, careful), x);
}

WEFT_MATH_INLINE estimate power_of(pair ln_base, real x, int careful)
{
    const mask applies = magnitude(x) < 2048;
    const pair z = times(ln_base, single(pick(applies, x, all(0))));
    return with_limits(final_exp_of(z, magnitude(z.hi) * (4 * UNIT * UNIT), applies, careful),
                       pick(applies, z.hi, x));
}

WEFT_MATH_INLINE estimate exp2_fast(real x, int careful)
{
    return power_of(constant(LN2), x, careful);
}

WEFT_MATH_INLINE estimate exp10_fast(real x, int careful)
{
    return power_of(constant(LN10), x, careful);
}

/* Subtracting 1 can cancel nine bits, which brings out the table's own error. */
#define EXPM1_ERROR ((careful ? 0x1p-29F : 0x1p-18F) * UNIT + 768 * UNIT * UNIT)

WEFT_MATH_INLINE pair expm1_of(real x, int careful)
{
    const exp_parts p = reduce_exp(single(x));
    const pair entry = scaled(p.entry, p.scale);
    return plus(minus(entry, single(all(1))), times(entry, small_expm1(p.r, careful)));
}

WEFT_MATH_INLINE estimate expm1_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, EXP_MODERATE), is_low = x < -40;
    const estimate e = relative(expm1_of(pick(applies, x, all(1)), careful), EXPM1_ERROR, applies);
    return unless(with_limits(e, x), is_low | (magnitude(x) < TINY), pick(is_low, all(-1), x));
}

WEFT_MATH_INLINE estimate sinh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, EXP_MODERATE);
    const pair e = expm1_of(pick(applies, magnitude(x), all(1)), careful);
    const pair twice = plus(e, over(e, plus(e, single(all(1)))));
    const estimate made = relative(scaled(twice, all(0.5F)), EXPM1_ERROR + PAIR_ERROR, applies);
    return unless(odd(made, x), magnitude(x) > EXP_INFINITE + 1, sign_of(x) * INFINITE);
}

WEFT_MATH_INLINE estimate cosh_fast(real x, int careful)
{
    const estimate e = exp_of(single(magnitude(x)), all(0), magnitude(x) < EXP_MODERATE, careful);
    const pair half = scaled(tidy(e.value), e.scale / 2);
    const estimate made =
        estimate_of(plus(half, over(single(all(0.25F)), half)),
                    mad(half.hi, all(PAIR_ERROR), e.error * e.scale / 2), e.applies);
    return with_limits(made, magnitude(x) - 1);
}

WEFT_MATH_INLINE estimate tanh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 20), is_flat = magnitude(x) >= 20;
    const pair e = expm1_of(2 * pick(applies, magnitude(x), all(1)), careful);
    const pair y = over(e, plus(e, single(all(2))));
    const estimate made = odd(relative(y, EXPM1_ERROR + PAIR_ERROR, applies), x);
    return unless(made, is_flat, sign_of(x));
}
