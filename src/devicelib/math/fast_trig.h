/* The fast paths of the circular functions, their inverses and hypot. */
typedef struct {
    word step;  /* the angle is step pi/512 + r, in the low ten bits */
    pair r;     /* |r| < 2^-8.3. Its first part is exact, and the second may be the greater */
    real error; /* of r, with the roundings that r.lo has yet to meet */
    mask applies;
} angle;

/* What is left of x, which is below 1/(2 u), by the nearest whole number. */
WEFT_MATH_INLINE real fraction_of(real x)
{
    const real rounder = sign_of(x) * (0.5F / UNIT);
    return x - (x + rounder - rounder);
}

/* A huge x is a whole number m times 2^(j 2^TURN_SHIFT), so only the fraction of a turn in that
 * power matters. The result is within two turns of 0, and within HUGE_ANGLE_ERROR of the truth. */
#define HUGE_ANGLE_ERROR (((4 << (1 << TURN_SHIFT)) + 256) * UNIT * UNIT)

WEFT_MATH_INLINE pair reduce_huge_angle(real x)
{
    const word j = ((bits_of(x) << 1 >> PRECISION) - (BIAS + PRECISION - 1)) >> TURN_SHIFT;
    const real m = real_of(bits_of(x) - (j << (TURN_SHIFT + PRECISION - 1)));
    const place row = place_of(j * 4);
    const pair part = look_up(power_turn_table, row);
    const pair high = exact_product(m, part.hi), low = exact_product(m, part.lo);
    const real lead = fraction_of(pick(magnitude(high.hi) < 0.5F / UNIT, high.hi, all(0)));
    const real tail = mad(m, look_up(power_turn_table + 2, row).hi, low.lo);
    const pair turns =
        plus(exact_sum(lead, fraction_of(high.lo)), exact_sum(fraction_of(low.hi), tail));
    return times(turns, scaled(constant(PI), all(2)));
}

WEFT_MATH_INLINE angle reduce_angle(real x, int careful)
{
    angle a;
    a.applies = is_within(magnitude(x), TINY, TRIG_NEAR);
    a.error = magnitude(x) * (4 * UNIT * UNIT);
    pair near = single(x);
    if (seldom(any(fails(a.applies)))) {
        const mask is_far = is_within(magnitude(x), TRIG_NEAR, ROUNDER);
        const mask is_huge = (magnitude(x) >= ROUNDER) & (magnitude(x) < INFINITE);
        near.hi = pick(a.applies | is_far, x, all(1));
        a.applies |= is_far | is_huge;
        if (any(is_far)) {
            const real turns = mad(near.hi, all(INVERSE_PI / 2), all(ROUNDER)) - ROUNDER;
            pair rest = plus(single(cancel(turns, all(-2 * PI_1), near.hi)),
                             exact_product(turns, all(-2 * PI_2)));
            rest.lo = mad(turns, all(-2 * PI_3), rest.lo);
            near = pick_pair(is_far, rest, near);
        }
        if (any(is_huge))
            near = pick_pair(is_huge, reduce_huge_angle(pick(is_huge, x, all(ROUNDER))), near);
        a.error = pick(magnitude(x) < TRIG_NEAR, a.error,
                       pick(is_huge, all(HUGE_ANGLE_ERROR), all(PAIR_ERROR)));
    }
    const real shifted = mad(near.hi, all(512 * INVERSE_PI), all(ROUNDER)), k = shifted - ROUNDER;
    a.step = bits_of(shifted);
    a.r = pair_of(cancel(k, all(-PI_1 / 512), near.hi), mad(k, all(-PI_2 / 512), near.lo));
    if (careful) {
        /* A third part of pi decides the sine of the number nearest to it. */
        const mask is_near = magnitude(x) < TRIG_NEAR;
        pair r = plus(single(a.r.hi), exact_product(k, all(-PI_2 / 512)));
        r.lo = mad(k, all(-PI_3 / 512), r.lo);
        a.error =
            pick(is_near, (magnitude(a.r.hi) + magnitude(a.r.lo)) * (4 * UNIT * UNIT), a.error);
        a.r = pick_pair(is_near, r, a.r);
    }
    return a;
}

