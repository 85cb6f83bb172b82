/* How one term joins a location or an exact sum, in plain C and in generated code alike.
 * Nothing here is public. */
#ifndef WEFT_DETAIL_REDUCERS_H
#define WEFT_DETAIL_REDUCERS_H

#include <stdbool.h>

#include <weft/types.h>

/* Generated code does without <math.h>. */
#ifdef isnan
#define WEFT_IS_NAN_(x) isnan(x)
#define WEFT_IS_INFINITE_(x) isinf(x)
#else
#define WEFT_IS_NAN_(x) __builtin_isnan(x)
#define WEFT_IS_INFINITE_(x) __builtin_isinf(x)
#endif

enum { WEFT_PICK_MIN_, WEFT_PICK_MAX_ };

/* The identity, an infinity at index -1, loses every tie, so partial results combine by this too.
 */
static inline void weft_loc_pick_(weft_loc *r, double value, int64_t index, int pick)
{
    const double sign = pick == WEFT_PICK_MIN_ ? 1 : -1;
    const double held = sign * r->value, offered = sign * value;
    const bool tie =
        WEFT_IS_NAN_(offered) ? WEFT_IS_NAN_(held) : offered <= held && offered >= held;
    const bool both_identity = tie && offered > 0 && WEFT_IS_INFINITE_(offered);
    const bool first =
        both_identity && (r->index == -1 || index == -1) ? index != -1 : index < r->index;
    if (tie ? first : offered < held || WEFT_IS_NAN_(offered)) {
        r->value = value;
        r->index = index;
    }
}

/* Brings every digit but the last into [0, 2^32). */
static inline void weft_exact_carry_(weft_exact *r)
{
    for (int d = 0; d + 1 < WEFT_EXACT_DIGITS; d++) {
        const int64_t low = r->digits[d] & 0xffffffff;
        r->digits[d + 1] += (r->digits[d] - low) / 0x100000000;
        r->digits[d] = low;
    }
}

static inline void weft_exact_add_(weft_exact *r, double term)
{
    const union {
        double value;
        uint64_t bits;
    } pun = {term};
    const int exponent = (int)(pun.bits >> 52 & 0x7ff);
    const uint64_t fraction = pun.bits & 0xfffffffffffff;
    const int64_t sign = pun.bits >> 63 ? -1 : 1;
    if (exponent == 0x7ff) {
        ++*(fraction ? &r->nans : sign > 0 ? &r->positive_infinities : &r->negative_infinities);
        return;
    }
    const uint64_t significand = exponent ? fraction | 0x10000000000000 : fraction;
    const int position = exponent ? exponent - 1 : 0;
    int64_t *digit = &r->digits[position / 32];
    digit[0] += sign * (int64_t)(significand << position % 32 & 0xffffffff);
    digit[1] += sign * (int64_t)(significand >> (32 - position % 32));
    if (digit[1] > INT64_MAX / 4 || digit[1] < INT64_MIN / 4 || digit[0] > INT64_MAX / 4 ||
        digit[0] < INT64_MIN / 4)
        weft_exact_carry_(r);
}

#endif
