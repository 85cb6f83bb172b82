/* The words that gpu.h lists, as CUDA and HIP both spell them. The rest are in cuda_nvidia.h and
 * cuda_amd.h, which follow. None of it needs a header, since NVRTC has none. */

/* Some hipRTCs have types of these names, and not the same ones. */
#define int8_t weft_int8
#define uint8_t weft_uint8
#define int16_t weft_int16
#define uint16_t weft_uint16
#define int32_t weft_int32
#define uint32_t weft_uint32
#define int64_t weft_int64
#define uint64_t weft_uint64
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;

#define WEFT_FUNCTION static __device__ inline
#define WEFT_INLINE static __device__ __forceinline__
#define WEFT_OUTLINE static __device__ __noinline__
#define WEFT_HAS_DOUBLES 1
#define WEFT_GLOBAL
#define WEFT_LOCAL
#define WEFT_RESTRICT __restrict__
#define WEFT_SHARED __shared__ __align__(16)
#define WEFT_ASSUME(condition) __builtin_assume(condition)

/* These three are CUDA's alone. The first two give p: aligned to 16 bytes, and without `const`. */
#define WEFT_ALIGNED(p) __builtin_assume_aligned(p, 16)
#define WEFT_UNQUALIFIED(p) ((void *)(p))
extern WEFT_SHARED uint8_t weft_dynamic[];

#define weft_thread() threadIdx.x
#define weft_block(d) ((d) == 0 ? blockIdx.x : (d) == 1 ? blockIdx.y : blockIdx.z)
#define weft_blocks() gridDim.x
#define weft_barrier() __syncthreads()
#define weft_fence() __threadfence()

#define weft_cell_add_32(p, x) atomicAdd((unsigned *)(p), (unsigned)(x))
#define weft_cell_max_32(p, x) atomicMax((unsigned *)(p), (unsigned)(x))
#define weft_cell_swap_32(p, old, x) atomicCAS((unsigned *)(p), (unsigned)(old), (unsigned)(x))
#define weft_cell_swap_64(p, old, x) \
    atomicCAS((unsigned long long *)(p), (unsigned long long)(old), (unsigned long long)(x))
#define weft_cell_add_64(p, x) atomicAdd((unsigned long long *)(p), (unsigned long long)(x))
#define weft_cell_max_64(p, x) atomicMax((unsigned long long *)(p), (unsigned long long)(x))

#define weft_bits_f32(x) __uint_as_float(x)
#define weft_bits_u32(x) __float_as_uint(x)
#define weft_bits_f64(x) __longlong_as_double((long long)(x))
#define weft_bits_u64(x) ((uint64_t)__double_as_longlong(x))
