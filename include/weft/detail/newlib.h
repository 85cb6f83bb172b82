/* GCC's devices take <math.h> from newlib. These stand in for those of its functions that miss C's
 * special values, roundings or Weft's error bounds.
 * Generated files include it, and programs do not. */
#ifndef WEFT_DETAIL_NEWLIB_H
#define WEFT_DETAIL_NEWLIB_H

#include <math.h>

#include <weft/detail/scalar.h>

WEFT_INLINE bool weft_is_odd(double x)
{
    return floor(x) == x && floor(x / 2) != x / 2;
}

WEFT_INLINE double weft_pow(double x, double y)
{
    const double power = pow(x, y);
    return signbit(x) && weft_is_odd(y) ? -fabs(power) : power;
}

/* The logarithm is small between 1 and 2, so exp loses nothing, and each factor is exact. The
 * roundings of the steps from there are carried along. */
static inline double weft_tgamma(double x)
{
    const double whole = floor(x);
    if (x == 0) return 1 / x;
    if (isnan(x) || (x < 0 && x == whole)) return NAN;
    if (x > 172) return INFINITY;
    if (x < -190) return weft_is_odd(whole) ? -0.0 : 0.0;
    double value = exp(lgamma(x - whole + 1)), error = 0;
    for (int k = (int)whole - 1; k >= 1; k--) {
        const double product = value * (x - k);
        error = error * (x - k) + fma(value, x - k, -product);
        value = product;
    }
    for (int k = (int)-whole; k >= 0; k--) {
        const double quotient = value / (x + k);
        error = (error + fma(-quotient, x + k, value)) / (x + k);
        value = quotient;
    }
    return isinf(value) || value == 0 ? value : value + error;
}

WEFT_INLINE double weft_nextafter(double x, double y)
{
    return x == y ? y : nextafter(x, y);
}

WEFT_INLINE float weft_nextafterf(float x, float y)
{
    return x == y ? y : nextafterf(x, y);
}

#define pow weft_pow
#define tgamma weft_tgamma
#define nextafter weft_nextafter
#define nextafterf weft_nextafterf
#define cbrtf(x) ((float)cbrt(x))
#define erfcf(x) ((float)erfc(x))
#define ldexpf(x, exponent) ((float)ldexp(x, exponent))
#define tgammaf(x) ((float)weft_tgamma(x))

#endif
