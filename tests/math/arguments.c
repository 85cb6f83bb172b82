/* Arguments: the special ones, seeded ones, and ones that are hard to round. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "oracle.h"

static uint64_t next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static uint64_t seed(topic t, uint64_t batch)
{
    uint64_t state = batch << 16 | (uint64_t)t.function << 8 | (uint64_t)t.type->precision;
    return next(&state);
}

static int between(uint64_t *state, int least, int greatest)
{
    return least + (int)(next(state) % (uint64_t)(greatest - least + 1));
}

static double with_exponent(uint64_t *state, int least, int greatest)
{
    const uint64_t bits = next(state);
    return ldexp((1 + (double)(bits >> 12) * 0x1p-52) * (bits & 1 ? -1 : 1),
                 between(state, least, greatest));
}

static double held(topic t, double x)
{
    return t.type->precision == FLT_MANT_DIG ? (float)x : x;
}

static bool is(topic t, const char *name)
{
    const char *own = function_name(t.function);
    return *own == *name && strcmp(own, name) == 0;
}

static int least_exponent(topic t)
{
    return 2 - t.type->bias - t.type->precision;
}

static double last_place(topic t, double x)
{
    return ldexp(1, (int)fmax(logb(x) + 1 - t.type->precision, least_exponent(t)));
}

/* ---- Special values, each with both signs and with its two neighbours ---- */

// clang-format off
static const double specials[] = {
    0, 1, 2, 3, 0.5, INFINITY, NAN, DBL_MAX, DBL_MIN, FLT_MAX, FLT_MIN, 0x1p23, 0x1p24, 0x1p52,
    0x1p53, 0x1.8p-148, 0x1.8p-1073,
    /* Only functions of one argument get the rest. */
    0.25, 0x1p-9, 0x1p-27, 0x1p-56, 0x1p-60, 0x1p-900, 6, 9, 10, 11, 12, 20, 22, 23, 26, 27, 28, 40,
    64, 70, 87, 89, 90, 104, 128, 149, 150, 172, 256, 660, 708, 710, 711, 746, 1000, 1024, 1074,
    1075, 2048, 0x1p48, 0x1p60, 0x1p106, 0x1p122, 0x1p123, 0x1p900, 0x1p1018, 0x1p1019, 0x1.8p23,
    0x1.8p52, 1e22, M_PI, M_PI_2, M_PI_4, M_E, M_SQRT2, M_LN2 / 512, M_PI / 1024, 128 * M_LN2,
    129 * M_LN2, 150 * M_LN2, 1024 * M_LN2, 1025 * M_LN2, 1075 * M_LN2, 10.0542, 27.226, 35.0401,
    171.62437695630272, 2.4570247382208006, 0x1.6ac5b262ca1ffp849, 0x1.f37c8ap95};
// clang-format on
enum { PAIRED = 6 * 17, SPECIALS = 6 * sizeof specials / sizeof *specials };

static double special(topic t, uint64_t k)
{
    double x = held(t, specials[k / 6]);
    if (isfinite(x)) x = held(t, x + (double)((int)(k % 3) - 1) * last_place(t, x));
    return k % 6 < 3 ? x : -x;
}

int special_batches(topic t)
{
    return (t.function < unary_count ? SPECIALS : PAIRED * PAIRED) / BATCH + 1;
}

void special_arguments(topic t, uint64_t batch, double *x, double *y)
{
    for (uint64_t k = 0, n = batch * BATCH; k < BATCH; k++, n++) {
        x[k] = t.function >= unary_count ? special(t, n % PAIRED)
               : n < SPECIALS            ? special(t, n)
                                         : 1;
        y[k] = t.function >= unary_count ? special(t, n / PAIRED % PAIRED) : x[k];
    }
}

/* ---- Seeded arguments ---- */

static double seeded(topic t, uint64_t *state)
{
    const int kind = between(state, 0, 63), precision = t.type->precision;
    double x = kind == 0   ? with_exponent(state, least_exponent(t), t.type->bias)
               : kind < 8  ? with_exponent(state, -precision - 8, precision + 2)
               : kind < 16 ? 1 + with_exponent(state, -precision, -1)
               : kind < 24 ? with_exponent(state, -12, precision == FLT_MANT_DIG ? 6 : 9)
                           : with_exponent(state, -5, 4);
    if (between(state, 0, 255) == 0) return held(t, x);
    if (is(t, "asin") || is(t, "acos") || is(t, "atanh")) x = fabs(x) > 1 ? 1 / x : x;
    if (kind == 1 && is(t, "erfc")) x = 24 + 2 * fabs(with_exponent(state, 0, 0));
    if (kind < 4 && (is(t, "sin") || is(t, "cos") || is(t, "tan")))
        x = kind == 1 ? rint(with_exponent(state, 0, 26)) * M_PI_2
                      : with_exponent(state, precision - 2, t.type->bias);
    if (is(t, "acosh")) x = fabs(x) < 1 ? 1 / fabs(x) : fabs(x);
    if (is(t, "log1p") && x < -1) x = 1 / x;
    const bool is_positive = is(t, "log") || is(t, "log2") || is(t, "log10") || is(t, "pow") ||
                             is(t, "lgamma") || is(t, "tgamma");
    return held(t, is_positive ? fabs(x) : x);
}

