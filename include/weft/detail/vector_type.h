/* One type of vector, V, of scalars T, and its arithmetic. vector_family.h includes this after
 * defining WEFT_BYTES and WEFT_KIND. OP(select) is wselect_f64 or its kin. X86(add) is the
 * intrinsic for a register of reals R of V's size, and is defined where there is one. */
#if WEFT_BYTES == 8
#define WEFT_REAL_SUFFIX pd
#define WEFT_INTEGER_SUFFIX epi64
#define WEFT_X86_REAL double
#define WEFT_X86_LANE long long
#define WEFT_BITS_TYPE F(u64)
#if WEFT_KIND == 'f'
#define T double
#define WEFT_SUFFIX f64
#define WEFT_LIBM(name) __builtin_##name
#define WEFT_X86_SUFFIX pd
#elif WEFT_KIND == 'i'
#define T int64_t
#define WEFT_SUFFIX i64
#define WEFT_X86_SUFFIX epi64
#else
#define T uint64_t
#define WEFT_SUFFIX u64
#define WEFT_X86_SUFFIX epu64
#endif
#else
#define WEFT_REAL_SUFFIX ps
#define WEFT_INTEGER_SUFFIX epi32
#define WEFT_X86_REAL float
#define WEFT_X86_LANE int
#define WEFT_BITS_TYPE F(u32)
#if WEFT_KIND == 'f'
#define T float
#define WEFT_SUFFIX f32
#define WEFT_LIBM(name) __builtin_##name##f
#define WEFT_X86_SUFFIX ps
#elif WEFT_KIND == 'i'
#define T int32_t
#define WEFT_SUFFIX i32
#define WEFT_X86_SUFFIX epi32
#else
#define T uint32_t
#define WEFT_SUFFIX u32
#define WEFT_X86_SUFFIX epu32
#endif
#endif

#define V F(WEFT_SUFFIX)
#define U WEFT_BITS_TYPE

#if WEFT_BYTES * WEFT_LANES == 64
#define WEFT_X86_BITS 512
#elif WEFT_BYTES * WEFT_LANES == 32
#define WEFT_X86_BITS 256
#elif WEFT_BYTES * WEFT_LANES == 16 && defined(__SSE2__)
#define WEFT_X86_BITS 128
#endif
#ifdef WEFT_X86_BITS
#define X86 WEFT_X86
#define R WEFT_X86_REAL __attribute__((vector_size(sizeof(V))))
#define RI long long __attribute__((vector_size(sizeof(V))))
#endif

/* NEON's instructions are named, since <arm_neon.h> takes longer to read than a kernel to compile.
 */
#if defined(__aarch64__) && defined(__ARM_NEON)
#if WEFT_BYTES == 8
#define WEFT_NEON(operand) "%" #operand ".2d"
#elif WEFT_LANES == 4
#define WEFT_NEON(operand) "%" #operand ".4s"
#else
#define WEFT_NEON(operand) "%" #operand ".2s"
#endif
#endif

/* Subtracting zero keeps the sign of a zero. */
WEFT_INLINE V OP(splat)(T x)
{
    return x - (V){0};
}

WEFT_INLINE V OP(count)(void)
{
    return (V){WEFT_LIST(WEFT_ITSELF)};
}

#if WEFT_HAS_AVX512 && WEFT_KIND == 'f'
#define WEFT_COMPARE(op, name) WEFT_X86_COMPARE_REALS((R)a, (R)b, WEFT_REAL_##name)
#elif WEFT_HAS_AVX512
#define WEFT_COMPARE(op, name) WEFT_X86_COMPARE_INTEGERS((RI)a, (RI)b, WEFT_INTEGER_##name)
#elif WEFT_BYTES < WEFT_LANE_BYTES
#define WEFT_COMPARE(op, name) WEFT_TO_64(wmask, (wi32)(a op b))
#else
#define WEFT_COMPARE(op, name) (F(mask))(a op b)
#endif

WEFT_INLINE F(mask) OP(eq)(V a, V b)
{
    return WEFT_COMPARE(==, EQ);
}

WEFT_INLINE F(mask) OP(ne)(V a, V b)
{
    return WEFT_COMPARE(!=, NE);
}

WEFT_INLINE F(mask) OP(lt)(V a, V b)
{
    return WEFT_COMPARE(<, LT);
}

WEFT_INLINE F(mask) OP(le)(V a, V b)
{
    return WEFT_COMPARE(<=, LE);
}

WEFT_INLINE V OP(select)(F(mask) mask, V yes, V no)
{
#if WEFT_HAS_AVX512
    return (V)X86(mask_blend)(mask, (R)no, (R)yes);
#elif WEFT_HAS_AVX2
    return (V)X86(blendv)((R)no, (R)yes, (R) __builtin_convertvector(mask, U));
#else
    const U bits = __builtin_convertvector(mask, U);
    return (V)((bits & (U)yes) | (~bits & (U)no));
#endif
}

#if defined(X86) && WEFT_KIND == 'f'
#define WEFT_EXTREME(name, a_wins) (V) X86(name)((R)a, (R)b)
#elif WEFT_HAS_AVX512 || (WEFT_HAS_AVX2 && WEFT_BYTES == 4)
#define WEFT_EXTREME(name, a_wins) (V) WEFT_X86_EXTREME(name)((RI)a, (RI)b)
#else
#define WEFT_EXTREME(name, a_wins) OP(select)(a_wins, a, b)
#endif

/* a < b ? a : b */
WEFT_INLINE V OP(lesser)(V a, V b)
{
    return WEFT_EXTREME(min, OP(lt)(a, b));
}

/* a > b ? a : b */
WEFT_INLINE V OP(greater)(V a, V b)
{
    return WEFT_EXTREME(max, OP(lt)(b, a));
}

#if WEFT_KIND == 'f'
#include <weft/detail/vector_real.h>
#endif
#include <weft/detail/vector_memory.h>

#undef WEFT_REAL_SUFFIX
#undef WEFT_INTEGER_SUFFIX
#undef WEFT_BITS_TYPE
#undef WEFT_LIBM
#undef WEFT_X86_SUFFIX
#undef WEFT_X86_BITS
#undef WEFT_X86_REAL
#undef WEFT_X86_LANE
#undef WEFT_COMPARE
#undef WEFT_EXTREME
#undef WEFT_KIND
#undef V
#undef U
#undef R
#undef RI
#undef X86
#undef WEFT_NEON
