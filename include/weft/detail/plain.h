/* The plain C behind <weft/kernel.h>'s type-generic words. weftcc knows the marked functions by
 * their marks and never reads their bodies. Each family is written once and stamped out for the
 * eight types, as weft_pick_int_, weft_atomic_double_ and so on. Nothing here is public. */
#ifndef WEFT_DETAIL_PLAIN_H
#define WEFT_DETAIL_PLAIN_H

#include <weft/detail/reducers.h>

// clang-format off
#define WEFT_BY_TYPE_(value, family)                                        \
    _Generic(value, int: family##int_, unsigned: family##uint_,             \
             long: family##long_, unsigned long: family##ulong_,            \
             long long: family##llong_, unsigned long long: family##ullong_, \
             float: family##float_, double: family##double_)
// clang-format on

#define WEFT_ATOMIC_(operation, p, x, expected) \
    WEFT_BY_TYPE_(*(p), weft_atomic_)(operation, p, x, expected)

enum {
    WEFT_ATOMIC_ADD_,
    WEFT_ATOMIC_SUB_,
    WEFT_ATOMIC_MIN_,
    WEFT_ATOMIC_MAX_,
    WEFT_ATOMIC_AND_,
    WEFT_ATOMIC_OR_,
    WEFT_ATOMIC_XOR_,
    WEFT_ATOMIC_EXCHANGE_,
    WEFT_ATOMIC_COMPARE_EXCHANGE_,
    WEFT_ATOMIC_LOAD_
};

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define WEFT_INTEGER_FAMILY_(T, name)                                                             \
    WEFT_MARK_("pick") static inline T weft_pick_##name(int pick, T a, T b)                       \
    {                                                                                             \
        return (a < b) == (pick == WEFT_PICK_MIN_) ? a : b;                                       \
    }                                                                                             \
    WEFT_MARK_("atomic") static inline T weft_atomic_##name(int operation, T *p, T x, T expected) \
    {                                                                                             \
        const T old = *p;                                                                         \
        switch (operation) {                                                                      \
        case WEFT_ATOMIC_ADD_: *p = (T)((uint64_t)old + (uint64_t)x); break;                      \
        case WEFT_ATOMIC_SUB_: *p = (T)((uint64_t)old - (uint64_t)x); break;                      \
        case WEFT_ATOMIC_MIN_: *p = x < old ? x : old; break;                                     \
        case WEFT_ATOMIC_MAX_: *p = x > old ? x : old; break;                                     \
        case WEFT_ATOMIC_AND_: *p = old & x; break;                                               \
        case WEFT_ATOMIC_OR_: *p = old | x; break;                                                \
        case WEFT_ATOMIC_XOR_: *p = old ^ x; break;                                               \
        case WEFT_ATOMIC_LOAD_: break;                                                            \
        case WEFT_ATOMIC_EXCHANGE_: *p = x; break;                                                \
        default: *p = old == expected ? x : old; break;                                           \
        }                                                                                         \
        return old;                                                                               \
    }

#define WEFT_FLOATING_FAMILY_(T, name)                                                            \
    WEFT_MARK_("pick") static inline T weft_pick_##name(int pick, T a, T b)                       \
    {                                                                                             \
        if (isunordered(a, b)) return isnan(a) ? a : b;                                           \
        return (a < b || (a <= b && signbit(a))) == (pick == WEFT_PICK_MIN_) ? a : b;             \
    }                                                                                             \
    WEFT_MARK_("atomic") static inline T weft_atomic_##name(int operation, T *p, T x, T expected) \
    {                                                                                             \
        const T old = *p;                                                                         \
        switch (operation) {                                                                      \
        case WEFT_ATOMIC_ADD_: *p = old + x; break;                                               \
        case WEFT_ATOMIC_SUB_: *p = old - x; break;                                               \
        case WEFT_ATOMIC_MIN_: *p = weft_pick_##name(WEFT_PICK_MIN_, old, x); break;              \
        case WEFT_ATOMIC_MAX_: *p = weft_pick_##name(WEFT_PICK_MAX_, old, x); break;              \
        case WEFT_ATOMIC_LOAD_: break;                                                            \
        case WEFT_ATOMIC_EXCHANGE_: *p = x; break;                                                \
        default: *p = weft_same_bytes_(&old, &expected, sizeof old) ? x : old; break;             \
        }                                                                                         \
        return old;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* <string.h> stays out of the user's name space. */
static inline bool weft_same_bytes_(const void *a, const void *b, uint64_t bytes)
{
    for (uint64_t k = 0; k < bytes; k++)
        if (((const unsigned char *)a)[k] != ((const unsigned char *)b)[k]) return false;
    return true;
}

WEFT_INTEGER_FAMILY_(int, int_)
WEFT_INTEGER_FAMILY_(unsigned, uint_)
WEFT_INTEGER_FAMILY_(long, long_)
WEFT_INTEGER_FAMILY_(unsigned long, ulong_)
WEFT_INTEGER_FAMILY_(long long, llong_)
WEFT_INTEGER_FAMILY_(unsigned long long, ullong_)
WEFT_FLOATING_FAMILY_(float, float_)
WEFT_FLOATING_FAMILY_(double, double_)

#endif
