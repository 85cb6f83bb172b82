/* One family of vectors: its masks, then its types. vector.h includes this twice, after defining
 * WEFT_FAMILY, WEFT_LANES and WEFT_LANE_BYTES. F(name) is the family's name for something. */
#define F(name) WEFT_PASTE(WEFT_FAMILY, name)
#define OP(name) F(WEFT_PASTE(name##_, WEFT_SUFFIX))
#define WEFT_LIST WEFT_PASTE(WEFT_LIST_, WEFT_LANES)
#define WEFT_ITSELF(lane) lane

enum { F(lanes) = WEFT_LANES };

#if WEFT_HAS_AVX512
/* A mask has a bit for each lane. */
#if WEFT_LANES == 8
typedef uint8_t F(mask);
#else
typedef uint16_t F(mask);
#endif

WEFT_INLINE unsigned F(bits)(F(mask) mask)
{
    return mask;
}

WEFT_INLINE F(mask) F(splat_mask)(bool on)
{
    return (F(mask))(0 - on);
}

WEFT_INLINE F(mask) F(first_lanes)(int64_t count)
{
    return (F(mask))((1U << count) - 1);
}
#else
/* A mask is a vector whose lanes are all ones or all zeros. */
#if WEFT_LANE_BYTES == 8
typedef int64_t F(mask) __attribute__((vector_size(WEFT_VECTOR_BYTES)));
#else
typedef int32_t F(mask) __attribute__((vector_size(WEFT_VECTOR_BYTES)));
#endif

WEFT_INLINE unsigned F(bits)(F(mask) mask)
{
#if defined(__SSE2__) && WEFT_LANE_BYTES == 8
    return WEFT_X86_SIGNS(WEFT_VECTOR_BITS, pd)(WEFT_AS(double, mask));
#elif defined(__SSE2__)
    return WEFT_X86_SIGNS(WEFT_VECTOR_BITS, ps)(WEFT_AS(float, mask));
#else
    unsigned bits = 0;
    for (int lane = 0; lane < WEFT_LANES; lane++) bits |= mask[lane] & 1U << lane;
    return bits;
#endif
}

WEFT_INLINE F(mask) F(splat_mask)(bool on)
{
    return (F(mask)){0} - (int)on;
}

WEFT_INLINE F(mask) F(first_lanes)(int64_t count)
{
    static const int32_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return WEFT_AT(F(mask), edge + 8 - count * (WEFT_LANE_BYTES / 4));
}
#endif

/* NEON has nothing that gathers a mask's bits. These test its two halves. */
WEFT_INLINE bool F(any)(F(mask) mask)
{
#ifdef __aarch64__
    return (((weft_halves)mask)[0] | ((weft_halves)mask)[1]) != 0;
#else
    return F(bits)(mask) != 0;
#endif
}

WEFT_INLINE bool F(all)(F(mask) mask)
{
#ifdef __aarch64__
    return (((weft_halves)mask)[0] & ((weft_halves)mask)[1]) == -1;
#else
    return F(bits)(mask) == (1U << WEFT_LANES) - 1;
#endif
}

#define WEFT_VECTOR_OF(T, name) \
    typedef T F(name) __attribute__((vector_size(sizeof(T) * WEFT_LANES)))
#if WEFT_LANE_BYTES == 8
WEFT_VECTOR_OF(uint64_t, u64);
WEFT_VECTOR_OF(int64_t, i64);
WEFT_VECTOR_OF(double, f64);
#endif
WEFT_VECTOR_OF(uint32_t, u32);
WEFT_VECTOR_OF(int32_t, i32);
WEFT_VECTOR_OF(float, f32);

