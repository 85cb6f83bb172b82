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
    real a = x;
    if (seldom(any(fails(applies)))) a = pick(applies, x, all(1));
    return with_poles(sum_log(reduce_log(a), applies, careful), x < 0, (x == 0) | (x == INFINITE),
                      sign_of(x - 1));
}

WEFT_MATH_INLINE estimate log_times(real x, pair factor, int careful)
{
    estimate e = log_fast(x, careful);
    e.value = times(tidy(e.value), factor);
    e.error = mad(e.error, factor.hi, magnitude(e.value.hi) * (8 * UNIT * UNIT));
    return e;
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
    const mask applies = (x > -1) & is_within(magnitude(x), TINY, GREATEST_POWER / 16);
    const estimate e = log1p_of(single(pick(applies, x, all(1))), applies, careful);
    return with_poles(unless(e, magnitude(x) < TINY, x), x < -1, (x == -1) | (x == INFINITE),
                      sign_of(x));
}

/* From here up, asinh(x) and acosh(x) are log(1 + 2 x), whose argument is within u^2 of theirs. */
#define VAST (1 / (UNIT * UNIT))

WEFT_MATH_INLINE estimate asinh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, GREATEST_POWER / 32);
    const real size = pick(applies, magnitude(x), all(1)), a = pick(size < VAST, size, all(1));
    const pair one = single(all(1)), square = exact_product(a, a);
    const pair t = plus(single(a), over(square, plus(one, square_root(plus(one, square)))));
    const estimate e = log1p_of(pick_pair(size < VAST, t, single(size + size)), applies, careful);
    return unless(odd(e, x), magnitude(x) == INFINITE, x);
}

WEFT_MATH_INLINE estimate acosh_fast(real x, int careful)
{
    const mask applies = (x > 1) & (x < GREATEST_POWER / 32);
    const real size = pick(applies, x, all(2)), a = pick(size < VAST, size, all(2));
    const pair less = exact_sum(a, all(-1));
    const pair t = plus(less, square_root(times(less, exact_sum(a, all(1)))));
    const estimate e = log1p_of(pick_pair(size < VAST, t, single(size + size)), applies, careful);
    return with_poles(unless(e, x == 1, all(0)), x < 1, x == INFINITE, all(1));
}

WEFT_MATH_INLINE estimate atanh_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1);
    const real a = pick(applies, magnitude(x), all(0.5F));
    estimate e = log1p_of(over(single(a + a), exact_sum(all(1), -a)), applies, careful);
    e.scale = all(0.5F);
    return with_poles(odd(e, x), magnitude(x) > 1, magnitude(x) == 1, sign_of(x));
}

WEFT_MATH_INLINE estimate pow_fast(real x, real power, int careful)
{
    const mask is_moderate = magnitude(power) < ROUNDER / 4;
    const real size = magnitude(x), y = pick(is_moderate, power, all(0)), shifted = y + ROUNDER;
    const estimate ln = log_fast(size, careful);
    const pair factor = tidy(ln.value);
    pair z = exact_product(y, factor.hi);
    z.lo = mad(y, factor.lo, z.lo);
    const mask is_integer = shifted - ROUNDER == y;
    const mask applies = ln.applies & is_moderate & ((x > 0) | is_integer);
    /* The logarithm's bound has room for the roundings of this product. */
    estimate e = final_exp_of(z, magnitude(y) * ln.error, applies, careful);
    const word sign = bits_of(x) & bits_of(shifted) << (WIDTH - 1);
    e.scale = real_of(bits_of(e.scale) | sign);

    const mask is_endless = magnitude(power) == INFINITE;
    const real limit = pick((size > 1) ^ (power > 0), -INFINITE, INFINITE);
    e = with_limits(e, pick((ln.is_known & is_moderate) | is_endless, limit, z.hi));
    e.known = pick(is_integer, real_of(bits_of(e.known) | sign), e.known);
    const mask has_no_root = (x < 0) & fails(ln.is_known) & fails(is_integer);
    e = unless(e, has_no_root | either_is_nan(x, power), INVALID);
    return unless(e, (power == 0) | (x == 1) | ((x == -1) & is_endless), all(1));
}

WEFT_MATH_INLINE estimate cbrt_fast(real x, int careful)
{
    const estimate third = log_times(magnitude(x), constant(THIRD), careful);
    estimate e = exp_of(third.value, third.error, third.applies, careful);
    e.scale *= sign_of(x);
    return unless(e, third.is_known, x);
}
