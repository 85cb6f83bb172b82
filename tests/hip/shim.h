/* What hipRTC gives a program and NVRTC does not. */
#define __HIP__ 1
#define __clang_major__ 19
#define __builtin_amdgcn_is_private __isLocal

typedef long long int64_t;
typedef unsigned long long uint64_t;

/* A wave of 64 is two warps, which meet in shared memory. Weft shuffles with all of a block. */
__device__ inline unsigned shim_shuffle(unsigned x, unsigned lane, unsigned width)
{
#if WEFT_WAVE == 32
    return __shfl_sync(0xffffffff, x, lane < width ? lane : threadIdx.x % width, width);
#else
    __shared__ unsigned values[1024];
    if (blockDim.x % 64 != 0) __trap();
    __syncthreads();
    values[threadIdx.x] = x;
    __syncthreads();
    return lane < width ? values[threadIdx.x / width * width + lane] : x;
#endif
}
#define __shfl_down(v, lanes, width) shim_shuffle(v, threadIdx.x % (width) + (lanes), width)
#define __shfl_xor(v, lanes, width) shim_shuffle(v, threadIdx.x % (width) ^ (lanes), width)

template <typename T> __device__ inline T shim_min(T *p, T x)
{
    return atomicMin(p, x);
}

template <typename T> __device__ inline T shim_max(T *p, T x)
{
    return atomicMax(p, x);
}
#define __hip_atomic_fetch_min(p, x, order, scope) shim_min(p, x)
#define __hip_atomic_fetch_max(p, x, order, scope) shim_max(p, x)

__device__ inline void *shim_copy(void *to, const void *from, unsigned long bytes)
{
    return memcpy(to, from, bytes);
}

__device__ inline void *shim_fill(void *to, int byte, unsigned long bytes)
{
    return memset(to, byte, bytes);
}
#define __builtin_memcpy shim_copy
#define __builtin_memset shim_fill
