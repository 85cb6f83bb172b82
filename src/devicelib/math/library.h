/* The maths library as a C compiler reads it, for numbers of WEFT_MATH_WIDTH bits, and for LANES of
 * them at once. Device code is made of the same files in the same order; see codegen/c/math.c. */
#ifndef WEFT_DEVICELIB_MATH_LIBRARY_H
#define WEFT_DEVICELIB_MATH_LIBRARY_H

#include <stdint.h>

#pragma GCC visibility push(default)
#include <weft/detail/math.h>
#pragma GCC visibility pop

#define WEFT_MATH_INLINE static inline __attribute__((always_inline, unused))
#define WEFT_MATH_OUTLINE static __attribute__((noinline, unused))
#define WEFT_MATH_TABLE __attribute__((aligned(64), unused)) static const
#define WEFT_MATH_APART(function) function
#define WEFT_MATH_HAS_DOUBLES 1
#define WEFT_MATH_IN_DOUBLES(name) weft_math_f64_##name##_rounded
#if defined(__FMA__) || defined(__aarch64__) || defined(__FP_FAST_FMA)
#define WEFT_MATH_FUSES 1
#else
#define WEFT_MATH_FUSES 0
#endif

// clang-format off
#if WEFT_MATH_WIDTH == 32
#define native_fabs __builtin_fabsf
#define native_fma __builtin_fmaf
#define native_sqrt __builtin_sqrtf
#include "constants_f32.h"
#else
#define native_fabs __builtin_fabs
#define native_fma __builtin_fma
#define native_sqrt __builtin_sqrt
#include "constants_f64.h"
#endif
#if LANES > 1
#include "lanes_vector.h"
#else
#include "lanes_scalar.h"
#endif
#include "pairs.h"
#include "constants_series.h"
#include "fast_exp.h"
#include "fast_log.h"
#include "fast_trig.h"
#include "fast_special.h"
#include "fast.h"
#if LANES == 1
#include "wide.h"
#include "accurate.h"
#include "rounded.h"
#endif
// clang-format on

/* weft_math_f64_exp_rounded and weft_math_f64x8_exp_rounded */
#define JOIN_NOW(a, b, c, d, e) a##b##c##d##e
#define JOIN(a, b, c, d, e) JOIN_NOW(a, b, c, d, e)
#define SCALAR_NAME(ending) JOIN(weft_math_f, WIDTH, , , ending)
#define LANES_NAME(lanes, ending) JOIN(weft_math_f, WIDTH, x, lanes, ending)
#define EXPORTED __attribute__((visibility("default")))

#endif