/* Half of all powers have results that are spread over the whole range. */
static double second_argument(topic t, uint64_t *state, double x)
{
    if (t.function < unary_count) return x;
    const double y = with_exponent(state, -4, 3);
    if (!is(t, "pow")) return held(t, next(state) & 1 ? x * y : seeded(t, state));
    if (x < 0) return rint(y);
    const double result = between(state, least_exponent(t) - 2, t.type->bias + 2) + y / 16;
    return held(t, next(state) & 1 ? y : result / log2(x));
}

void seeded_arguments(topic t, uint64_t batch, double *x, double *y)
{
    uint64_t state = seed(t, batch);
    for (int k = 0; k < BATCH; k++) {
        x[k] = seeded(t, &state);
        y[k] = second_argument(t, &state, x[k]);
    }
}

/* ---- Hard cases ---- */

/* Results that have one bit too many, or just fit. False if the function has no such family. */
static bool exact_case(topic t, uint64_t *state, double *x, double *y)
{
    const int precision = t.type->precision;
    const int shift = between(state, least_exponent(t), t.type->bias - precision);
    if (is(t, "pow")) {
        const int n = between(state, 2, precision / 3), roots = between(state, 0, 2);
        const double odd =
            (double)((uint64_t)exp2((precision + between(state, 0, 9) / 9.0) / n) | 1);
        const int scale = (next(state) & 1 ? shift : least_exponent(t) - between(state, 0, 2)) / n;
        *x = pow(ldexp(between(state, 0, 7) ? odd : 1, scale), 1 << roots);
        *y = ldexp(n, -roots);
    } else if (is(t, "hypot")) {
        const int64_t size = (int64_t)exp2(precision / 2.0);
        const int64_t m = size * 3 / 4 + (int64_t)(next(state) % (uint64_t)(size / 4));
        const int64_t n = m / 2 + (int64_t)(next(state) % (uint64_t)(m / 2));
        *x = ldexp((double)(m * m - n * n), shift);
        *y = ldexp((double)(2 * m * n), shift);
    } else if (is(t, "atan2")) {
        *y = ldexp(1, between(state, 1, t.type->bias));
        *x = ldexp(*y * 0x1p-8 * between(state, 1, 99), least_exponent(t) + 7);
    } else if (is(t, "cbrt")) {
        *x = *y = ldexp(pow(between(state, 1, 1 << precision / 3), 3), shift / 3 * 3);
    } else {
        return false;
    }
    *x = held(t, *x);
    *y = held(t, *y);
    return true;
}

/* Finds the result nearest to a midpoint among STEPS arguments from x on. They are spaced so that
 * the result moves by at least a place in all, and a cubic through the first four predicts it. The
 * spacing then narrows, which finds far harder cases wherever the function is flat. */
static double search(topic t, double x, double y)
{
    enum { BITS = 256 };
    const int steps = t.type->precision == FLT_MANT_DIG ? 1 << 10 : 1 << 17;
    MPFR_DECL_INIT(value, BITS);
    const double unit = last_place(t, x), first = correctly_rounded(t, x, y);
    if (!isfinite(x) || !isfinite(first) || first == 0) return x;
    for (double stride = ldexp(unit, t.type->precision - 8) / steps;; stride /= steps / 2.0) {
        stride = fmax(stride, unit);
        unsigned __int128 d[4]; /* the fraction of a place, and then its differences */
        for (int k = 0; k < 4; k++) {
            true_value(t, x + k * stride, y, value);
            if (!mpfr_number_p(value)) return x;
            mpfr_div_d(value, value, last_place(t, first), MPFR_RNDN);
            mpfr_abs(value, value, MPFR_RNDN);
            d[k] = 0;
            for (int part = 0; part < 4; part++) {
                mpfr_frac(value, value, MPFR_RNDN);
                mpfr_mul_2si(value, value, 32, MPFR_RNDN);
                d[k] = d[k] << 32 | mpfr_get_ui(value, MPFR_RNDZ);
            }
        }
        for (int order = 1; order < 4; order++)
            for (int k = 3; k >= order; k--) d[k] -= d[k - 1];
        uint64_t least = UINT64_MAX;
        int best = 0;
        for (int k = 0; k < steps; k++, d[0] += d[1], d[1] += d[2], d[2] += d[3]) {
            const uint64_t off = (uint64_t)(d[0] >> 64) - ((uint64_t)1 << 63);
            const uint64_t distance = off >> 63 ? -off : off;
            if (distance >= least) continue;
            least = distance;
            best = k;
        }
        if (stride == unit) return held(t, x + best * stride);
        x = held(t, x + (best - 1) * stride);
    }
}

/* A search is slow, so each serves for 32 places, with both signs and some neighbours. */
void hard_arguments(topic t, uint64_t batch, double *x, double *y)
{
    uint64_t state = ~seed(t, batch);
    for (int k = 0; k < BATCH; k += 32) {
        const double start = seeded(t, &state), second = second_argument(t, &state, start);
        const double found = search(t, start, second);
        for (int n = k; n < k + 32; n++) {
            const double near = isfinite(found) ? ((n >> 1 & 3) - 1) * last_place(t, found) : 0;
            x[n] = held(t, (n % 2 ? -1 : 1) * (found + near));
            y[n] = t.function < unary_count ? x[n] : second;
            if (n >= k + 8 && !exact_case(t, &state, &x[n], &y[n])) x[n] = y[n] = 1;
        }
    }
}
