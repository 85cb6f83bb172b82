/* Complex products, quotients and functions, in kernel C. weftcc lowers a kernel's to calls of
 * these. C libraries and compilers' run-time libraries each round them in their own way, so in a
 * file whose kernels use them, these also stand in for the libraries': see the end. Infinities and
 * NaNs follow C's Annex G. Nothing here is public. */
#ifndef WEFT_DETAIL_COMPLEX_H
#define WEFT_DETAIL_COMPLEX_H

#include <math.h>
#include <stdbool.h>

#pragma GCC system_header

#define WEFT_PAIR_(T, re, im) __builtin_complex((T)(re), (T)(im))

/* ---- Products and quotients. The operands are a + ib and c + id, and `f` is a suffix. ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses,misc-redundant-expression): T is a type. */
#define WEFT_COMPLEX_ARITHMETIC_(T, f)                                                          \
    static inline bool weft_is_infinite##f##_(T re, T im)                                       \
    {                                                                                           \
        return (fabs##f(re) == INFINITY) | (fabs##f(im) == INFINITY);                           \
    }                                                                                           \
    /* A part of the direction in which an infinite number lies. */                             \
    static inline T weft_direction##f##_(T x)                                                   \
    {                                                                                           \
        return copysign##f(fabs##f(x) == INFINITY ? 1 : 0, x);                                  \
    }                                                                                           \
    static inline T weft_factor##f##_(T x, bool is_of_infinity)                                 \
    {                                                                                           \
        return is_of_infinity ? weft_direction##f##_(x) : x == x ? x : 0;                       \
    }                                                                                           \
    /* For a product whose parts both came out as NaNs, though it may be infinite. */           \
    static inline T _Complex weft_lost_product##f##_(T a, T b, T c, T d)                        \
    {                                                                                           \
        const bool first = weft_is_infinite##f##_(a, b), second = weft_is_infinite##f##_(c, d); \
        const bool overflows =                                                                  \
            weft_is_infinite##f##_(a * c, b * d) | weft_is_infinite##f##_(a * d, b * c);        \
        const T size = first | second | overflows ? INFINITY : NAN;                             \
        a = weft_factor##f##_(a, first), b = weft_factor##f##_(b, first);                       \
        c = weft_factor##f##_(c, second), d = weft_factor##f##_(d, second);                     \
        return WEFT_PAIR_(T, size * (a * c - b * d), size * (a * d + b * c));                   \
    }                                                                                           \
    static inline T _Complex weft_multiply##f##_(T a, T b, T c, T d)                            \
    {                                                                                           \
        T _Complex z = WEFT_PAIR_(T, a * c - b * d, a * d + b * c);                             \
        if (__builtin_expect((__real__ z != __real__ z) & (__imag__ z != __imag__ z), 0))       \
            z = weft_lost_product##f##_(a, b, c, d);                                            \
        return z;                                                                               \
    }                                                                                           \
    /* Likewise for a quotient, which may be infinite or zero. */                               \
    static inline T _Complex weft_lost_quotient##f##_(T a, T b, T c, T d)                       \
    {                                                                                           \
        const T pole = copysign##f(INFINITY, c);                                                \
        if (c == 0 && d == 0) return WEFT_PAIR_(T, pole * a, pole * b);                         \
        T size = NAN;                                                                           \
        if (weft_is_infinite##f##_(a, b) && isfinite(c) && isfinite(d))                         \
            size = INFINITY, a = weft_direction##f##_(a), b = weft_direction##f##_(b);          \
        else if (weft_is_infinite##f##_(c, d) && isfinite(a) && isfinite(b))                    \
            size = 0, c = weft_direction##f##_(c), d = weft_direction##f##_(d);                 \
        return WEFT_PAIR_(T, size * (a * c + b * d), size * (b * c - a * d));                   \
    }                                                                                           \
    /* What -fcx-limited-range asks for. */                                                     \
    static inline T _Complex weft_limited_multiply##f##_(T a, T b, T c, T d)                    \
    {                                                                                           \
        return WEFT_PAIR_(T, a * c - b * d, a * d + b * c);                                     \
    }                                                                                           \
    static inline T _Complex weft_limited_divide##f##_(T a, T b, T c, T d)                      \
    {                                                                                           \
        const T norm = c * c + d * d;                                                           \
        return WEFT_PAIR_(T, (a * c + b * d) / norm, (b * c - a * d) / norm);                   \
    }                                                                                           \
    static inline T _Complex weft_cproj##f##_(T _Complex z)                                     \
    {                                                                                           \
        if (!weft_is_infinite##f##_(__real__ z, __imag__ z)) return z;                          \
        return WEFT_PAIR_(T, INFINITY, copysign##f(0, __imag__ z));                             \
    }                                                                                           \
    static inline T weft_cabs##f##_(T _Complex z)                                               \
    {                                                                                           \
        return hypot##f(__real__ z, __imag__ z);                                                \
    }                                                                                           \
    static inline T weft_carg##f##_(T _Complex z)                                               \
    {                                                                                           \
        return atan2##f(__imag__ z, __real__ z);                                                \
    }

WEFT_COMPLEX_ARITHMETIC_(double, )
WEFT_COMPLEX_ARITHMETIC_(float, f)

/* No product of floats leaves the range of a double. */
static inline float _Complex weft_dividef_(float a, float b, float c, float d)
{
    float _Complex z = (float _Complex)weft_limited_divide_(a, b, c, d);
    if (__builtin_expect((__real__ z != __real__ z) & (__imag__ z != __imag__ z), 0))
        z = weft_lost_quotientf_(a, b, c, d);
    return z;
}

/* Smith's method, scaled at the ends of the range after Baudin and Smith (2012). The thresholds are
 * those that give the bits of GCC 12's library on x86-64. */
static inline double _Complex weft_divide_(double a, double b, double c, double d)
{
    const double least = 0x1p-1022, large = 0x1.fffffffffffffp1022, roomy = large * 0x1p-52;
    const bool is_steep = fabs(c) < fabs(d);
    const double size = fabs(is_steep ? d : c);
    const bool has_tiny_part =
        ((fabs(a) < least) & (fabs(b) < roomy)) | ((fabs(b) < least) & (fabs(a) < roomy));
    const bool grows = (size < 0x1p-52) | (has_tiny_part & (size < roomy));
    const double scale = size >= large ? 0.5 : grows ? 0x1p52 : 1;
    a *= scale, b *= scale, c *= scale, d *= scale;

    const double major = is_steep ? d : c, minor = is_steep ? c : d;
    const double ratio = minor / major, divisor = minor * ratio + major;
    double a_share = a * ratio, b_share = b * ratio;
    if (!(fabs(ratio) > least)) a_share = minor * (a / major), b_share = minor * (b / major);
    double _Complex z = WEFT_PAIR_(double, (is_steep ? a_share + b : b_share + a) / divisor,
                                   (is_steep ? b_share - a : b - a_share) / divisor);
    if (__builtin_expect((__real__ z != __real__ z) & (__imag__ z != __imag__ z), 0))
        z = weft_lost_quotient_(a, b, c, d);
    return z;
}
/* NOLINTEND(bugprone-macro-parentheses,misc-redundant-expression) */

/* ---- Functions ---- */

/* Past this, exp(x) may overflow where its product with a sine does not. */
#define WEFT_LARGE_EXPONENT_ 709

static inline double _Complex weft_cexp_(double _Complex z)
{
    const double x = __real__ z, y = __imag__ z;
    if (isinf(x) && !isfinite(y))
        return x < 0 ? WEFT_PAIR_(double, 0, 0) : WEFT_PAIR_(double, x, NAN);
    const bool is_large = x > WEFT_LARGE_EXPONENT_;
    const double size = exp(is_large ? x / 2 : x), rest = is_large ? size : 1;
    return WEFT_PAIR_(double, size *cos(y) * rest, y == 0 ? y : size * sin(y) * rest);
}

static inline double _Complex weft_clog_(double _Complex z)
{
    const double x = fabs(__real__ z), y = fabs(__imag__ z), angle = weft_carg_(z);
    const double major = x < y ? y : x, minor = x < y ? x : y;
    if (major > 0.5 && major < 2)
        return WEFT_PAIR_(double, log1p((major - 1) * (major + 1) + minor * minor) / 2, angle);
    const double ln_2 = 0x1.62e42fefa39efp-1;
    const bool is_huge = major > 0x1p1000, is_tiny = major < 0x1p-1000;
    const double scale = is_huge ? 0x1p-64 : is_tiny ? 0x1p64 : 1;
    const double shift = is_huge ? 64 * ln_2 : is_tiny ? -64 * ln_2 : 0;
    return WEFT_PAIR_(double, log(hypot(x * scale, y * scale)) + shift, angle);
}

static inline double _Complex weft_csqrt_(double _Complex z)
{
    const double x = fabs(__real__ z), y = __imag__ z;
    if (isinf(y)) return WEFT_PAIR_(double, INFINITY, y);
    if (x == 0 && y == 0) return WEFT_PAIR_(double, 0, y);
    const double sum = x + fabs(y), root = sum > 0x1p1000 ? 0.5 : sum < 0x1p-1000 ? 0x1p32 : 1;
    const double scale = root * root;
    const double major = sqrt((x * scale + hypot(x * scale, y * scale)) / 2) / root;
    const double minor = fabs(y) / (2 * major);
    return __real__ z < 0 ? WEFT_PAIR_(double, minor, copysign(major, y))
                          : WEFT_PAIR_(double, major, copysign(minor, y));
}

static inline double _Complex weft_cpow_(double _Complex z, double _Complex w)
{
    z = weft_clog_(z);
    return weft_cexp_(weft_multiply_(__real__ w, __imag__ w, __real__ z, __imag__ z));
}

/* A zero stays one, whatever it is multiplied by. */
static inline double weft_term_(double hyperbolic, double circular, double rest)
{
    if (hyperbolic != 0 && circular != 0) return hyperbolic * circular * rest;
    return copysign(0, hyperbolic) * copysign(1, circular);
}

static inline double _Complex weft_hyperbolic_(double x, double y, bool is_odd)
{
    if (isinf(x) && !isfinite(y)) return WEFT_PAIR_(double, INFINITY, NAN);
    const bool is_large = fabs(x) > WEFT_LARGE_EXPONENT_;
    const double half = is_large ? x / 2 : x;
    const double even = cosh(half), odd = sinh(half), rest = is_large ? 2 * even : 1;
    return WEFT_PAIR_(double, weft_term_(is_odd ? odd : even, cos(y), rest),
                      weft_term_(is_odd ? even : odd, sin(y), rest));
}

static inline double _Complex weft_csinh_(double _Complex z)
{
    return weft_hyperbolic_(__real__ z, __imag__ z, true);
}

static inline double _Complex weft_ccosh_(double _Complex z)
{
    return weft_hyperbolic_(__real__ z, __imag__ z, false);
}

/* Kahan's form, in which nothing cancels. */
static inline double _Complex weft_ctanh_(double _Complex z)
{
    const double x = __real__ z, y = __imag__ z;
    if (isinf(x) && !isfinite(y)) return WEFT_PAIR_(double, copysign(1, x), 0);
    const double t = tan(y), secant_2 = 1 + t * t;
    if (fabs(x) > 22 && isfinite(y))
        return WEFT_PAIR_(double, copysign(1, x), 4 * t / secant_2 * exp(-2 * fabs(x)));
    const double s = sinh(x), divisor = 1 + secant_2 * s * s;
    return WEFT_PAIR_(double, x == 0 ? x : secant_2 * sqrt(1 + s * s) * s / divisor,
                      y == 0 ? y : t / divisor);
}

static inline double _Complex weft_csin_(double _Complex z)
{
    z = weft_hyperbolic_(-__imag__ z, __real__ z, true);
    return WEFT_PAIR_(double, __imag__ z, -__real__ z);
}

static inline double _Complex weft_ccos_(double _Complex z)
{
    return weft_hyperbolic_(-__imag__ z, __real__ z, false);
}

static inline double _Complex weft_ctan_(double _Complex z)
{
    z = weft_ctanh_(WEFT_PAIR_(double, -__imag__ z, __real__ z));
    return WEFT_PAIR_(double, __imag__ z, -__real__ z);
}

#define WEFT_COMPLEX_FUNCTIONS_(X) \
    X(cexp) X(clog) X(csqrt) X(csin) X(ccos) X(ctan) X(csinh) X(ccosh) X(ctanh)

#define WEFT_THROUGH_DOUBLE_(name)                                 \
    static inline float _Complex weft_##name##f_(float _Complex z) \
    {                                                              \
        return (float _Complex)weft_##name##_(z);                  \
    }

WEFT_COMPLEX_FUNCTIONS_(WEFT_THROUGH_DOUBLE_)

static inline float _Complex weft_cpowf_(float _Complex z, float _Complex w)
{
    return (float _Complex)weft_cpow_(z, w);
}

/* ---- Direct calls ---- */

#ifndef WEFT_FRONT_END_
/* The symbol is local, so the program's other files keep the library's function. */
#define WEFT_STAND_IN_(symbol, function)                                                    \
    static __typeof__(function) *const weft_keep_##symbol __attribute__((used)) = function; \
    __asm__(".set " #symbol ", " #function);
#define WEFT_STAND_IN_BOTH_(name) \
    WEFT_STAND_IN_(name, weft_##name##_) WEFT_STAND_IN_(name##f, weft_##name##f_)

WEFT_STAND_IN_(__muldc3, weft_multiply_)
WEFT_STAND_IN_(__mulsc3, weft_multiplyf_)
WEFT_STAND_IN_(__divdc3, weft_divide_)
WEFT_STAND_IN_(__divsc3, weft_dividef_)
WEFT_STAND_IN_BOTH_(cabs)
WEFT_STAND_IN_BOTH_(carg)
WEFT_STAND_IN_BOTH_(cpow)
WEFT_COMPLEX_FUNCTIONS_(WEFT_STAND_IN_BOTH_)
#endif

#endif
