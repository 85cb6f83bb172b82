/* libweft's correctly rounded functions, as weftcc's scalar CPU code calls them. Generated files
 * include it, and programs do not. */
#ifndef WEFT_DETAIL_MATH_H
#define WEFT_DETAIL_MATH_H

#include <weft/detail/math_list.h>

#define WEFT_DECLARE_UNARY(name)                                        \
    float weft_math_f32_##name##_rounded(float) __attribute__((const)); \
    double weft_math_f64_##name##_rounded(double) __attribute__((const));
#define WEFT_DECLARE_BINARY(name)                                              \
    float weft_math_f32_##name##_rounded(float, float) __attribute__((const)); \
    double weft_math_f64_##name##_rounded(double, double) __attribute__((const));

UNARY_MATH_FUNCTIONS(WEFT_DECLARE_UNARY)
BINARY_MATH_FUNCTIONS(WEFT_DECLARE_BINARY)

#endif
