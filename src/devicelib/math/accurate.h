/* The accurate paths, which take every argument but a NaN. Each is a plain series or identity that
 * loses fewer than 32 bits. */

/* ---- Exponentials ---- */

/* first + first x/((n + 1) ... (n + stride)) + ..., the series of exp, sin and cos. */
WEFT_MATH_OUTLINE wide factorial_series(operand first, operand x, int n, int stride)
{
    wide sum = first;
    for (wide term = first; !is_negligible(term, sum); n += stride) {
        term = divide_by_whole(multiply(term, x), stride == 1 ? n + 1 : (n + 1) * (n + 2));
        sum = add(sum, term);
    }
    return sum;
}

WEFT_MATH_OUTLINE wide exp_accurate(operand x)
{
    if (!is_zero(x) && x.exponent > 12) return x.is_negative ? whole(0, x) : infinite(x, 0);
    const uint64_t sixteenths = window(x.limb, 1, x.exponent - 28), log2_e = 94548; /* by 2^16 */
    const int size = (int)((sixteenths * log2_e + (1 << 19)) >> 20);
    const int k = x.is_negative ? -size : size;
    const wide r = subtract(x, multiply(whole(k, x), wide_constant(WIDE_LN2, x)));
    return shifted_by(factorial_series(whole(1, x), r, 0, 1), k);
}

WEFT_MATH_INLINE wide exp2_accurate(operand x)
{
    return exp_accurate(multiply(x, wide_constant(WIDE_LN2, x)));
}

WEFT_MATH_INLINE wide exp10_accurate(operand x)
{
    return exp_accurate(multiply(x, wide_constant(WIDE_LN10, x)));
}

WEFT_MATH_OUTLINE wide expm1_accurate(operand x)
{
    return x.exponent < 0 ? factorial_series(x, x, 1, 1) : add_whole(exp_accurate(x), -1);
}

WEFT_MATH_INLINE wide sinh_accurate(operand x)
{
    const wide e = expm1_accurate(with_sign(x, 0));
    return with_sign(shifted_by(add(e, divide(e, add_whole(e, 1))), -1), x.is_negative);
}

WEFT_MATH_INLINE wide cosh_accurate(operand x)
{
    const wide e = exp_accurate(with_sign(x, 0));
    return shifted_by(add(e, divide(whole(1, x), e)), -1);
}

WEFT_MATH_INLINE wide tanh_accurate(operand x)
{
    const wide e = expm1_accurate(shifted_by(with_sign(x, 0), 1));
    return with_sign(divide(e, add_whole(e, 2)), x.is_negative);
}

/* ---- Logarithms and powers ---- */

/* atanh(x), or atan(x) if it alternates. */
WEFT_MATH_OUTLINE wide odd_series(operand x, int alternates)
{
    const wide square = with_sign(multiply(x, x), alternates);
    wide sum = x, power = x;
    for (int n = 3; !is_negligible(power, sum); n += 2) {
        power = multiply(power, square);
        sum = add(sum, divide_by_whole(power, n));
    }
    return sum;
}

WEFT_MATH_OUTLINE wide log1p_series(operand x)
{
    return shifted_by(odd_series(divide(x, add_whole(x, 2)), 0), 1);
}

WEFT_MATH_OUTLINE wide log_accurate(operand x)
{
    if (is_zero(x)) return infinite(x, 1);
    if (x.is_negative) return invalid(x);
    if (x.exponent > HUGE_EXPONENT / 2) return infinite(x, 0);
    const int k = x.exponent - (x.limb[0] < 0xb504f334); /* sqrt(1/2) */
    const wide rest = log1p_series(add_whole(shifted_by(x, -k), -1));
    return with_sign(add(multiply(whole(k, x), wide_constant(WIDE_LN2, x)), rest), x.exponent < 1);
}

WEFT_MATH_OUTLINE wide log_to_base(operand x, int row)
{
    const wide ln = log_accurate(x);
    return is_nan(ln) ? ln : divide(ln, wide_constant(row, x));
}

#define log2_accurate(x) log_to_base(x, WIDE_LN2)
#define log10_accurate(x) log_to_base(x, WIDE_LN10)

WEFT_MATH_OUTLINE wide log1p_accurate(operand x)
{
    return x.exponent < -1 ? log1p_series(x) : log_accurate(add_whole(x, 1));
}

/* Of the magnitude. */
WEFT_MATH_OUTLINE wide nth_root(operand x, int n)
{
    return exp_accurate(divide_by_whole(log_accurate(with_sign(x, 0)), n));
}

WEFT_MATH_INLINE wide cbrt_accurate(operand x)
{
    return with_sign(nth_root(x, 3), x.is_negative);
}

