/* x86's instructions. X86(name) is the one for the type that vector_type.h is defining, and takes
 * what the intrinsic of that name does. GCC's <immintrin.h> takes longer to read than most kernels
 * take to compile, so the versions whose builtins are known go straight to those. */
#ifndef WEFT_DETAIL_VECTOR_X86_H
#define WEFT_DETAIL_VECTOR_X86_H

#define WEFT_PASTE3(a, b, c) WEFT_PASTE(WEFT_PASTE(a, b), c)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type. */
#define WEFT_AS(T, x) ((T __attribute__((vector_size(sizeof(x)))))(x))

/* The predicates of comparisons, and the modes of rounding without an exception. */
enum { WEFT_REAL_EQ = 0, WEFT_REAL_NE = 4, WEFT_REAL_LT = 17, WEFT_REAL_LE = 18 };
enum { WEFT_INTEGER_EQ = 0, WEFT_INTEGER_NE = 4, WEFT_INTEGER_LT = 1, WEFT_INTEGER_LE = 2 };
enum { WEFT_TO_NEAREST = 8, WEFT_DOWNWARD, WEFT_UPWARD, WEFT_TOWARD_ZERO };

#if defined(__clang__) || __GNUC__ < 11 || __GNUC__ > 14

#if WEFT_HAS_AVX2
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif

#define WEFT_PREFIX_128 _mm_
#define WEFT_PREFIX_256 _mm256_
#define WEFT_PREFIX_512 _mm512_
#define WEFT_INTRINSIC(bits, name) WEFT_PASTE(WEFT_PASTE(WEFT_PREFIX_, bits), name)
#define WEFT_TYPED(name, suffix) WEFT_INTRINSIC(WEFT_X86_BITS, WEFT_PASTE(name, suffix))
#define WEFT_X86(name) WEFT_TYPED(name##_, WEFT_REAL_SUFFIX)
#define WEFT_X86_COMPARE_REALS WEFT_PASTE(WEFT_X86(cmp), _mask)
#define WEFT_X86_COMPARE_INTEGERS WEFT_PASTE(WEFT_TYPED(cmp_, WEFT_X86_SUFFIX), _mask)
#define WEFT_X86_EXTREME(name) WEFT_TYPED(name##_, WEFT_X86_SUFFIX)
#define WEFT_X86_SIGNS(bits, suffix) WEFT_INTRINSIC(bits, movemask_##suffix)
#define WEFT_X86_WIDEN(bits, intrinsic, builtin, From, x) WEFT_INTRINSIC(bits, intrinsic)(x)
#define WEFT_X86_GATHER(mask, addresses, base) \
    WEFT_PASTE(_mm512_mask_i64gather_, WEFT_INTEGER_SUFFIX)((RI){0}, mask, addresses, base, 1)
#define WEFT_X86_SCATTER(mask, addresses, x) \
    WEFT_PASTE(_mm512_mask_i64scatter_, WEFT_INTEGER_SUFFIX)(0, mask, addresses, (RI)(x), 1)
#define WEFT_X86_HALF _mm512_extracti64x4_epi64

#else

#define WEFT_BUILTIN(a, b, c) WEFT_PASTE(__builtin_ia32_, WEFT_PASTE3(a, b, c))
#define WEFT_X86(name) WEFT_X86_##name

/* SSE's builtins have no width in their names. AVX-512's take values for the lanes that are off, a
 * mask and, if they can round, a mode. */
#define WEFT_WIDTH_128
#define WEFT_WIDTH_256 256
#define WEFT_WIDTH_512 512
#define WEFT_PLAIN(name) \
    WEFT_BUILTIN(name, WEFT_REAL_SUFFIX, WEFT_PASTE(WEFT_WIDTH_, WEFT_X86_BITS))
#define WEFT_MASKED(name, suffix) WEFT_BUILTIN(name, suffix, WEFT_PASTE(WEFT_X86_BITS, _mask))
#define WEFT_PICK_128(widest, other) other
#define WEFT_PICK_256(widest, other) other
#define WEFT_PICK_512(widest, other) widest
#define WEFT_IF_WIDEST WEFT_PASTE(WEFT_PICK_, WEFT_X86_BITS)
#define WEFT_ARITHMETIC(name, ...)                                                  \
    WEFT_IF_WIDEST(WEFT_MASKED(name, WEFT_REAL_SUFFIX)(__VA_ARGS__, (R){0}, -1, 4), \
                   WEFT_PLAIN(name)(__VA_ARGS__))
#define WEFT_WITH_MODE(name, ...)                                       \
    WEFT_IF_WIDEST(WEFT_MASKED(name, WEFT_REAL_SUFFIX)(__VA_ARGS__, 4), \
                   WEFT_MASKED(name, WEFT_REAL_SUFFIX)(__VA_ARGS__))

#define WEFT_X86_min(a, b) WEFT_ARITHMETIC(min, a, b)
#define WEFT_X86_max(a, b) WEFT_ARITHMETIC(max, a, b)
#define WEFT_X86_sqrt(x) WEFT_ARITHMETIC(sqrt, x)
#define WEFT_X86_fmadd(...) \
    WEFT_IF_WIDEST(WEFT_WITH_MODE(vfmadd, __VA_ARGS__, -1), WEFT_PLAIN(vfmadd)(__VA_ARGS__))
