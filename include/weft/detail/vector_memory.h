/* Loads and stores between vectors V and scalars T in memory, which may be narrower. Addresses are
 * integers. A lane that is off touches nothing, and loads as zero. */
#define WEFT_ADJACENT(lane) WEFT_AT(T, address + (lane) * sizeof(T))
#define WEFT_STRIDED(lane) WEFT_AT(T, address + (lane) * stride)

WEFT_INLINE V OP(load)(uint64_t address)
{
#ifdef WEFT_KIND
    return WEFT_AT(V, address);
#elif WEFT_HAS_AVX2
    typedef long long register_type
        __attribute__((vector_size(sizeof(T) * WEFT_LANES > 16 ? 32 : 16)));
    const register_type packed =
        sizeof(T) * WEFT_LANES == 4   ? (register_type){WEFT_AT(uint32_t, address)}
        : sizeof(T) * WEFT_LANES == 8 ? (register_type){WEFT_AT(int64_t, address)}
                                      : WEFT_AT(register_type, address);
    return (V)WEFT_EXTEND(packed);
#else
    return (V){WEFT_LIST(WEFT_ADJACENT)};
#endif
}

WEFT_INLINE void OP(store)(uint64_t address, V x)
{
    typedef T packed __attribute__((vector_size(sizeof(T) * WEFT_LANES)));
    WEFT_AT(packed, address) = __builtin_convertvector(x, packed);
}

/* A lane that is off goes to a spare place, since a branch for each would often guess wrong. */
#define WEFT_OR_SPARE(lane) \
    WEFT_AT(T, weft_either(on >> (lane) & 1, address + (lane) * stride, (uint64_t)spare))

WEFT_OUT_OF_LINE V OP(load_some)(uint64_t address, uint64_t stride, F(mask) mask)
{
    const unsigned on = F(bits)(mask);
    const uint64_t *spare = weft_zeros;
    return (V){WEFT_LIST(WEFT_OR_SPARE)};
}

WEFT_OUT_OF_LINE void OP(store_some)(uint64_t address, uint64_t stride, V x, F(mask) mask)
{
#define WEFT_STORE_OR_SPARE(lane) WEFT_OR_SPARE(lane) = x[lane]
    const unsigned on = F(bits)(mask);
    uint64_t spare[1];
    WEFT_LIST(WEFT_STORE_OR_SPARE);
}

WEFT_INLINE V OP(load_masked)(uint64_t address, F(mask) mask)
{
#if defined(WEFT_KIND) && WEFT_HAS_AVX512
    return (V)X86(maskz_loadu)(mask, (const void *)address);
#elif defined(WEFT_KIND) && WEFT_HAS_AVX2
    return (V)X86(maskload)((const void *)address, (RI) __builtin_convertvector(mask, U));
#else
    return F(all)(mask) ? OP(load)(address) : OP(load_some)(address, sizeof(T), mask);
#endif
}

WEFT_INLINE void OP(store_masked)(uint64_t address, V x, F(mask) mask)
{
#if defined(WEFT_KIND) && WEFT_HAS_AVX512
    X86(mask_storeu)((void *)address, mask, (R)x);
#else
    if (F(all)(mask)) /* AVX2's masked store is slow on many processors, even with no lane on */
        OP(store)(address, x);
    else if (F(any)(mask))
#if defined(WEFT_KIND) && WEFT_HAS_AVX2
        X86(maskstore)((void *)address, (RI) __builtin_convertvector(mask, U), (R)x);
#else
        OP(store_some)(address, sizeof(T), x, mask);
#endif
#endif
}

/* For a mask that is nearly always full. A masked store that misses the cache is slow. */
WEFT_INLINE void OP(store_mostly)(uint64_t address, V x, F(mask) mask)
{
    if (__builtin_expect(F(all)(mask), 1))
        OP(store)(address, x);
    else
        OP(store_masked)(address, x, mask);
}

/* A store that bypasses the cache, if it may and is whole and aligned. */
WEFT_INLINE void OP(stream)(uint64_t address, V x, F(mask) mask, bool streaming)
{
    if (!F(all)(mask)) OP(store_masked)(address, x, mask);
#ifdef X86
    else if (streaming && address % sizeof x == 0)
        X86(stream)((void *)address, (R)x);
#endif
    else
        OP(store)(address, x);
    (void)streaming;
}

/* The same under a mask that data decide. Its test is worth a wrong guess only if memory is far,
 * and a line that is half streamed and half stored is very slow. */
WEFT_INLINE void OP(stream_masked)(uint64_t address, V x, F(mask) mask, bool streaming)
{
    if (sizeof(T) * WEFT_LANES == 64 && streaming)
        OP(stream)(address, x, mask, true);
    else
        OP(store_masked)(address, x, mask);
}

WEFT_INLINE V OP(load_strided)(uint64_t address, uint64_t stride, F(mask) mask)
{
    return __builtin_expect(F(all)(mask), 1) ? (V){WEFT_LIST(WEFT_STRIDED)}
                                             : OP(load_some)(address, stride, mask);
}

WEFT_INLINE void OP(store_strided)(uint64_t address, uint64_t stride, V x, F(mask) mask)
{
#define WEFT_STORE_LANE(lane) WEFT_STRIDED(lane) = x[lane]
    if (F(all)(mask))
        WEFT_LIST(WEFT_STORE_LANE);
    else
        OP(store_some)(address, stride, x, mask);
}

#if WEFT_LANE_BYTES == 8 && (WEFT_USES(gather) || WEFT_USES(scatter))
#include <weft/detail/vector_gather.h>
#endif

#if defined(WEFT_KIND) && (WEFT_USES(load_spread) || WEFT_USES(reload_spread) || \
                           WEFT_USES(store_spread) || WEFT_USES(load_repeated))
#include <weft/detail/vector_spread.h>
#endif

#undef T
#undef WEFT_EXTEND
#undef WEFT_SUFFIX