WEFT_MATH_INLINE wide hypot_accurate(operand x, operand y)
{
    if (is_infinite(x) || is_infinite(y)) return infinite(x, 0);
    if (is_nan(x) || is_nan(y)) return invalid(x);
    return nth_root(add(multiply(x, x), multiply(y, y)), 2);
}

WEFT_MATH_INLINE wide pow_accurate(operand x, operand y)
{
    const wide one = whole(1, x);
    if (is_zero(y) || (!x.is_negative && compare(x, one) == 0)) return one;
    if (is_nan(x) || is_nan(y)) return invalid(x);
    if (x.is_negative && !is_zero(x) && !is_infinite(x) && !is_whole(y)) return invalid(x);
    return with_sign(exp_accurate(multiply(y, log_accurate(with_sign(x, 0)))),
                     x.is_negative && compare(modulo_two(y), one) == 0);
}

WEFT_MATH_INLINE wide asinh_accurate(operand x)
{
    if (is_infinite(x)) return x;
    const wide square = multiply(x, x);
    const wide rest = divide(square, add_whole(nth_root(add_whole(square, 1), 2), 1));
    return with_sign(log1p_accurate(add(with_sign(x, 0), rest)), x.is_negative);
}

WEFT_MATH_INLINE wide acosh_accurate(operand x)
{
    if (x.is_negative || x.exponent < 1) return invalid(x);
    const wide less = add_whole(x, -1);
    return with_sign(log1p_accurate(add(less, nth_root(multiply(less, add_whole(x, 1)), 2))), 0);
}

WEFT_MATH_INLINE wide atanh_accurate(operand x)
{
    const wide a = with_sign(x, 0), rest = subtract(whole(1, x), a);
    if (x.exponent > 0) return is_zero(rest) ? infinite(x, x.is_negative) : invalid(x);
    return with_sign(shifted_by(log1p_accurate(divide(shifted_by(a, 1), rest)), -1), x.is_negative);
}

/* ---- Circular functions ---- */

/* sin(r + quarters pi/2) */
WEFT_MATH_OUTLINE wide sine_series(operand r, uint32_t quarters)
{
    const wide square = with_sign(multiply(r, r), 1);
    const wide y = factorial_series(quarters & 1 ? whole(1, r) : r, square, !(quarters & 1), 2);
    return with_sign(y, y.is_negative != ((quarters & 2) != 0));
}

/* sin(|x| + quarters pi/2). x is 64 bits times a power of two, so only 384 bits of 1/(2 pi) matter
 * to the fraction of a turn; and no double is within 2^-64 turns of a multiple of pi/2. */
