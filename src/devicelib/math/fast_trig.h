/* The fast paths of the circular functions, their inverses and hypot. */
typedef struct {
    word step;  /* the angle is step pi/512 + r, in the low ten bits */
    pair r;     /* |r| < 2^-8.3. Its first part is exact, and the second may be the greater */
    real error; /* of r, with the roundings that r.lo has yet to meet */
    mask applies;
} angle;

WEFT_MATH_INLINE angle reduce_angle(real x)
{
    angle a;
    a.applies = is_within(magnitude(x), TINY, TRIG_NEAR);
    a.error = magnitude(x) * (4 * UNIT * UNIT);
    pair near = single(x);
    if (seldom(any(fails(a.applies)))) {
        const mask is_far = is_within(magnitude(x), TRIG_NEAR, ROUNDER);
        a.applies |= is_far;
        near.hi = pick(a.applies, x, all(1));
        const real turns = mad(near.hi, all(INVERSE_PI / 2), all(ROUNDER)) - ROUNDER;
        pair rest = plus(single(cancel(turns, all(-2 * PI_1), near.hi)),
                         exact_product(turns, all(-2 * PI_2)));
        rest.lo = mad(turns, all(-2 * PI_3), rest.lo);
        near = pick_pair(is_far, rest, near);
        a.error = pick(magnitude(x) < TRIG_NEAR, a.error, all(PAIR_ERROR));
    }
    const real shifted = mad(near.hi, all(512 * INVERSE_PI), all(ROUNDER)), k = shifted - ROUNDER;
    a.step = bits_of(shifted);
    a.r = pair_of(cancel(k, all(-PI_1 / 512), near.hi), mad(k, all(-PI_2 / 512), near.lo));
    return a;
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
    const real size = mad(s.hi, all(5), magnitude(r + r));
    estimate e =
        estimate_of(y, mad(size, mad(weight, all(UNIT), all(4 * UNIT * UNIT)), a.error), a.applies);
    e.scale = real_of(bits_of(all(1)) | step >> 9 << (WIDTH - 1));
    return e;
}

WEFT_MATH_INLINE estimate sin_fast(real x, int careful)
{
    const angle a = reduce_angle(x);
    return unless(sine_of(a, a.step, careful), magnitude(x) < TINY, x);
}

WEFT_MATH_INLINE estimate cos_fast(real x, int careful)
{
    const angle a = reduce_angle(x);
    return unless(sine_of(a, a.step + 256, careful), magnitude(x) < TINY, all(1));
}

WEFT_MATH_INLINE estimate tan_fast(real x, int careful)
{
    const angle a = reduce_angle(x);
    const estimate s = sine_of(a, a.step, careful), c = sine_of(a, a.step + 256, careful);
    const pair cosine = exact_sum(c.value.hi, c.value.lo);
    const mask applies = a.applies & (magnitude(cosine.hi) > 1024 * c.error);
    const pair divisor = pick_pair(applies, cosine, single(all(1)));
    const pair y = over(exact_sum(s.value.hi, s.value.lo), divisor);
    const real size = magnitude(y.hi), error = mad(size, c.error, s.error) / magnitude(divisor.hi);
    estimate e = estimate_of(y, mad(size, all(PAIR_ERROR), error), applies);
    e.scale = s.scale * c.scale;
    return unless(e, magnitude(x) < TINY, x);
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
    return odd(angle_of(y, single(all(1)), all(1), applies, careful), x);
}

WEFT_MATH_INLINE pair other_leg(real x)
{
    return square_root(times(ordered_sum(all(1), -x), ordered_sum(all(1), x)));
}

WEFT_MATH_INLINE estimate asin_fast(real x, int careful)
{
    const mask applies = is_within(magnitude(x), TINY, 1);
    const real a = pick(applies, magnitude(x), all(0.5F));
    return odd(angle_of(single(a), other_leg(a), all(1), applies, careful), x);
}

WEFT_MATH_INLINE estimate acos_fast(real x, int careful)
{
    const mask applies = magnitude(x) < 1;
    const real a = pick(applies, magnitude(x), all(0.5F));
    return unless(angle_of(other_leg(a), single(a), sign_of(x), applies, careful), x == 1, all(0));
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
    return e;
}

WEFT_MATH_INLINE estimate hypot_fast(real x, real y, int careful)
{
    (void)careful;
    const legs l = legs_of(x, y);
    const pair length = square_root(plus(exact_product(l.x, l.x), exact_product(l.y, l.y)));
    estimate e = relative(length, PAIR_ERROR, l.applies);
    e.scale = l.scale;
    return unless(e, (bits_of(x) | bits_of(y)) << 1 == 0, all(0));
}
