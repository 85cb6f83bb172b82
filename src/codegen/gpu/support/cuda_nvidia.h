/* The part of the CUDA prelude that is NVIDIA's alone. */
#ifndef __HIP__
#define WEFT_ENTRY(threads, resident) extern "C" __global__ __launch_bounds__(threads, resident)
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1107
#define WEFT_IN_PLACE const __grid_constant__
#else
#define WEFT_IN_PLACE const
#endif
#define weft_is_private(p) __isLocal(p)
/* The compiler easily loses track of where a pointer points, and then makes slower atomics. */
#define WEFT_ASSUME_GLOBAL(p) __builtin_assume(__isGlobal(p))
#define WEFT_ASSUME_LOCAL(p) __builtin_assume(__isShared(p))
#define weft_add_unfused(a, b) __dadd_rn(a, b)
#define weft_barrier_or(condition) __syncthreads_or(condition)

/* The assembler shares out registers among functions that call each other directly, and spills a
 * kernel's values on its hot path to make room for a rare callee's. A function that is called
 * through a pointer saves the registers that it uses. */
template <typename Function> WEFT_INLINE Function weft_hide(Function function)
{
    asm volatile("" : "+l"(function));
    return function;
}
#define WEFT_APART(function) weft_hide(function)

#define WEFT_WAVE 32
#define weft_shuffle_down(x, lanes) __shfl_down_sync(0xffffffff, x, lanes)
#define weft_shuffle_xor(x, lanes) __shfl_xor_sync(0xffffffff, x, lanes)
#if __CUDA_ARCH__ >= 800
#define weft_wave_max(x) __reduce_max_sync(0xffffffff, (unsigned)(x))
#define weft_wave_sum(x) __reduce_add_sync(0xffffffff, (int)(x))
#define WEFT_HAS_WAVE_SUMS
#endif

/* These instructions drop a NaN and put -0 below +0. A compiler's own fmin need not. */
#define WEFT_INSTRUCTION(T, name, instruction, constraint)                                  \
    WEFT_INLINE T name(T a, T b)                                                            \
    {                                                                                       \
        asm(instruction " %0, %1, %2;" : "=" constraint(a) : constraint(a), constraint(b)); \
        return a;                                                                           \
    }
WEFT_INSTRUCTION(float, weft_fmin_f32, "min.f32", "f")
WEFT_INSTRUCTION(float, weft_fmax_f32, "max.f32", "f")
WEFT_INSTRUCTION(double, weft_fmin_f64, "min.f64", "d")
WEFT_INSTRUCTION(double, weft_fmax_f64, "max.f64", "d")
#define WEFT_HAS_FMIN

#if __CUDA_ARCH__ >= 700
/* A whole fence would also empty the first-level cache, under the blocks that are still running. */
WEFT_INLINE uint32_t weft_take_ticket(uint32_t *ticket)
{
    uint32_t old;
    asm volatile("atom.release.gpu.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(ticket) : "memory");
    return old;
}
#define WEFT_HAS_TICKETS
#endif
#endif
