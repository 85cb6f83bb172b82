/* The functions of reals whose results are exact, for the type that vector_type.h is defining. */
#define WEFT_BY_LANE(result)                                          \
    for (int lane = 0; lane < WEFT_LANES; lane++) x[lane] = (result); \
    return x

#define WEFT_NEON1(name, x)                                               \
    __asm__(#name " " WEFT_NEON(0) ", " WEFT_NEON(1) : "=w"(x) : "w"(x)); \
    return x
#define WEFT_NEON2(name, x, y)                                         \
    __asm__(#name " " WEFT_NEON(0) ", " WEFT_NEON(1) ", " WEFT_NEON(2) \
            : "=w"(x)                                                  \
            : "w"(x), "w"(y));                                         \
    return x

#if WEFT_HAS_AVX512
#define WEFT_ROUND(name, mode, neon) return (V)X86(roundscale)((R)x, mode)
#elif WEFT_HAS_AVX2
#define WEFT_ROUND(name, mode, neon) return (V)X86(round)((R)x, mode)
#elif defined(WEFT_NEON)
#define WEFT_ROUND(name, mode, neon) WEFT_NEON1(neon, x)
#else
#define WEFT_ROUND(name, mode, neon) WEFT_BY_LANE(WEFT_LIBM(name)(x[lane]))
#endif

#if WEFT_USES(min) || WEFT_USES(max) || WEFT_USES(fmin) || WEFT_USES(fmax)
/* See weft_min_f64. */
WEFT_INLINE V OP(min)(V a, V b)
{
#ifdef WEFT_NEON
    WEFT_NEON2(fmin, a, b);
#else
    return (V)((U)OP(lesser)(a, b) | (U)OP(lesser)(b, a));
#endif
}

WEFT_INLINE V OP(max)(V a, V b)
{
#ifdef WEFT_NEON
    WEFT_NEON2(fmax, a, b);
#else
    return -OP(min)(-a, -b);
#endif
}

WEFT_INLINE V OP(fmin)(V a, V b)
{
#if WEFT_HAS_AVX512
    return (V)X86(range)((R)a, (R)b, 4); /* the lesser, with its own sign */
#elif defined(WEFT_NEON)
    WEFT_NEON2(fminnm, a, b);
#else
    return OP(min)(OP(select)(OP(ne)(a, a), b, a), OP(select)(OP(ne)(b, b), a, b));
#endif
}

WEFT_INLINE V OP(fmax)(V a, V b)
{
#if WEFT_HAS_AVX512
    return (V)X86(range)((R)a, (R)b, 5);
#elif defined(WEFT_NEON)
    WEFT_NEON2(fmaxnm, a, b);
#else
    return -OP(fmin)(-a, -b);
#endif
}
#endif

WEFT_INLINE V OP(fabs)(V x)
{
    return (V)((U)x & ~(U)OP(splat)(-0.0F));
}

WEFT_INLINE V OP(copysign)(V x, V sign)
{
    return (V)((U)OP(fabs)(x) | ((U)sign & (U)OP(splat)(-0.0F)));
}

WEFT_INLINE V OP(sqrt)(V x)
{
#ifdef X86
    return (V)X86(sqrt)((R)x);
#elif defined(WEFT_NEON)
    WEFT_NEON1(fsqrt, x);
#else
    WEFT_BY_LANE(WEFT_LIBM(sqrt)(x[lane]));
#endif
}

WEFT_INLINE V OP(fma)(V x, V y, V z)
{
#if WEFT_HAS_AVX2
    return (V)X86(fmadd)((R)x, (R)y, (R)z);
#elif defined(WEFT_NEON)
    __asm__("fmla " WEFT_NEON(0) ", " WEFT_NEON(1) ", " WEFT_NEON(2) : "+w"(z) : "w"(x), "w"(y));
    return z;
#else
    WEFT_BY_LANE(WEFT_LIBM(fma)(x[lane], y[lane], z[lane]));
#endif
}

#if WEFT_USES(floor) || WEFT_USES(ceil) || WEFT_USES(trunc) || WEFT_USES(rint) || WEFT_USES(round)
WEFT_INLINE V OP(floor)(V x)
{
    WEFT_ROUND(floor, WEFT_DOWNWARD, frintm);
}

WEFT_INLINE V OP(ceil)(V x)
{
    WEFT_ROUND(ceil, WEFT_UPWARD, frintp);
}

WEFT_INLINE V OP(trunc)(V x)
{
    WEFT_ROUND(trunc, WEFT_TOWARD_ZERO, frintz);
}

WEFT_INLINE V OP(rint)(V x)
{
    WEFT_ROUND(rint, WEFT_TO_NEAREST, frintn);
}

/* Adding the number just below a half carries exactly the halves and above into the next integer.
 */
WEFT_INLINE V OP(round)(V x)
{
    return OP(trunc)(x + OP(copysign)((V)((U)OP(splat)(0.5F) - 1), x));
}
#endif

/* The terms join as many of `count` partial results, from `position` on. Only in a nest of several
 * rows may those wrap round. */
#define WEFT_REDUCE_IN_LANES(update, identity)                           \
    term = OP(select)(mask, term, OP(splat)(identity));                  \
    position &= count - 1;                                               \
    if (may_wrap && __builtin_expect(position + WEFT_LANES > count, 0))  \
        for (int lane = 0; lane < WEFT_LANES; lane++)                    \
            partials[(position + lane) & (count - 1)] update term[lane]; \
    else                                                                 \
        WEFT_AT(V, partials + position) update term

#if WEFT_USES(reduce_sum) || WEFT_USES(reduce_product)
WEFT_INLINE void OP(reduce_sum)(T *partials, int count, int64_t position, bool may_wrap, V term,
                                F(mask) mask)
{
    WEFT_REDUCE_IN_LANES(+=, -0.0F);
}

WEFT_INLINE void OP(reduce_product)(T *partials, int count, int64_t position, bool may_wrap, V term,
                                    F(mask) mask)
{
    WEFT_REDUCE_IN_LANES(*=, 1);
}
#endif

#undef WEFT_REDUCE_IN_LANES
#undef WEFT_BY_LANE
#undef WEFT_ROUND
#undef WEFT_NEON1
#undef WEFT_NEON2
