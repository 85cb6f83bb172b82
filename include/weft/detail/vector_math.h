/* Transcendental functions of vectors. wrounded_f64(exp_rounded, x) and nrounded2_f32(pow_rounded,
 * x, y) come from libweft. Under -fweft-math=fast, wcall_f64(exp, x) and its kin come from glibc's
 * libmvec, under the names that the x86-64 vector ABI gives them, or else from libm, lane by lane.
 * Code without masks ends its rows with scalar calls, so it keeps to libm throughout: an item's
 * result must not depend on where the range was cut. */
#ifndef WEFT_DETAIL_VECTOR_MATH_H
#define WEFT_DETAIL_VECTOR_MATH_H

/* NOLINTBEGIN(bugprone-macro-parentheses): V is a type. */
#define WEFT_CALL_BY_LANE(V, function, first, second, ...)             \
    ({                                                                 \
        V x = first, y __attribute__((unused)) = second;               \
        for (unsigned lane = 0; lane < sizeof x / sizeof x[0]; lane++) \
            x[lane] = function(__VA_ARGS__);                           \
        x;                                                             \
    })
#define WEFT_LIBM1(V, variant, function, a) \
    WEFT_CALL_BY_LANE(V, __builtin_##function, a, x, x[lane])
#define WEFT_LIBM2(V, variant, function, a, b) \
    WEFT_CALL_BY_LANE(V, __builtin_##function, a, b, x[lane], y[lane])

#if WEFT_HAS_MASKS && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define WEFT_CALL1(V, variant, function, a)                            \
    ({                                                                 \
        V WEFT_PASTE(variant, v_##function)(V) __attribute__((const)); \
        WEFT_PASTE(variant, v_##function)(a);                          \
    })
#define WEFT_CALL2(V, variant, function, a, b)                             \
    ({                                                                     \
        V WEFT_PASTE(variant, vv_##function)(V, V) __attribute__((const)); \
        WEFT_PASTE(variant, vv_##function)(a, b);                          \
    })
#else
#define WEFT_CALL1 WEFT_LIBM1
#define WEFT_CALL2 WEFT_LIBM2
#endif

#if WEFT_HAS_AVX2
#define WEFT_ROUNDED(type, lanes, function) \
    WEFT_PASTE(WEFT_PASTE(weft_math_##type##x, lanes), function)
#define WEFT_ROUNDED1(V, type, lanes, function, a)                          \
    ({                                                                      \
        V WEFT_ROUNDED(type, lanes, _##function)(V) __attribute__((const)); \
        WEFT_ROUNDED(type, lanes, _##function)(a);                          \
    })
#define WEFT_ROUNDED2(V, type, lanes, function, a, b)                          \
    ({                                                                         \
        V WEFT_ROUNDED(type, lanes, _##function)(V, V) __attribute__((const)); \
        WEFT_ROUNDED(type, lanes, _##function)(a, b);                          \
    })
#else
#define WEFT_ROUNDED1(V, type, lanes, function, a) \
    WEFT_CALL_BY_LANE(V, weft_math_##type##_##function, a, x, x[lane])
#define WEFT_ROUNDED2(V, type, lanes, function, a, b) \
    WEFT_CALL_BY_LANE(V, weft_math_##type##_##function, a, b, x[lane], y[lane])
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#if WEFT_HAS_AVX512
#define WEFT_MVEC_WF64 _ZGVeN8
#define WEFT_MVEC_WF32 _ZGVdN8
#define WEFT_MVEC_NF32 _ZGVeN16
#else
#define WEFT_MVEC_WF64 _ZGVdN4
#define WEFT_MVEC_WF32 _ZGVbN4
#define WEFT_MVEC_NF32 _ZGVdN8
#endif

#define wcall_f64(name, a) WEFT_CALL1(wf64, WEFT_MVEC_WF64, name, a)
#define wcall2_f64(name, a, b) WEFT_CALL2(wf64, WEFT_MVEC_WF64, name, a, b)
#define ncall_f32(name, a) WEFT_CALL1(nf32, WEFT_MVEC_NF32, name##f, a)
#define ncall2_f32(name, a, b) WEFT_CALL2(nf32, WEFT_MVEC_NF32, name##f, a, b)
#define wcall_f32(name, a) WEFT_CALL1(wf32, WEFT_MVEC_WF32, name##f, a)
#define wcall2_f32(name, a, b) WEFT_CALL2(wf32, WEFT_MVEC_WF32, name##f, a, b)

#define wrounded_f64(name, a) WEFT_ROUNDED1(wf64, f64, WEFT_WIDE_LANES, name, a)
#define wrounded2_f64(name, a, b) WEFT_ROUNDED2(wf64, f64, WEFT_WIDE_LANES, name, a, b)
#define wrounded_f32(name, a) WEFT_ROUNDED1(wf32, f32, WEFT_WIDE_LANES, name, a)
#define wrounded2_f32(name, a, b) WEFT_ROUNDED2(wf32, f32, WEFT_WIDE_LANES, name, a, b)
#define nrounded_f32(name, a) WEFT_ROUNDED1(nf32, f32, WEFT_NARROW_LANES, name, a)
#define nrounded2_f32(name, a, b) WEFT_ROUNDED2(nf32, f32, WEFT_NARROW_LANES, name, a, b)

#endif
