/* The fast paths have no branches, and are written for `real`, which is one number here and a
 * vector in lanes_vector.h. A `word` has a real's bits, and a `mask` is what a comparison gives. */
typedef scalar real;
typedef scalar_word word;
typedef int mask;
typedef uint32_t place; /* in a table */

typedef struct {
    real hi, lo;
} pair;

typedef union {
    scalar number;
    scalar_word bits;
} either;

#define all(x) ((real)(x))
#define any(condition) (condition)
#define fails(condition) ((condition) == 0)
#define both(first, second) ((first) && (second))
#define seldom(condition) (condition)
#define magnitude(x) native_fabs(x)
#define root(x) native_sqrt(x)
#define hardware_fma(a, b, c) native_fma(a, b, c)
#define place_of(index) ((place)(index))
/* Two neighbours in a table. */
#define look_up(table, at) pair_of((table)[at], ((table) + (at))[1])

WEFT_MATH_INLINE word bits_of(real x)
{
    either same;
    same.number = x;
    return same.bits;
}

WEFT_MATH_INLINE real real_of(word bits)
{
    either same;
    same.bits = bits;
    return same.number;
}

WEFT_MATH_INLINE real pick(mask condition, real yes, real no)
{
    return condition ? yes : no;
}
