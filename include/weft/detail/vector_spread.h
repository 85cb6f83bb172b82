/* Loads and stores whose elements lie close together but not side by side: those of a[2 * i],
 * a[i].x and a[i / 2]. A few masked accesses and shuffles replace an access for each lane.
 * vector_memory.h includes this for each type V, whose lanes U can index. */

#if !WEFT_HAS_MASKS
WEFT_INLINE V OP(load_spread)(uint64_t address, int step, F(mask) mask)
{
    return OP(load_strided)(address, step * sizeof(T), mask);
}

WEFT_INLINE V OP(load_repeated)(uint64_t address, uint64_t phase, int shift, F(mask) mask)
{
    V x = {0};
    for (unsigned lane = 0; lane < WEFT_LANES; lane++)
        if (mask[lane]) x[lane] = WEFT_AT(T, address + ((lane + phase) >> shift) * sizeof(T));
    return x;
}
#else
/* Lane l takes element from[l] of a followed by b. */
WEFT_INLINE V OP(shuffle)(V a, V b, U from)
{
#ifdef __clang__
#define WEFT_SHUFFLED(lane) (from[lane] & WEFT_LANES ? b : a)[from[lane] % WEFT_LANES]
    return (V){WEFT_LIST(WEFT_SHUFFLED)};
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* Elements `step` apart fill `step` vectors. The last of those ends at the last element, so that
 * the next items' loads do not wait for its store. */
#define WEFT_PIECE_START(piece) ((piece) * WEFT_LANES - ((piece) == step - 1 ? (piece) : 0))

/* The lane that each element of a piece belongs to, or else WEFT_LANES. */
WEFT_INLINE U OP(owners)(int step, int piece)
{
#define WEFT_OWNER(k) \
    (WEFT_PIECE_START(piece) + (k)) % step ? WEFT_LANES : (WEFT_PIECE_START(piece) + (k)) / step
    return (U){WEFT_LIST(WEFT_OWNER)};
}

WEFT_INLINE F(mask) OP(spread_mask)(F(mask) mask, int step, int piece)
{
#if WEFT_HAS_AVX512
#define WEFT_OWNED(k) ((WEFT_PIECE_START(piece) + (k)) % step == 0) << (k)
    const unsigned owned[] = {WEFT_LIST(WEFT_OWNED)};
    unsigned places = 0;
    _Pragma("GCC unroll 16") for (int k = 0; k < WEFT_LANES; k++) places |= owned[k];
    if (__builtin_constant_p(F(all)(mask)) && F(all)(mask)) return places;
    const V on = OP(select)(mask, OP(splat)(1), (V){0});
    return OP(ne)(OP(shuffle)(on, (V){0}, OP(owners)(step, piece)), (V){0});
#else
    typedef __typeof__(OP(owners)(0, 0) == 0) signs;
    const V on = (V) __builtin_convertvector(mask, signs);
    return __builtin_convertvector((signs)OP(shuffle)(on, (V){0}, OP(owners)(step, piece)),
                                   F(mask));
#endif
}

/* AVX2's masked loads do not set off the hardware's prefetching, so a full vector reads the gaps
 * too. ThreadSanitizer would take that for a race. */
WEFT_INLINE V OP(load_piece)(uint64_t address, int step, int piece, F(mask) mask)
{
    address += WEFT_PIECE_START(piece) * sizeof(T);
#if !WEFT_HAS_AVX512 && !WEFT_WATCHES_THREADS
    if (__builtin_expect(F(all)(mask), 1)) return OP(load)(address);
#endif
    return OP(load_masked)(address, OP(spread_mask)(mask, step, piece));
}

/* Lane l has element l * step, for a constant step from 2 to 4. */
WEFT_INLINE V OP(load_spread)(uint64_t address, int step, F(mask) mask)
{
#define WEFT_TAKEN(lane)                                                                       \
    (lane) * step / WEFT_LANES == piece ? WEFT_LANES + (lane) * step - WEFT_PIECE_START(piece) \
    : piece == 1 && (lane) * step < WEFT_LANES ? (lane) * step                                 \
                                               : (lane)
    V x = OP(load_piece)(address, step, 0, mask);
    _Pragma("GCC unroll 4") for (int piece = 1; piece < step; piece++) x =
        OP(shuffle)(x, OP(load_piece)(address, step, piece, mask), (U){WEFT_LIST(WEFT_TAKEN)});
    return x;
}

/* Lane l has element (l + phase) >> shift. What lies between the lanes that are on is read too. */
WEFT_INLINE V OP(load_repeated)(uint64_t address, uint64_t phase, int shift, F(mask) mask)
{
    const unsigned on = F(bits)(mask);
    if (!on) return (V){0};
    const int64_t first = (__builtin_ctz(on) + phase) >> shift;
    const int64_t last = (31 - __builtin_clz(on) + phase) >> shift;
    const V x = OP(load_masked)(address, F(first_lanes)(last + 1) & ~F(first_lanes)(first));
    return OP(shuffle)(x, x, ((U){WEFT_LIST(WEFT_ITSELF)} + (uint32_t)phase) >> shift);
}
#endif

/* A load of what store_spread may just have stored. One that spans several stores must wait until
 * they have all reached the cache. */
WEFT_INLINE V OP(reload_spread)(uint64_t address, int step, F(mask) mask)
{
#if WEFT_HAS_AVX512
    return OP(load_spread)(address, step, mask);
#else
    return OP(load_strided)(address, step * sizeof(T), mask);
#endif
}

WEFT_INLINE void OP(store_spread)(uint64_t address, int step, V x, F(mask) mask)
{
#if WEFT_HAS_AVX512
    _Pragma("GCC unroll 4") for (int piece = 0; piece < step; piece++) OP(store_masked)(
        address + WEFT_PIECE_START(piece) * sizeof(T), OP(shuffle)(x, x, OP(owners)(step, piece)),
        OP(spread_mask)(mask, step, piece));
#else /* AVX2's masked store is slow on many processors */
    OP(store_strided)(address, step * sizeof(T), x, mask);
#endif
}