// NOLINTBEGIN(readability-duplicate-include)
#if WEFT_LANE_BYTES == 8
#define WEFT_BYTES 8
#if WEFT_USES(wu64) || WEFT_USES(gather) || WEFT_USES(scatter)
#define WEFT_KIND 'u'
#include <weft/detail/vector_type.h>
#endif
#if WEFT_USES(wi64) || WEFT_USES(count_below) || WEFT_USES(begin_loc)
#define WEFT_KIND 'i'
#include <weft/detail/vector_type.h>
#endif
#if WEFT_USES(wf64) || WEFT_USES(begin_loc) || WEFT_USES(begin_exact)
#define WEFT_KIND 'f'
#include <weft/detail/vector_type.h>
#endif
#undef WEFT_BYTES
#endif

#define WEFT_BYTES 4
#if WEFT_USES(F(u32))
#define WEFT_KIND 'u'
#include <weft/detail/vector_type.h>
#endif
#if WEFT_USES(F(i32)) || \
    (WEFT_LANE_BYTES == 4 && (WEFT_USES(count_below) || WEFT_USES(begin_exact)))
#define WEFT_KIND 'i'
#include <weft/detail/vector_type.h>
#endif
#if WEFT_USES(F(f32))
#define WEFT_KIND 'f'
#include <weft/detail/vector_type.h>
#endif
#undef WEFT_BYTES

#if WEFT_USES(count_below)
/* The lanes in which start + lane is less than `bound`, or equal to it if `or_equal`. */
WEFT_INLINE F(mask) F(count_below)(uint64_t start, int64_t bound, bool or_equal)
{
#if WEFT_LANE_BYTES == 8
    const wi64 counted = (wi64)(start + (wu64)wcount_i64());
    return or_equal ? wle_i64(counted, wsplat_i64(bound)) : wlt_i64(counted, wsplat_i64(bound));
#else
    const uint64_t high = (uint64_t)bound - start;
    if (__builtin_expect((int64_t)start > INT64_MAX - nlanes, 0)) {
        ni32 below;
        for (int lane = 0; lane < nlanes; lane++)
            below[lane] =
                (int64_t)(start + lane) < bound || (or_equal && start + lane == (uint64_t)bound);
        return nne_i32(below, nsplat_i32(0));
    }
    return nfirst_lanes((int64_t)start > bound ? 0 : high >= nlanes ? nlanes : high + or_equal);
#endif
}
#endif

/* Smaller integers exist only in memory. */
#define V F(i32)
#if WEFT_LANES == 16
#define WEFT_EXTENDED_BITS 512
#elif WEFT_LANES == 8
#define WEFT_EXTENDED_BITS 256
#else
#define WEFT_EXTENDED_BITS 128
#endif
#if WEFT_USES(F(i8))
#define WEFT_SUFFIX i8
#define T int8_t
#define WEFT_EXTEND(x) WEFT_X86_WIDEN(WEFT_EXTENDED_BITS, cvtepi8_epi32, pmovsxbd, char, x)
#include <weft/detail/vector_memory.h>
#endif
#if WEFT_USES(F(u8))
#define WEFT_SUFFIX u8
#define T uint8_t
#define WEFT_EXTEND(x) WEFT_X86_WIDEN(WEFT_EXTENDED_BITS, cvtepu8_epi32, pmovzxbd, char, x)
#include <weft/detail/vector_memory.h>
#endif
#if WEFT_USES(F(i16))
#define WEFT_SUFFIX i16
#define T int16_t
#define WEFT_EXTEND(x) WEFT_X86_WIDEN(WEFT_EXTENDED_BITS, cvtepi16_epi32, pmovsxwd, short, x)
#include <weft/detail/vector_memory.h>
#endif
#if WEFT_USES(F(u16))
#define WEFT_SUFFIX u16
#define T uint16_t
#define WEFT_EXTEND(x) WEFT_X86_WIDEN(WEFT_EXTENDED_BITS, cvtepu16_epi32, pmovzxwd, short, x)
#include <weft/detail/vector_memory.h>
#endif
#undef V
#undef WEFT_EXTENDED_BITS
// NOLINTEND(readability-duplicate-include)

#undef F
#undef WEFT_FAMILY
#undef WEFT_LANES
#undef WEFT_LANE_BYTES