WEFT_MATH_INLINE estimate circular(estimate e, real x, real near_zero)
{
    return unless(unless(e, magnitude(x) < TINY, near_zero), magnitude(x) == INFINITE, INVALID);
}

/* s cos(r) + c sin(r), where s and c are the sine and cosine of the step. The second half turn
 * is the first, negated. */
WEFT_MATH_INLINE estimate sine_of(angle a, word step, int careful)
{
    const place row = place_of((step & 511) * 2);
    const pair s = look_up(sin_table, row), c = look_up(sin_table + 512, row);
    const real r = a.r.hi + a.r.lo, square = r * r;
    pair y = ordered_mad(c.hi, a.r.hi, s.hi);
    const real tail = mad(s.hi, cos_from_2(square), c.hi * r * sin_from_3(square));
    y.lo = mad(square, tail, mad(c.hi, a.r.lo, mad(c.lo, r, s.lo) + y.lo));
    real weight = square;
    if (careful) {
        const pair whole = exact_sum(a.r.hi, a.r.lo), second = times(whole, whole);
        pair sine = scaled(constant(SIXTH), all(-1));
        sine.lo = mad(square, sin_from_5(square), sine.lo);
        const pair cosine = ordered_mad(square, cos_from_4(square), all(-0.5F));
        const pair lead = times(c, whole);
        y = plus(plus(s, lead), times(second, plus(times(s, cosine), times(lead, tidy(sine)))));
        weight *= square;
    }
    const real size = mad(s.hi, all(2.5F), magnitude(r));
    estimate e = estimate_of(
        y, mad(size, mad(weight, all(2 * UNIT), all(8 * UNIT * UNIT)), a.error), a.applies);
    e.scale = real_of(bits_of(all(1)) | step >> 9 << (WIDTH - 1));
    return e;
}

WEFT_MATH_INLINE estimate sin_fast(real x, int careful)
{
    const angle a = reduce_angle(x, careful);
    return circular(sine_of(a, a.step, careful), x, x);
}

WEFT_MATH_INLINE estimate cos_fast(real x, int careful)
{
    const angle a = reduce_angle(x, careful);
    return circular(sine_of(a, a.step + 256, careful), x, all(1));
}

WEFT_MATH_INLINE estimate tan_fast(real x, int careful)
{
    const angle a = reduce_angle(x, careful);
    const estimate s = sine_of(a, a.step, careful), c = sine_of(a, a.step + 256, careful);
    const pair cosine = exact_sum(c.value.hi, c.value.lo);
    const mask applies = a.applies & (magnitude(cosine.hi) > 1024 * c.error);
    const pair divisor = pick_pair(applies, cosine, single(all(1)));
    const pair y = over(exact_sum(s.value.hi, s.value.lo), divisor);
    const real size = magnitude(y.hi), error = mad(size, c.error, s.error) / magnitude(divisor.hi);
    estimate e = estimate_of(y, mad(size, all(PAIR_ERROR), error), applies);
    e.scale = s.scale * c.scale;
    return circular(e, x, x);
}

/* The angle of (side x, y), where neither x nor y is negative. With c near the lesser of their
 * ratios, n/d, atan(n/d) = atan(c) + atan((n - c d)/(d + c n)). */