#define WEFT_X86_round WEFT_PLAIN(round)
#define WEFT_X86_roundscale(x, mode)                                                        \
    WEFT_IF_WIDEST(WEFT_BUILTIN(rndscale, WEFT_REAL_SUFFIX, _mask)(x, mode, (R){0}, -1, 4), \
                   WEFT_PLAIN(round)(x, mode))
#define WEFT_X86_range(a, b, choice) WEFT_WITH_MODE(range, a, b, choice, (R){0}, -1)
#define WEFT_X86_blendv WEFT_PLAIN(blendv)
#define WEFT_X86_mask_blend(mask, no, yes) \
    WEFT_MASKED(blendm, WEFT_PASTE(WEFT_REAL_SUFFIX, _))(no, yes, mask)
#define WEFT_X86_maskload(address, mask) WEFT_PLAIN(maskload)(address, WEFT_AS(WEFT_X86_LANE, mask))
#define WEFT_X86_maskstore(address, mask, x) \
    WEFT_PLAIN(maskstore)(address, WEFT_AS(WEFT_X86_LANE, mask), x)
#define WEFT_X86_maskz_loadu(mask, address) \
    WEFT_MASKED(loadu, WEFT_REAL_SUFFIX)(address, (R){0}, mask)
#define WEFT_X86_mask_storeu(address, mask, x) \
    WEFT_MASKED(storeu, WEFT_REAL_SUFFIX)(address, x, mask)
#define WEFT_X86_stream WEFT_PLAIN(movnt)
#define WEFT_X86_COMPARE_REALS(a, b, predicate) WEFT_WITH_MODE(cmp, a, b, predicate, -1)
#define WEFT_X86_SIGNS(bits, suffix) WEFT_BUILTIN(movmsk, suffix, WEFT_PASTE(WEFT_WIDTH_, bits))

#define WEFT_CMP_epi32 cmpd
#define WEFT_CMP_epu32 ucmpd
#define WEFT_CMP_epi64 cmpq
#define WEFT_CMP_epu64 ucmpq
#define WEFT_X86_COMPARE_INTEGERS(a, b, predicate)        \
    WEFT_MASKED(WEFT_PASTE(WEFT_CMP_, WEFT_X86_SUFFIX), ) \
    (WEFT_AS(WEFT_X86_LANE, a), WEFT_AS(WEFT_X86_LANE, b), predicate, -1)

#define WEFT_LETTERS_epi32 sd
#define WEFT_LETTERS_epu32 ud
#define WEFT_LETTERS_epi64 sq
#define WEFT_LETTERS_epu64 uq
#define WEFT_EXTREME_OF(name, a, b)                                                 \
    WEFT_IF_WIDEST(                                                                 \
        WEFT_MASKED(name, WEFT_PASTE(WEFT_LETTERS_, WEFT_X86_SUFFIX))(a, b, a, -1), \
        WEFT_BUILTIN(name, WEFT_PASTE(WEFT_LETTERS_, WEFT_X86_SUFFIX), WEFT_X86_BITS)(a, b))
#define WEFT_X86_EXTREME(name) WEFT_X86_p##name
#define WEFT_X86_pmin(a, b) \
    WEFT_EXTREME_OF(pmin, WEFT_AS(WEFT_X86_LANE, a), WEFT_AS(WEFT_X86_LANE, b))
#define WEFT_X86_pmax(a, b) \
    WEFT_EXTREME_OF(pmax, WEFT_AS(WEFT_X86_LANE, a), WEFT_AS(WEFT_X86_LANE, b))

/* What the widest form of each conversion takes besides. */
#define WEFT_REST_pmovsxbd WEFT_AS(int, (weft_register){0}), -1
#define WEFT_REST_pmovzxbd WEFT_REST_pmovsxbd
#define WEFT_REST_pmovsxwd WEFT_REST_pmovsxbd
#define WEFT_REST_pmovzxwd WEFT_REST_pmovsxbd
#define WEFT_REST_pmovsxdq (weft_register){0}, -1
#define WEFT_REST_pmovzxdq WEFT_REST_pmovsxdq
#define WEFT_REST_cvtdq2pd WEFT_AS(double, (weft_register){0}), -1
#define WEFT_REST_cvtps2pd WEFT_REST_cvtdq2pd, 4
#define WEFT_X86_WIDEN(bits, intrinsic, builtin, From, x)                                  \
    WEFT_PASTE(WEFT_PICK_, bits)                                                           \
    (WEFT_BUILTIN(builtin, 512, _mask)(WEFT_AS(From, x), WEFT_PASTE(WEFT_REST_, builtin)), \
     WEFT_BUILTIN(builtin, bits, )(WEFT_AS(From, x)))

#define WEFT_INDEXED_epi32 div16si
#define WEFT_INDEXED_epi64 div8di
#define WEFT_INDEXED(name) WEFT_BUILTIN(name, WEFT_PASTE(WEFT_INDEXED_, WEFT_INTEGER_SUFFIX), )
#define WEFT_X86_GATHER(mask, addresses, base) \
    WEFT_INDEXED(gather)(WEFT_AS(WEFT_X86_LANE, (RI){0}), base, addresses, mask, 1)
#define WEFT_X86_SCATTER(mask, addresses, x) \
    WEFT_INDEXED(scatter)(0, mask, addresses, WEFT_AS(WEFT_X86_LANE, x), 1)
#define WEFT_X86_HALF(x, half) \
    __builtin_ia32_extracti64x4_mask(x, half, (weft_half_register){0}, -1)

#endif

#endif
