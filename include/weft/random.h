/* Counter-based random numbers, for kernels and host code alike. A seed and a stream's number name
 * a sequence, so each item can draw from its own with no state in memory:
 *
 *     weft_random r = weft_random_stream(seed, i);
 *     const double x = weft_random_uniform(&r), y = weft_random_uniform(&r);
 *
 * The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11), with Random123's bits. All
 * numbers are the same on every device, except normal ones under -fweft-math=fast.
 */
#ifndef WEFT_RANDOM_H
#define WEFT_RANDOM_H

#include <math.h>
#include <stdint.h>

/* Random123's four 32-bit words, the first in the low half of `low`. */
typedef struct weft_philox_block {
    uint64_t low, high;
} weft_philox_block;

static inline weft_philox_block weft_philox(weft_philox_block counter, uint64_t key)
{
    uint32_t a = (uint32_t)counter.low, b = (uint32_t)(counter.low >> 32);
    uint32_t c = (uint32_t)counter.high, d = (uint32_t)(counter.high >> 32);
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
    for (int step = 0; step < 10; step++) {
        const uint64_t p = (uint64_t)a * 0xd2511f53U, q = (uint64_t)c * 0xcd9e8d57U;
        a = (uint32_t)(q >> 32) ^ b ^ key_low;
        b = (uint32_t)q;
        c = (uint32_t)(p >> 32) ^ d ^ key_high;
        d = (uint32_t)p;
        key_low += 0x9e3779b9U;
        key_high += 0xbb67ae85U;
    }
    const weft_philox_block block = {(uint64_t)b << 32 | a, (uint64_t)d << 32 | c};
    return block;
}

/* A place in a stream. Draws 2n and 2n + 1 are the halves of weft_philox({n, stream}, seed). */
typedef struct weft_random {
    uint64_t seed, stream, draws, spare;
} weft_random;

static inline weft_random weft_random_stream(uint64_t seed, uint64_t stream)
{
    const weft_random r = {seed, stream, 0, 0};
    return r;
}

/* One draw: 64 random bits. */
static inline uint64_t weft_random_bits(weft_random *r)
{
    const uint64_t draw = r->draws++;
    if (draw % 2) return r->spare;
    const weft_philox_block counter = {draw / 2, r->stream}, block = weft_philox(counter, r->seed);
    r->spare = block.high;
    return block.low;
}

/* Passes over so many draws, in constant time. */
static inline void weft_random_skip(weft_random *r, uint64_t draws)
{
    r->draws += draws;
    if (r->draws % 2 == 0) return;
    r->draws--;
    (void)weft_random_bits(r);
}

/* One draw each: uniform between 0 and 1, and never either. The float needs no fp64. */
static inline double weft_random_uniform(weft_random *r)
{
    return (double)(int64_t)(weft_random_bits(r) >> 11 | 1) / 9007199254740992.0;
}

static inline float weft_random_uniform_float(weft_random *r)
{
    return (float)(int32_t)(weft_random_bits(r) >> 40 | 1) / 16777216.0F;
}

/* Two draws each: normal, with mean 0 and variance 1, by the Box-Muller transform. */
static inline double weft_random_normal(weft_random *r)
{
    const double radius = sqrt(-2 * log(weft_random_uniform(r)));
    return radius * cos(6.283185307179586 * weft_random_uniform(r));
}

static inline float weft_random_normal_float(weft_random *r)
{
    const float radius = sqrtf(-2 * logf(weft_random_uniform_float(r)));
    return radius * cosf(6.2831853F * weft_random_uniform_float(r));
}

#endif