WEFT_MATH_INLINE estimate angle_of(pair y, pair x, real side, mask applies, int careful)
{
    const mask is_steep = y.hi > x.hi;
    const pair n = pick_pair(is_steep, x, y), d = pick_pair(is_steep, y, x);
    const real shifted = mad(n.hi / d.hi, all(256), all(ROUNDER));
    const pair c = single((shifted - ROUNDER) * 0x1p-8F);
    pair t = over(minus(n, times(c, d)), plus(d, times(c, n)));
    const real square = t.hi * t.hi;
    real weight = t.hi * square;
    if (careful) {
        pair sum = scaled(constant(THIRD), all(-1));
        sum.lo = mad(square, atan_from_5(square), sum.lo);
        t = plus(t, times(times(t, t), times(t, tidy(sum))));
        weight *= square;
    } else {
        t.lo = mad(weight, atan_from_3(square), t.lo);
    }
    const pair part = plus(look_up(atan_table, place_of((bits_of(shifted) & 511) * 2)), t);
    const pair start = scaled(constant(PI), pick(is_steep, all(0.5F), (1 - side) / 2));
    const pair sum = plus(start, scaled(part, pick(is_steep, -side, side)));
    return estimate_of(sum, mad(magnitude(weight), all(4 * UNIT), sum.hi * PAIR_ERROR), applies);
}

WEFT_MATH_INLINE estimate atan_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1 / SMALL);
    const pair y = single(pick(applies, magnitude(x), all(1)));
    const estimate e = odd(angle_of(y, single(all(1)), all(1), applies, careful), x);
    return unless(e, magnitude(x) >= 1 / SMALL, sign_of(x) * (PI_1 / 2));
}

WEFT_MATH_INLINE pair other_leg(real x)
{
    return square_root(times(ordered_sum(all(1), -x), ordered_sum(all(1), x)));
}

WEFT_MATH_INLINE estimate asin_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1);
    const real a = pick(applies, magnitude(x), all(0.5F));
    const estimate e = odd(angle_of(single(a), other_leg(a), all(1), applies, careful), x);
    return unless(e, magnitude(x) >= 1, pick(magnitude(x) > 1, INVALID, sign_of(x) * (PI_1 / 2)));
}

WEFT_MATH_INLINE estimate acos_fast(real x, int careful)
{
    const mask applies = magnitude(x) < 1;
    const real a = pick(applies, magnitude(x), all(0.5F));
    const estimate e = angle_of(other_leg(a), single(a), sign_of(x), applies, careful);
    return unless(e, magnitude(x) >= 1,
                  pick(magnitude(x) > 1, INVALID, (1 - sign_of(x)) * (PI_1 / 2)));
}

/* Two magnitudes over `scale`, which brings the greater between 1 and 2. */
typedef struct {
    real x, y, scale;
    mask applies;
} legs;

WEFT_MATH_INLINE legs legs_of(real x, real y)
{
    legs made;
    x = magnitude(x);
    y = magnitude(y);
    const real greater = pick(x > y, x, y);
    made.applies = is_within(greater, LEAST_NORMAL, GREATEST_POWER / 2) & (x >= 0);
    made.scale = real_of(bits_of(pick(made.applies, greater, all(1))) & INFINITY_BITS);
    const real inverse =
        real_of(((scalar_word)(2 * BIAS) << (PRECISION - 1)) - bits_of(made.scale));
    made.x = pick(made.applies, x, all(1)) * inverse;
    made.y = pick(made.applies, y, all(1)) * inverse;
    return made;
}

WEFT_MATH_INLINE estimate atan2_fast(real y, real x, int careful)
{
    const legs l = legs_of(x, y);
    const mask applies = l.applies & ((l.y > SMALL) | (bits_of(y) << 1 == 0));
    estimate e = angle_of(single(l.y), single(l.x), sign_of(x), applies, careful);
    e.scale = sign_of(y);
    e = unless(e, y == 0, (1 - sign_of(x)) * (PI_1 / 2) * sign_of(y));
    return unless(e, either_is_nan(x, y), INVALID);
}

WEFT_MATH_INLINE estimate hypot_fast(real x, real y, int careful)
{
    (void)careful;
    const legs l = legs_of(x, y);
    const pair length = square_root(plus(exact_product(l.x, l.x), exact_product(l.y, l.y)));
    estimate e = relative(length, PAIR_ERROR, l.applies);
    e.scale = l.scale;
    e = unless(unless(e, (x == 0) & (y == 0), all(0)), either_is_nan(x, y), INVALID);
    return unless(unless(e, magnitude(x) == INFINITE, INFINITE), magnitude(y) == INFINITE,
                  INFINITE);
}
