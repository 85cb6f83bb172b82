/* The fast paths of the error and gamma functions. */

/* A step of Horner's rule, where the coefficient is much the greater term. */
WEFT_MATH_INLINE pair horner(pair sum, pair x, pair coefficient)
{
    pair y = ordered_mad(sum.hi, x.hi, coefficient.hi);
    y.lo = mad(sum.lo, x.hi, mad(sum.hi, x.lo, coefficient.lo) + y.lo);
    return y;
}

/* erf(a) below 1/4, and otherwise erfc(a), as exp(-a^2) times a series about the middle of one of
 * 16 intervals to each binade of 1 + a. A row starts with four coefficients in pairs, and
 * ends with the low parts of the next two.  If it `is_low`, the result is in the units of
 * low_exp_of. */
WEFT_MATH_INLINE estimate erf_or_erfc(real a, mask applies, int is_low, int careful)
{
    const mask is_small = a < 0.25F;
    const word interval = bits_of(1 + a) >> (PRECISION - 5);
    const real middle = real_of((2 * interval + 1) << (PRECISION - 6)) - 1;
    const place row = place_of(
        bits_of(pick(is_small, all(0), real_of(interval - (16 * BIAS + 3)))) * ERF_COLUMNS);
    const pair square = exact_product(a, a), h = pick_pair(is_small, square, single(a - middle));
    real tail = all(0);
    for (int k = ERF_COLUMNS - 4; k >= (careful ? 10 : 8); k -= 2) {
        const pair two = look_up(erf_table + k, row);
        tail = mad(mad(tail, h.hi, two.lo), h.hi, two.hi);
    }
    pair sum = single(tail);
    if (careful) {
        const pair high = look_up(erf_table + 8, row),
                   low = look_up(erf_table + ERF_COLUMNS - 2, row);
        sum = horner(horner(sum, h, pair_of(high.lo, low.lo)), h, pair_of(high.hi, low.hi));
    }
    for (int k = 6; k >= 0; k -= 2) sum = horner(sum, h, look_up(erf_table + k, row));
    const pair power = scaled(square, all(-1));
    estimate e = is_low ? low_exp_of(power, all(0)) : exp_of(power, all(0), applies, careful);
    e.value = times(sum, pick_pair(is_small, single(a), tidy(e.value)));
    e.error = mad(pick(is_small, all(0), e.error), sum.hi,
                  e.value.hi * ((careful ? 0x1p-27F : 0x1p-17F) * UNIT + PAIR_ERROR));
    e.scale = pick(is_small, all(1), e.scale);
    return e;
}

/* start + sign e, where the condition holds. */
WEFT_MATH_INLINE estimate offset_where(mask condition, real start, real sign, estimate e)
{
    const pair sum = plus(single(start), scaled(e.value, sign * e.scale));
    e.value = pick_pair(condition, sum, e.value);
    e.error = pick(condition, mad(e.error, e.scale, all(8 * UNIT * UNIT)), e.error);
    e.scale = pick(condition, all(1), e.scale);
    return e;
}

WEFT_MATH_INLINE estimate erf_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), SMALL, 6), is_flat = magnitude(x) >= 6;
    const real a = pick(applies, magnitude(x), all(1));
    estimate e = offset_where(a >= 0.25F, all(1), all(-1), erf_or_erfc(a, applies, 0, careful));
    e.scale *= sign_of(x);
    return unless(e, is_flat | (bits_of(x) << 1 == 0), pick(is_flat, sign_of(x), x));
}

WEFT_MATH_INLINE estimate erfc_fast(real x, int careful)
{
    const mask is_low = is_within(x, ERFC_NORMAL, ERFC_ZERO);
    if (careful && any(is_low)) return from_low(erf_or_erfc(x, is_low, 1, careful));
    const mask applies = is_within(x, -6, ERFC_NORMAL);
    const real a = pick(applies, magnitude(x), all(1));
    const mask is_small = a < 0.25F;
    const estimate e =
        offset_where(is_small | (x < 0), pick(is_small, all(1), all(2)),
                     pick(is_small, -sign_of(x), all(-1)), erf_or_erfc(a, applies, 0, careful));
    return unless(e, (x < -6) | (x >= ERFC_ZERO), pick(x < 0, all(2), all(0)));
}

WEFT_MATH_INLINE estimate log_of_pair(pair x, int careful)
{
    estimate e = log_fast(x.hi, careful);
    e.value = ordered_sum(e.value.hi, e.value.lo + x.lo / x.hi);
    e.error += 8 * UNIT * UNIT;
    return e;
}

/* 0, -1, -2 and so on, to minus infinity. */
WEFT_MATH_INLINE mask is_gamma_pole(real x)
{
    return (x <= 0) & (fraction_of(pick(magnitude(x) < 0.5F / UNIT, x, all(0))) == 0);
}

/* Stirling's series, at x + 12 if x is below 12. */
WEFT_MATH_INLINE estimate lgamma_fast(real x, int careful)
{
    const mask applies = is_within(x, SMALL, 1 / UNIT), is_root = (x == 1) | (x == 2);
    const mask is_endless = is_gamma_pole(x) | (x == INFINITE);
    x = pick(applies, x, all(1));
    const real low = pick(x < 12, x, all(1));
    pair product = single(low);
    for (int k = 1; k < 12; k++) product = times(product, exact_sum(low, all((scalar)k)));
    const pair y = exact_sum(x, pick(x < 12, all(12), all(0))), inverse = over(single(all(1)), y);
    const estimate ln = log_of_pair(y, careful),
                   shift = log_of_pair(pick_pair(x < 12, product, single(low)), careful);
    const real square = inverse.hi * inverse.hi;
    pair series = times(inverse, scaled(constant(THIRD), all(0.25F)));
    series.lo = mad(inverse.hi * square, stirling_from_3(square), series.lo);
    const pair lead = times(minus(y, single(all(0.5F))), ln.value);
    const pair sum = plus(minus(lead, y), minus(plus(constant(LN_ROOT_TURN), series), shift.value));
    const real error = mad(y.hi, ln.error, shift.error) + inverse.hi * square * (UNIT / 32) +
                       (lead.hi + magnitude(shift.value.hi)) * (PAIR_ERROR / 2);
    return unless(estimate_of(sum, error, applies), is_root | is_endless,
                  pick(is_root, all(0), INFINITE));
}

WEFT_MATH_INLINE estimate tgamma_fast(real x, int careful)
{
    const estimate ln = lgamma_fast(x, careful);
    const estimate e = exp_of(ln.value, ln.error, ln.applies, careful);
    return with_poles(e, is_gamma_pole(x), (x == 0) | (x > 172), sign_of(x));
}