WEFT_MATH_OUTLINE wide sine_from(operand x, uint32_t quarters)
{
    if (is_infinite(x)) return invalid(x);
    if (x.exponent < 0) return sine_series(with_sign(x, 0), quarters);
    uint32_t turn[LONG_LIMBS], bits[LONG_LIMBS + 1];
    const int first = x.exponent - 64, skipped = first > 0 ? first / 32 : 0;
    for (int k = 0; k <= LONG_LIMBS; k++) bits[k] = turn_table[skipped + k];
    for (int k = 0; k < LONG_LIMBS; k++) turn[k] = 0;
    for (int half = 0; half < 2; half++) {
        uint64_t carry = 0;
        for (int k = LONG_LIMBS - 1; k >= 0; k--) {
            const uint64_t factor = window(bits, LONG_LIMBS + 1, first + 32 * (k + half - skipped));
            carry += factor * x.limb[1 - half] + turn[k];
            turn[k] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    const uint32_t is_short = turn[0] >> 29 & 1;
    quarters += (turn[0] >> 30) + is_short;
    for (int k = 0; k < LONG_LIMBS; k++) turn[k] ^= -is_short;
    turn[0] &= 0x3fffffff;
    const wide half_turns = normalise(with_sign(x, (int)is_short), turn, LONG_LIMBS, 1);
    return sine_series(multiply(half_turns, wide_constant(WIDE_PI, x)), quarters);
}

#define sin_accurate(x) sine_from(x, (x).is_negative ? 2 : 0)
#define cos_accurate(x) sine_from(x, 1)

WEFT_MATH_INLINE wide tan_accurate(operand x)
{
    return is_infinite(x) ? invalid(x) : divide(sin_accurate(x), cos_accurate(x));
}

WEFT_MATH_OUTLINE wide atan2_accurate(operand y, operand x)
{
    if (is_nan(x) || is_nan(y)) return invalid(x);
    const int is_steep = compare(y, x) > 0;
    const wide pi = wide_constant(WIDE_PI, x);
    wide a = with_sign(is_zero(y) ? y : is_steep ? divide(x, y) : divide(y, x), 0);
    if (a.exponent < 0)
        a = odd_series(a, 1);
    else
        a = add(shifted_by(pi, -2), odd_series(divide(add_whole(a, -1), add_whole(a, 1)), 1));
    if (is_steep) a = subtract(shifted_by(pi, -1), a);
    return with_sign(x.is_negative ? subtract(pi, a) : a, y.is_negative);
}

#define atan_accurate(x) atan2_accurate(x, whole(1, x))

WEFT_MATH_OUTLINE wide wide_other_leg(operand x)
{
    if (compare(x, whole(1, x)) > 0) return invalid(x);
    return nth_root(multiply(add_whole(x, -1), add_whole(x, 1)), 2);
}

#define asin_accurate(x) atan2_accurate(x, wide_other_leg(x))
#define acos_accurate(x) atan2_accurate(wide_other_leg(x), x)

/* ---- The error and gamma functions ---- */

/* erf(|x|) below 3, by a series of positive terms; otherwise erfc(|x|), by Laplace's continued
 * fraction. */
WEFT_MATH_OUTLINE wide wide_erf_or_erfc(operand argument, int wants_erfc)
{
    const wide x = with_sign(argument, 0);
    const int is_small = compare(x, whole(3, x)) < 0;
    const wide square = multiply(x, x);
    wide y = x, other = is_small ? x : whole(1, x);
    if (is_small) {
        for (int n = 3; !is_negligible(other, y); n += 2) {
            other = divide_by_whole(multiply(other, shifted_by(square, 1)), n);
            y = add(y, other);
        }
    } else if (x.exponent < 7) {
        for (int n = 10 * x.count * x.count; n > 0; n--) {
            const wide next = add(multiply(x, y), shifted_by(multiply(whole(n, x), other), -1));
            other = y;
            y = next;
        }
        y = shifted_by(divide(other, y), -1);
    }
    y = multiply(multiply(y, wide_constant(WIDE_ERF_SLOPE, x)), exp_accurate(with_sign(square, 1)));
    return is_small == wants_erfc ? subtract(whole(1, x), y) : y;
}

WEFT_MATH_INLINE wide erf_accurate(operand x)
{
    return with_sign(wide_erf_or_erfc(x, 0), x.is_negative);
}

WEFT_MATH_INLINE wide erfc_accurate(operand x)
{
    return x.is_negative ? add_whole(wide_erf_or_erfc(x, 0), 1) : wide_erf_or_erfc(x, 1);
}

/* Of a positive number, by 20 terms of Stirling's series from 256 up. */
WEFT_MATH_OUTLINE wide log_gamma(operand argument)
{
    wide x = argument, product = whole(1, x), sum = whole(0, x);
    for (; x.exponent < 9; x = add_whole(x, 1)) product = multiply(product, x);
    const wide inverse = divide(whole(1, x), x), square = multiply(inverse, inverse);
    for (int k = 19; k >= 0; k--)
        sum = subtract(wide_constant(WIDE_STIRLING + k, x), multiply(sum, square));
    sum = add(multiply(sum, inverse), wide_constant(WIDE_LN_ROOT_TURN, x));
    const wide lead = multiply(shifted_by(add_whole(shifted_by(x, 1), -1), -1), log_accurate(x));
    return subtract(add(subtract(lead, x), sum), log_accurate(product));
}

/* Near its roots this loses as many bits as its argument has, so it always takes all the limbs. */
WEFT_MATH_OUTLINE wide lgamma_accurate(operand x)
{
    if (is_infinite(x) || is_zero(x) || (x.is_negative && is_whole(x))) return infinite(x, 0);
    if (!x.is_negative)
        return is_whole(x) && compare(x, whole(3, x)) < 0 ? whole(0, x) : log_gamma(x);
    const wide pi = wide_constant(WIDE_PI, x), part = shifted_by(modulo_two(shifted_by(x, 1)), -1);
    const wide sine = sine_series(multiply(part.exponent < 0 ? part : add_whole(part, -1), pi), 0);
    return subtract(log_accurate(divide(pi, with_sign(sine, 0))),
                    log_gamma(add_whole(with_sign(x, 0), 1)));
}

WEFT_MATH_INLINE wide tgamma_accurate(operand x)
{
    if (is_zero(x)) return infinite(x, x.is_negative);
    if (x.is_negative && is_whole(x)) return invalid(x);
    return with_sign(exp_accurate(lgamma_accurate(x)), x.is_negative && modulo_two(x).exponent < 1);
}
