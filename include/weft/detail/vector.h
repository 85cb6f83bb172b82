/* What weftcc's vector code calls, for the instruction set being compiled.
 *
 * There are two families. The wide one has as many lanes as a register has doubles, and the narrow
 * one as many as it has floats, for loops that need nothing larger. Names begin with the family's
 * letter: wf64 is a vector, nselect_f32 a function and wmask a mask. vector_family.h defines one
 * family, and includes vector_type.h for each type and vector_memory.h for each size in memory.
 *
 * Reading all of it would take longer than compiling most kernels. So a file first defines
 * WEFT_USES_w or WEFT_USES_n, and the same for each type and function: WEFT_USES_wf64 and
 * WEFT_USES_load_spread. One that names no family gets everything. */
#ifndef WEFT_DETAIL_VECTOR_H
#define WEFT_DETAIL_VECTOR_H

#include <weft/detail/entry.h>

#if defined(__AVX512VL__) && defined(__AVX512DQ__)
#define WEFT_VECTOR_BYTES 64
#define WEFT_VECTOR_BITS 512
#define WEFT_WIDE_LANES 8
#define WEFT_NARROW_LANES 16
#elif defined(__AVX2__) && defined(__FMA__)
#define WEFT_VECTOR_BYTES 32
#define WEFT_VECTOR_BITS 256
#define WEFT_WIDE_LANES 4
#define WEFT_NARROW_LANES 8
#else
#define WEFT_VECTOR_BYTES 16
#define WEFT_VECTOR_BITS 128
#define WEFT_WIDE_LANES 2
#define WEFT_NARROW_LANES 4
#endif

#if defined(WEFT_USES_w) || defined(WEFT_USES_n)
#define WEFT_USES(name) WEFT_PASTE(WEFT_USES_, name)
#else
#define WEFT_USES(name) 1
#endif

#define WEFT_HAS_AVX512 (WEFT_VECTOR_BYTES == 64)
#define WEFT_HAS_AVX2 (WEFT_VECTOR_BYTES >= 32)
#define WEFT_HAS_MASKS WEFT_HAS_AVX2
#if defined(__SANITIZE_THREAD__)
#define WEFT_WATCHES_THREADS 1
#elif defined(__has_feature)
#define WEFT_WATCHES_THREADS __has_feature(thread_sanitizer)
#else
#define WEFT_WATCHES_THREADS 0
#endif
#define WEFT_OUT_OF_LINE static __attribute__((noinline, unused))

#if WEFT_HAS_AVX512
#define WEFT_UNROLLED _Pragma("GCC unroll 12")
#else
#define WEFT_UNROLLED
#endif

typedef long long weft_register __attribute__((vector_size(WEFT_VECTOR_BYTES)));
typedef long long weft_half_register __attribute__((vector_size(WEFT_VECTOR_BYTES / 2)));

#ifdef __SSE2__
#include <weft/detail/vector_x86.h>
#endif

#define weft_usually(condition) __builtin_expect(condition, 1)

/* How many items of a row come before the first whose element starts a vector. A short row is not
 * worth aligning, unless its stores may stream. */
WEFT_INLINE int64_t weft_head(uint64_t row, int64_t element_bytes, int64_t first, int64_t end,
                              int lanes, bool streams)
{
    if (!WEFT_HAS_MASKS || (end - first < 16 * lanes && !streams)) return 0;
    const int64_t head = -(row + first * element_bytes) / element_bytes % lanes;
    return head < end - first ? head : 0;
}

/* Whether `lanes` numbers from `first` up are natural and less than `size`, as signed numbers. */
WEFT_INLINE bool weft_fits_below(uint64_t first, int64_t size, int lanes)
{
    return size >= lanes && first <= (uint64_t)(size - lanes);
}

/* ---- Arrays that are far from the cache ---- */

#ifdef __SSE2__
#define weft_fence_streams __builtin_ia32_sfence
#else
#define weft_fence_streams() ((void)0)
#endif

#define weft_prefetch(address, distance) __builtin_prefetch((const char *)(address) + (distance))

WEFT_INLINE void weft_prefetch_lines(uint64_t address, int64_t distance, int bytes)
{
    weft_prefetch(address, distance);
    if (bytes > 64) weft_prefetch(address, distance + 64);
    if (bytes > 128) weft_prefetch(address, distance + 128);
    if (bytes > 192) weft_prefetch(address, distance + 192);
}

/* A store that may stream still goes through the cache if it is not whole and aligned. */
#define weft_prefetch_cached(address, distance, streams) \
    ((streams) && (address) % WEFT_VECTOR_BYTES == 0 ? (void)0 : weft_prefetch(address, distance))

/* A trail has the last turn of a group's loop that a row of loads was met in, where it began, and
 * how far it had moved. It fetches into the second level, since a tile's rows often share a set of
 * the first. */
WEFT_INLINE void weft_prefetch_trail(uint64_t address, uint64_t turn, uint64_t trail[3])
{
    if (trail[0] != turn) {
        trail[2] = trail[0] ? address - trail[1] : 0;
        trail[1] = address;
        trail[0] = turn;
    }
    __builtin_prefetch((const char *)address + trail[2], 0, 2);
}

