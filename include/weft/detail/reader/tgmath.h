/* What weftcc reads in place of <tgmath.h>, since each compiler's own needs that compiler. A file's
 * host code is compiled with the real header. */
#ifndef WEFT_DETAIL_READER_TGMATH_H
#define WEFT_DETAIL_READER_TGMATH_H

#include <complex.h>
#include <math.h>

/* An integer counts as a double. */
#define WEFT_REAL_(x) _Generic((x), float: 0.0F, long double: 0.0L, default: 0.0)
#define WEFT_GENERIC_(name, like) \
    _Generic(like, float: name##f, long double: name##l, default: name)
#define WEFT_GENERIC_1_(name, x) WEFT_GENERIC_(name, (x))
#define WEFT_GENERIC_2_(name, x, y) WEFT_GENERIC_(name, WEFT_REAL_(x) + WEFT_REAL_(y))
// clang-format off
#define WEFT_FLOATING_(x)                                                                      \
    _Generic((x), float _Complex: (float _Complex)0, double _Complex: (double _Complex)0,      \
             long double _Complex: (long double _Complex)0, float: 0.0F, long double: 0.0L,    \
             default: 0.0)
#define WEFT_EITHER_(real, name, like)                                                         \
    _Generic(like, float _Complex: name##f, double _Complex: name, long double _Complex: name##l, \
             float: real##f, long double: real##l, default: real)
// clang-format on

#define acos(x) WEFT_EITHER_(acos, cacos, (x))(x)
#define asin(x) WEFT_EITHER_(asin, casin, (x))(x)
#define atan(x) WEFT_EITHER_(atan, catan, (x))(x)
#define acosh(x) WEFT_EITHER_(acosh, cacosh, (x))(x)
#define asinh(x) WEFT_EITHER_(asinh, casinh, (x))(x)
#define atanh(x) WEFT_EITHER_(atanh, catanh, (x))(x)
#define cos(x) WEFT_EITHER_(cos, ccos, (x))(x)
#define sin(x) WEFT_EITHER_(sin, csin, (x))(x)
#define tan(x) WEFT_EITHER_(tan, ctan, (x))(x)
#define cosh(x) WEFT_EITHER_(cosh, ccosh, (x))(x)
#define sinh(x) WEFT_EITHER_(sinh, csinh, (x))(x)
#define tanh(x) WEFT_EITHER_(tanh, ctanh, (x))(x)
#define exp(x) WEFT_EITHER_(exp, cexp, (x))(x)
#define log(x) WEFT_EITHER_(log, clog, (x))(x)
#define sqrt(x) WEFT_EITHER_(sqrt, csqrt, (x))(x)
#define fabs(x) WEFT_EITHER_(fabs, cabs, (x))(x)
#define carg(x) WEFT_EITHER_(carg, carg, (x))(x)
#define cimag(x) WEFT_EITHER_(cimag, cimag, (x))(x)
#define conj(x) WEFT_EITHER_(conj, conj, (x))(x)
#define cproj(x) WEFT_EITHER_(cproj, cproj, (x))(x)
#define creal(x) WEFT_EITHER_(creal, creal, (x))(x)
#define cbrt(x) WEFT_GENERIC_1_(cbrt, x)(x)
#define ceil(x) WEFT_GENERIC_1_(ceil, x)(x)
#define erf(x) WEFT_GENERIC_1_(erf, x)(x)
#define erfc(x) WEFT_GENERIC_1_(erfc, x)(x)
#define exp2(x) WEFT_GENERIC_1_(exp2, x)(x)
#define expm1(x) WEFT_GENERIC_1_(expm1, x)(x)
#define floor(x) WEFT_GENERIC_1_(floor, x)(x)
#define ilogb(x) WEFT_GENERIC_1_(ilogb, x)(x)
#define lgamma(x) WEFT_GENERIC_1_(lgamma, x)(x)
#define llrint(x) WEFT_GENERIC_1_(llrint, x)(x)
#define llround(x) WEFT_GENERIC_1_(llround, x)(x)
#define log10(x) WEFT_GENERIC_1_(log10, x)(x)
#define log1p(x) WEFT_GENERIC_1_(log1p, x)(x)
#define log2(x) WEFT_GENERIC_1_(log2, x)(x)
#define logb(x) WEFT_GENERIC_1_(logb, x)(x)
#define lrint(x) WEFT_GENERIC_1_(lrint, x)(x)
#define lround(x) WEFT_GENERIC_1_(lround, x)(x)
#define nearbyint(x) WEFT_GENERIC_1_(nearbyint, x)(x)
#define rint(x) WEFT_GENERIC_1_(rint, x)(x)
#define round(x) WEFT_GENERIC_1_(round, x)(x)
#define tgamma(x) WEFT_GENERIC_1_(tgamma, x)(x)
#define trunc(x) WEFT_GENERIC_1_(trunc, x)(x)
#define pow(x, y) WEFT_EITHER_(pow, cpow, WEFT_FLOATING_(x) + WEFT_FLOATING_(y))(x, y)
#define atan2(x, y) WEFT_GENERIC_2_(atan2, x, y)(x, y)
#define copysign(x, y) WEFT_GENERIC_2_(copysign, x, y)(x, y)
#define fdim(x, y) WEFT_GENERIC_2_(fdim, x, y)(x, y)
#define fmax(x, y) WEFT_GENERIC_2_(fmax, x, y)(x, y)
#define fmin(x, y) WEFT_GENERIC_2_(fmin, x, y)(x, y)
#define fmod(x, y) WEFT_GENERIC_2_(fmod, x, y)(x, y)
#define hypot(x, y) WEFT_GENERIC_2_(hypot, x, y)(x, y)
#define nextafter(x, y) WEFT_GENERIC_2_(nextafter, x, y)(x, y)
#define remainder(x, y) WEFT_GENERIC_2_(remainder, x, y)(x, y)
#define frexp(x, y) WEFT_GENERIC_1_(frexp, x)(x, y)
#define ldexp(x, y) WEFT_GENERIC_1_(ldexp, x)(x, y)
#define scalbn(x, y) WEFT_GENERIC_1_(scalbn, x)(x, y)
#define scalbln(x, y) WEFT_GENERIC_1_(scalbln, x)(x, y)
#define nexttoward(x, y) WEFT_GENERIC_1_(nexttoward, x)(x, y)
#define remquo(x, y, quotient) WEFT_GENERIC_2_(remquo, x, y)(x, y, quotient)
#define fma(x, y, z) WEFT_GENERIC_2_(fma, WEFT_REAL_(x) + WEFT_REAL_(y), z)(x, y, z)

/* GCC takes the C library's header, which has C23's too. Clang's own does not. */
#if !defined __clang__ && (defined _GNU_SOURCE || __STDC_VERSION__ > 201710L)
#define exp10(x) WEFT_GENERIC_1_(exp10, x)(x)
#define roundeven(x) WEFT_GENERIC_1_(roundeven, x)(x)
#define fminimum(x, y) WEFT_GENERIC_2_(fminimum, x, y)(x, y)
#define fmaximum(x, y) WEFT_GENERIC_2_(fmaximum, x, y)(x, y)
#define fminimum_num(x, y) WEFT_GENERIC_2_(fminimum_num, x, y)(x, y)
#define fmaximum_num(x, y) WEFT_GENERIC_2_(fmaximum_num, x, y)(x, y)
#endif

#endif
