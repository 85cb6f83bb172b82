/* The functions of <math.h> that Weft rounds correctly, by their number of arguments. Device code
 * reads this once for each type, under other names. */

// clang-format off
#define UNARY_MATH_FUNCTIONS(X)                                                                    \
    X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin) \
    X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(cbrt) X(erf) X(erfc)      \
    X(tgamma) X(lgamma)
#define BINARY_MATH_FUNCTIONS(X) X(pow) X(atan2) X(hypot)
// clang-format on