/* How far each array's accesses move in two groups. */
WEFT_INLINE void weft_look_ahead(const weft_abi_footprint *footprint, int count, int64_t *steps)
{
    for (int k = 0; k < count; k++)
        steps[k] = footprint[k].flags & WEFT_ABI_AFFINE ? 2 * footprint[k].stride[0] : 0;
}

/* ---- The families ---- */

/* f(0), f(1), ... */
#define WEFT_LIST_2(f) f(0), f(1)
#define WEFT_LIST_4(f) WEFT_LIST_2(f), f(2), f(3)
#define WEFT_LIST_8(f) WEFT_LIST_4(f), f(4), f(5), f(6), f(7)
#define WEFT_LIST_16(f) WEFT_LIST_8(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)

/* The scalar at an address, which may be a packed struct's member. */
#define WEFT_AT(T, address) (((struct __attribute__((packed, may_alias)) { T at; } *)(address))->at)
#define weft_at_i8(address) WEFT_AT(int8_t, address)
#define weft_at_u8(address) WEFT_AT(uint8_t, address)
#define weft_at_i16(address) WEFT_AT(int16_t, address)
#define weft_at_u16(address) WEFT_AT(uint16_t, address)
#define weft_at_i32(address) WEFT_AT(int32_t, address)
#define weft_at_u32(address) WEFT_AT(uint32_t, address)
#define weft_at_i64(address) WEFT_AT(int64_t, address)
#define weft_at_u64(address) WEFT_AT(uint64_t, address)
#define weft_at_f32(address) WEFT_AT(float, address)
#define weft_at_f64(address) WEFT_AT(double, address)

/* Stores a scalar, or the low bytes of the int that C has made of it. */
#define weft_put(address, x, bytes) __builtin_memcpy((void *)(address), &(__typeof__(x)){x}, bytes)

/* What a gather's lanes read when they are off, at a bias of up to 256 bytes. */
static const uint64_t weft_zeros[33] __attribute__((unused));

/* As arithmetic, which no compiler turns back into a branch. */
WEFT_INLINE uint64_t weft_either(uint64_t takes_first, uint64_t first, uint64_t second)
{
    return second + ((first - second) & -takes_first);
}

typedef int64_t weft_halves __attribute__((vector_size(16)));

/* GCC 12 widens a vector half by half, so x86's own instructions are named. */
#if WEFT_HAS_AVX2
#define WEFT_WIDEN(intrinsic, builtin, From, Given, x) \
    WEFT_X86_WIDEN(WEFT_VECTOR_BITS, intrinsic, builtin, From, WEFT_AS(Given, x))
/* Every arm of a _Generic must compile, so each gets a stand-in unless it is the one chosen. */
#define WEFT_IF_OF(V, x) _Generic(x, V: (x), default: (V){0})
#define WEFT_FROM(V, intrinsic, builtin, From, Given, x) \
    V:                                                   \
    WEFT_WIDEN(intrinsic, builtin, From, Given, WEFT_IF_OF(V, x))
#define WEFT_TO_64(To, x)                                              \
    ((To) _Generic(x,                                                  \
         WEFT_FROM(wi32, cvtepi32_epi64, pmovsxdq, int, long long, x), \
         WEFT_FROM(wu32, cvtepu32_epi64, pmovzxdq, int, long long, x), \
         default: __builtin_convertvector(x, To)))
#define wf64_of(x)                                                  \
    ((wf64) _Generic(x,                                             \
         WEFT_FROM(wi32, cvtepi32_pd, cvtdq2pd, int, long long, x), \
         WEFT_FROM(wf32, cvtps_pd, cvtps2pd, float, float, x),      \
         default: __builtin_convertvector(x, wf64)))
#else
#define WEFT_TO_64(To, x) __builtin_convertvector(x, To)
#define wf64_of(x) __builtin_convertvector(x, wf64)
#endif
#define wi64_of(x) WEFT_TO_64(wi64, x)
#define wu64_of(x) WEFT_TO_64(wu64, x)
#define wf32_of(x) __builtin_convertvector(x, wf32)
#define wi32_of(x) __builtin_convertvector(x, wi32)
#define wu32_of(x) __builtin_convertvector(x, wu32)
#define nf32_of(x) __builtin_convertvector(x, nf32)
#define ni32_of(x) __builtin_convertvector(x, ni32)
#define nu32_of(x) __builtin_convertvector(x, nu32)

#if WEFT_USES(w) || WEFT_USES(begin_exact)
#define WEFT_FAMILY w
#define WEFT_LANES WEFT_WIDE_LANES
#define WEFT_LANE_BYTES 8
#include <weft/detail/vector_family.h>
#endif

#if WEFT_USES(n)
#define WEFT_FAMILY n
#define WEFT_LANES WEFT_NARROW_LANES
#define WEFT_LANE_BYTES 4
#include <weft/detail/vector_family.h> // NOLINT(readability-duplicate-include)
#endif

#if WEFT_USES(begin_loc) || WEFT_USES(begin_exact)
#include <weft/detail/vector_reduce.h>
#endif
#if WEFT_USES(call) || WEFT_USES(call2) || WEFT_USES(rounded) || WEFT_USES(rounded2)
#include <weft/detail/vector_math.h>
#endif

#endif
