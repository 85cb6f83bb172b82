/* The fast paths of the logarithms, and of what is built on them. With x = 2^e m and a short c near
 * 1/m, z = m c - 1 is exact, and log(x) = e ln(2) - log(c) + log(1 + z). Near 1, e is 0 and c is 1,
 * so nothing cancels. */
typedef struct {
    real exponent, z; /* |z| < 2^-8 */
    pair entry;
} log_parts;

WEFT_MATH_INLINE log_parts reduce_log(real x)
{
    /* This carries into the exponent near sqrt(2), and puts 1 in the middle of row 106. */
    const word moved = bits_of(x) + ((scalar_word)213 << (PRECISION - 10));
    const word biased = moved >> (PRECISION - 1);
    const place row = place_of(moved >> (PRECISION - 11) & 255 * 4);
    const real m = real_of(bits_of(x) - ((biased - BIAS) << (PRECISION - 1)));
    log_parts parts;
    parts.exponent = real_of(bits_of(all(ROUNDER)) + biased) - (ROUNDER + BIAS);
    parts.entry = look_up(log_table, row);
    parts.z = cancel(m, look_up(log_table + 2, row).hi, all(-1));
    return parts;
}

/* The tail, z^3/3, meets nine roundings. The low part of e ln(2) is the other error. */
WEFT_MATH_INLINE estimate sum_log(log_parts p, mask applies, int careful)
{
    const real z = p.z, cube = z * z * z;
    const pair head = ordered_mad(z * -0.5F, z, z);
    const pair coarse = ordered_sum(p.exponent * SHORT_LN2_1, p.entry.hi);
    pair y = ordered_sum(coarse.hi, head.hi);
    const real low = mad(p.exponent, all(SHORT_LN2_2), p.entry.lo + coarse.lo + head.lo + y.lo);
    y.lo = mad(cube, log_from_3(z), low);
    real weight = cube;
    if (careful) {
        const pair sum =
            plus(constant(THIRD), times(single(z), ordered_mad(z, log_from_5(z), all(-0.25F))));
        y.lo = low;
        y = plus(y, times(times(exact_product(z, z), single(z)), sum));
        weight *= z * z;
    }
    const real rest = magnitude(y.hi) * (16 * UNIT * UNIT);
    return estimate_of(y,
                       mad(magnitude(weight), all(3 * UNIT),
                           mad(magnitude(p.exponent), all(5 * UNIT * SHORT_LN2_2), rest)),
                       applies);
}

WEFT_MATH_INLINE estimate log_fast(real x, int careful)
{
    const mask applies = is_within(x, LEAST_NORMAL, GREATEST_POWER);
    if (seldom(any(fails(applies)))) x = pick(applies, x, all(1));
    return sum_log(reduce_log(x), applies, careful);
}

WEFT_MATH_INLINE estimate log_times(real x, pair factor, int careful)
{
    const estimate e = log_fast(x, careful);
    const pair y = times(tidy(e.value), factor);
    return estimate_of(y, mad(e.error, factor.hi, magnitude(y.hi) * (8 * UNIT * UNIT)), e.applies);
}

WEFT_MATH_INLINE estimate log2_fast(real x, int careful)
{
    return log_times(x, constant(LOG2_E), careful);
}

WEFT_MATH_INLINE estimate log10_fast(real x, int careful)
{
    return log_times(x, constant(LOG10_E), careful);
}

/* Of a number within PAIR_ERROR of t. */
WEFT_MATH_INLINE estimate log1p_of(pair t, mask applies, int careful)
{
    const mask is_small = magnitude(t.hi) < 0x1p-9F;
    const pair sum = plus(single(all(1)), t);
    log_parts parts = reduce_log(pick(is_small, all(1), sum.hi));
    parts.z = pick(is_small, t.hi, parts.z);
    estimate e = sum_log(parts, applies, careful);
    const real rest = pick(is_small, t.lo, sum.lo) / sum.hi;
    e.value.lo += rest;
    e.error += mad(magnitude(rest), all(8 * UNIT), magnitude(e.value.hi) * PAIR_ERROR);
    return e;
}

WEFT_MATH_INLINE estimate log1p_fast(real x, int careful)
{
    const mask applies = (x > -1) & is_within(magnitude(x), TINY, 1 / SMALL);
    return unless(log1p_of(single(pick(applies, x, all(1))), applies, careful), magnitude(x) < TINY,
                  x);
}

WEFT_MATH_INLINE estimate asinh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1 / (UNIT * UNIT));
    const real a = pick(applies, magnitude(x), all(1));
    const pair one = single(all(1)), square = exact_product(a, a);
    const pair t = plus(single(a), over(square, plus(one, square_root(plus(one, square)))));
    return odd(log1p_of(t, applies, careful), x);
}

WEFT_MATH_INLINE estimate acosh_fast(real x, int careful)
{
    const mask applies = (x > 1) & (x < 1 / (UNIT * UNIT));
    const real a = pick(applies, x, all(2));
    const pair less = exact_sum(a, all(-1));
    return log1p_of(plus(less, square_root(times(less, exact_sum(a, all(1))))), applies, careful);
}

WEFT_MATH_INLINE estimate atanh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1);
    const real a = pick(applies, magnitude(x), all(0.5F));
    estimate e = log1p_of(over(single(a + a), exact_sum(all(1), -a)), applies, careful);
    e.scale = all(0.5F);
    return odd(e, x);
}

WEFT_MATH_INLINE estimate pow_fast(real x, real y, int careful)
{
    const mask is_moderate = magnitude(y) < ROUNDER / 4, is_zero = (bits_of(x) == 0) & (y > 0);
    y = pick(is_moderate, y, all(0));
    const real shifted = y + ROUNDER;
    const estimate ln = log_fast(magnitude(x), careful);
    const pair factor = tidy(ln.value);
    pair z = exact_product(y, factor.hi);
    z.lo = mad(y, factor.lo, z.lo);
    const mask applies = ln.applies & is_moderate & ((x > 0) | (shifted - ROUNDER == y));
    /* The logarithm's bound has room for the roundings of this product. */
    estimate e = final_exp_of(z, magnitude(y) * ln.error, applies, careful);
    const word sign = bits_of(x) & bits_of(shifted) << (WIDTH - 1);
    e.scale = real_of(bits_of(e.scale) | sign);
    e.known = real_of(bits_of(e.known) | sign);
    return unless(e, is_zero | ((x > 0) & applies & (z.hi < EXP_ZERO)), all(0));
}

WEFT_MATH_INLINE estimate cbrt_fast(real x, int careful)
{
    const estimate third = log_times(magnitude(x), constant(THIRD), careful);
    estimate e = exp_of(third.value, third.error, third.applies, careful);
    e.scale *= sign_of(x);
    return unless(e, bits_of(x) << 1 == 0, x);
}
