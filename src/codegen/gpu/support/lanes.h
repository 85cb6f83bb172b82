/* A group's floating sum or product, in the order that docs/groups.md gives: item k joins lane
 * k % 256, and then the upper half of the lanes joins the lower, again and again.
 *
 * The threads are a power of two, at most 256, so each has `slots` whole lanes, which its items
 * take in turn. One is the value that it accumulates into, and the others wait in a ring. Turning
 * the ring changes no pair that the halving forms. */
enum { WEFT_MOST_TURNED = 8 }; /* a longer ring is in memory, and holds only what has been used */

WEFT_INLINE uint64_t weft_join(int kind, uint64_t x, uint64_t y)
{
    return weft_combine(kind, weft_partial_of(x, 0), weft_partial_of(y, 0)).a;
}

WEFT_INLINE uint64_t weft_empty_lane(int kind)
{
    return WEFT_OPERATOR(kind) == WEFT_SUM ? WEFT_SIGN(kind) : weft_identity(kind).a;
}

WEFT_INLINE void weft_begin_lanes(int kind, uint64_t *ring, uint32_t slots)
{
    if (slots > WEFT_MOST_TURNED) return;
    WEFT_UNROLL
    for (uint32_t k = 0; k < slots; k++) ring[k] = weft_empty_lane(kind);
}

/* Takes the last item's lane, and returns that of the thread's next. */
WEFT_INLINE uint64_t weft_next_lane(int kind, uint64_t *ring, uint32_t slots, uint64_t items,
                                    uint64_t lane)
{
    if (slots > WEFT_MOST_TURNED) {
        ring[(items - 1) % slots] = lane;
        return items < slots ? weft_empty_lane(kind) : ring[items % slots];
    }
    ring[slots - 1] = lane;
    lane = ring[0];
    WEFT_UNROLL
    for (uint32_t k = 1; k < slots; k++) ring[k - 1] = ring[k];
    return lane;
}

/* `count` is a constant power of two. */
WEFT_INLINE uint64_t weft_halve(int kind, uint64_t *lanes, uint32_t count)
{
    WEFT_UNROLL
    for (uint32_t distance = 8; distance > 0; distance /= 2) {
        WEFT_UNROLL
        for (uint32_t k = 0; k < distance; k++)
            if (distance < count) lanes[k] = weft_join(kind, lanes[k], lanes[k + distance]);
    }
    return lanes[0];
}

WEFT_INLINE uint64_t weft_halve_ring(int kind, uint64_t *ring, uint32_t slots, uint64_t items,
                                     uint64_t lane)
{
    if (slots <= WEFT_MOST_TURNED) {
        ring[slots - 1] = lane;
        return weft_halve(kind, ring, slots);
    }
    if (items == 0) return lane;
    ring[(items - 1) % slots] = lane;
    for (uint32_t distance = slots / 2; distance > 0; distance /= 2)
        for (uint32_t k = 0; k < distance && k + distance < items; k++)
            ring[k] = weft_join(kind, ring[k], ring[k + distance]);
    return ring[0];
}

/* Of at most 16 threads' values, which lie `step` apart. */
WEFT_INLINE uint64_t weft_halve_gathered(const weft_frame *frame, int kind, uint32_t first,
                                         uint32_t step, uint32_t count)
{
    uint64_t lanes[16];
    WEFT_UNROLL
    for (uint32_t k = 0; k < 16; k++) lanes[k] = k < count ? frame->gather[first + k * step] : 0;
    return weft_halve(kind, lanes, count);
}

/* Every thread gets the result. */
WEFT_INLINE uint64_t weft_end_lanes(const weft_frame *frame, int kind, uint64_t *ring,
                                    uint32_t slots, uint64_t items, uint64_t lane)
{
    const uint32_t thread = weft_thread(), threads = frame->threads;
    uint64_t x = weft_halve_ring(kind, ring, slots, items, lane);
    if (threads > WEFT_WAVE) {
        weft_barrier();
        frame->gather[thread] = x;
        weft_barrier();
    }
#if WEFT_WAVE > 1
    if (threads > WEFT_WAVE)
        x = weft_halve_gathered(frame, kind, thread % WEFT_WAVE, WEFT_WAVE, threads / WEFT_WAVE);
    for (uint32_t distance = WEFT_WAVE / 2; distance > 0; distance /= 2) {
        const uint64_t upper =
            WEFT_IS_WIDE(kind) ? weft_shuffle_xor((uint32_t)(x >> 32), distance) : 0;
        x = weft_join(kind, x, upper << 32 | weft_shuffle_xor((uint32_t)x, distance));
    }
    return x;
#else
    if (threads > 16) {
        if (thread < 16)
            frame->gather[thread] = weft_halve_gathered(frame, kind, thread, 16, threads / 16);
        weft_barrier();
    }
    return threads == 1 ? x : weft_halve_gathered(frame, kind, 0, 1, threads < 16 ? threads : 16);
#endif
}
