/* NAME_estimate is each fast path in one form, in which a function of one argument takes it twice.
 */
#define ESTIMATE_UNARY(name)                                                  \
    WEFT_MATH_INLINE estimate name##_estimate(real x, real y, int careful)    \
    {                                                                         \
        return unless(name##_fast(x, careful), either_is_nan(x, y), INVALID); \
    }
#define ESTIMATE_BINARY(name)                                              \
    WEFT_MATH_INLINE estimate name##_estimate(real x, real y, int careful) \
    {                                                                      \
        return name##_fast(x, y, careful);                                 \
    }

UNARY_MATH_FUNCTIONS(ESTIMATE_UNARY)
BINARY_MATH_FUNCTIONS(ESTIMATE_BINARY)
