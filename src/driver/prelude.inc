/* libclang reads this before text that was meant for GCC, which has these built in. */
#define _Float32 float
#define _Float32x double
#define _Float64 double
#define _Float64x long double
#if __is_target_arch(x86_64)
#define _Float128 __float128
#else
#define _Float128 long double
#define __Float32x4_t __attribute__((__neon_vector_type__(4))) float
#define __Float64x2_t __attribute__((__neon_vector_type__(2))) double
#endif
#define __malloc__(...) __malloc__
#define __PRETTY_FUNCTION__ __func__
