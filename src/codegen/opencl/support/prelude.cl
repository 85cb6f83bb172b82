/* The words that gpu/gpu.h lists, in OpenCL C 1.2. libweft's options may define:
 *
 *   WEFT_CONTRACTS        the kernel was built with -ffp-contract=fast
 *   WEFT_IS_ALONE         a block has one thread
 *   WEFT_IS_SIMULATED     by Oclgrind, which cannot run all that optimising and inlining make
 *   WEFT_LACKS_DOUBLES    the device does not list cl_khr_fp64
 *   WEFT_ROUNDS_ROUGHLY   the device's float division and sqrt are not correctly rounded */
#if WEFT_CONTRACTS
#pragma OPENCL FP_CONTRACT ON
#else
#pragma OPENCL FP_CONTRACT OFF
#endif
#if WEFT_FP64 || (defined cl_khr_fp64 && !WEFT_LACKS_DOUBLES)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WEFT_HAS_DOUBLES 1
#else
#define WEFT_HAS_DOUBLES 0
#endif
#if WEFT_ATOMICS_64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#if WEFT_IS_SIMULATED
#pragma clang diagnostic ignored "-Weverything"
#define WEFT_INLINE static inline
#define WEFT_RESTRICT
#else
#define WEFT_INLINE static inline __attribute__((always_inline))
#define WEFT_RESTRICT restrict
#endif
#define WEFT_FUNCTION static inline
#define WEFT_OUTLINE static __attribute__((noinline))
#define WEFT_APART(function) function
#define WEFT_ENTRY(threads, resident) __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))

#define WEFT_GLOBAL __global
#define WEFT_LOCAL __local
#define WEFT_SHARED __local __attribute__((aligned(16)))
#define WEFT_IN_PLACE const
#define WEFT_ASSUME(condition)

#define WEFT_WAVE 1
#define weft_block(d) ((uint)get_group_id(d))
#define weft_blocks() ((uint)get_num_groups(0))
#if WEFT_IS_ALONE
#define weft_thread() 0U
#define weft_barrier() ((void)0)
#else
#define weft_thread() ((uint)get_local_id(0))
#define weft_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
#define weft_fence() mem_fence(CLK_GLOBAL_MEM_FENCE)

#define weft_cell_add_32(p, x) atomic_add(p, (uint)(x))
#define weft_cell_max_32(p, x) atomic_max(p, (uint)(x))
#define weft_cell_swap_32(p, old, x) atomic_cmpxchg(p, (uint)(old), (uint)(x))
#define weft_cell_swap_64(p, old, x) atom_cmpxchg(p, (ulong)(old), (ulong)(x))
#define weft_cell_add_64(p, x) atom_add(p, (ulong)(x))
#define weft_cell_max_64(p, x) atom_max(p, (ulong)(x))

#define weft_bits_f32(x) as_float((uint)(x))
#define weft_bits_u32(x) as_uint((float)(x))
#define weft_bits_f64(x) as_double((ulong)(x))
#define weft_bits_u64(x) as_ulong((double)(x))
