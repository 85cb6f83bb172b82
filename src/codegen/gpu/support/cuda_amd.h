/* The part of the CUDA prelude for HIP. hipRTC's own header differs from one ROCm to the next, so
 * this leans on clang where it can. */
#ifdef __HIP__
/* HIP's second launch bound does not count blocks. And its __syncthreads_or takes local memory that
 * a launch has not planned for, so there is no weft_barrier_or. */
#define WEFT_APART(function) function
#define WEFT_ENTRY(threads, resident) extern "C" __global__ __launch_bounds__(threads)
#define WEFT_IN_PLACE const
#define weft_is_private(p) __builtin_amdgcn_is_private(p)

/* The back end gives the GPU's own wave. Half of a wave of 64 serves too. */
#ifndef WEFT_WAVE
#define WEFT_WAVE 32
#endif
#define weft_shuffle_down(x, lanes) __shfl_down(x, lanes, WEFT_WAVE)
#define weft_shuffle_xor(x, lanes) __shfl_xor(x, lanes, WEFT_WAVE)

/* HIP's own are loops over bytes. */
#define memcpy __builtin_memcpy
#define memset __builtin_memset

/* ROCm 5 lacks these for signed words of 64 bits. */
#define atomicMin(p, x) __hip_atomic_fetch_min(p, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)
#define atomicMax(p, x) __hip_atomic_fetch_max(p, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

/* Before clang 18 hipRTC's sqrtf is a bare instruction that can be off by one, whatever the options
 * say. The root of a double rounds to the right float, if clang cannot see that it came from one.
 */
#if __clang_major__ < 18
WEFT_INLINE float weft_sqrt_f32(float x)
{
    double wide = x;
    asm("" : "+v"(wide));
    return (float)sqrt(wide);
}
#define sqrtf weft_sqrt_f32
#endif
#endif
