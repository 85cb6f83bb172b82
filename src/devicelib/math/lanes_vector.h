/* What lanes_scalar.h defines, for LANES numbers in a register of AVX2 or AVX-512. */
#include <immintrin.h>

#define BITS (LANES * WIDTH)
typedef scalar real __attribute__((vector_size(BITS / 8)));
typedef scalar_word word __attribute__((vector_size(BITS / 8)));
typedef __typeof__((real){0} < 0) mask;

typedef struct {
    real hi, lo;
} pair;

#if BITS == 512
#define X86(name) _mm512_##name
#define any(condition) _mm512_test_epi32_mask((__m512i)(condition), (__m512i)(condition))
#elif BITS == 256
#define X86(name) _mm256_##name
#define any(condition) _mm256_movemask_ps((__m256)(condition))
#else
#define X86(name) _mm_##name
#define any(condition) _mm_movemask_ps((__m128)(condition))
#endif
#if WIDTH == 64
#define TYPED(name) X86(name##_pd)
#else
#define TYPED(name) X86(name##_ps)
#endif

#define all(x) ((real)TYPED(set1)(x))
#define fails(condition) (~(condition))
#define both(first, second) ((first) & (second))
#define seldom(condition) __builtin_expect((condition) != 0, 0)
#define bits_of(x) ((word)(x))
#define real_of(bits) ((real)(bits))
#define magnitude(x) real_of(bits_of(x) & (~(scalar_word)0 >> 1))
#define root(x) ((real)TYPED(sqrt)(x))
#define hardware_fma(a, b, c) ((real)TYPED(fmadd)(a, b, c))

WEFT_MATH_INLINE real pick(mask condition, real yes, real no)
{
    return real_of(((word)condition & bits_of(yes)) | (~(word)condition & bits_of(no)));
}

/* The pairs of the first or the second half of the lanes in one 128-bit part of a register. */
WEFT_MATH_INLINE __m128 load_part(const scalar *table, const scalar_word *index, int part, int half)
{
#if WIDTH == 64
    return (__m128)_mm_loadu_pd(table + index[2 * part + half]);
#else
    index += 4 * part + 2 * half;
    return _mm_loadh_pi((__m128)_mm_loadu_si64(table + index[0]),
                        (const __m64 *)(table + index[1]));
#endif
}

WEFT_MATH_INLINE real load_half(const scalar *table, const scalar_word *index, int half)
{
#define PART(k) load_part(table, index, k, half)
#if BITS == 512
    return (real)_mm512_insertf32x8(_mm512_castps256_ps512(_mm256_set_m128(PART(1), PART(0))),
                                    _mm256_set_m128(PART(3), PART(2)), 1);
#elif BITS == 256
    return (real)_mm256_set_m128(PART(1), PART(0));
#else
    return (real)PART(0);
#endif
}

typedef struct {
    scalar_word lanes[LANES];
} place;

/* The indices come out of the register sooner by way of memory than by shuffles. Loads from the
 * upper half of a 64-byte store stall on Intel's cores, so that is stored in halves. */
WEFT_MATH_INLINE place place_of(word index)
{
#if BITS == 512
    __m256i upper = _mm512_extracti64x4_epi64((__m512i)index, 1);
    __asm__("" : "+v"(upper));
    union {
        __m256i halves[2];
        place apart;
    } stored = {{_mm512_castsi512_si256((__m512i)index), upper}};
#else
    union {
        word whole;
        place apart;
    } stored = {index};
#endif
    __asm__("" : "+m"(stored));
    place made;
#pragma GCC unroll 16
    for (int k = 0; k < LANES; k++) made.lanes[k] = stored.apart.lanes[k];
    return made;
}

/* A load for each lane's pair beats two gathers. */
WEFT_MATH_INLINE pair look_up(const scalar *table, place at)
{
    const real a = load_half(table, at.lanes, 0), b = load_half(table, at.lanes, 1);
#if WIDTH == 64
    return (pair){TYPED(unpacklo)(a, b), TYPED(unpackhi)(a, b)};
#else
    return (pair){TYPED(shuffle)(a, b, 0x88), TYPED(shuffle)(a, b, 0xdd)};
#endif
}

/* GCC 12 makes a mask of all ones from whatever a register holds, and so waits for the call before
 * this one to finish with it. Clearing the registers lets calls overlap. */
WEFT_MATH_INLINE void forget_registers(void)
{
#if BITS == 512
    __asm__ volatile(".irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "vpxor %%xmm\\n, %%xmm\\n, %%xmm\\n\n.endr" ::
                         : "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                           "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#endif
}
