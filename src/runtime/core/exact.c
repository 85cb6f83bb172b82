/* Merging and rounding exact sums. It is all integer arithmetic, so the thread's rounding mode and
 * its treatment of denormals play no part. */
#include <string.h>

#include <weft/kernel.h>
#include <weft/weft.h>

enum { DIGIT_BITS = 32, FRACTION_BITS = 52, LAST = WEFT_EXACT_DIGITS - 1 };

static const uint64_t infinity_bits = (uint64_t)0x7ff << FRACTION_BITS;

void weft_exact_merge(weft_exact *sum, const weft_exact *other)
{
    weft_exact addend = *other;
    weft_exact_carry_(&addend);
    weft_exact_carry_(sum);
    for (int d = 0; d <= LAST; d++) sum->digits[d] += addend.digits[d];
    weft_exact_carry_(sum);
    sum->nans += addend.nans;
    sum->positive_infinities += addend.positive_infinities;
    sum->negative_infinities += addend.negative_infinities;
}

static uint64_t bit_at(const weft_exact *sum, int position)
{
    return (uint64_t)sum->digits[position / DIGIT_BITS] >> position % DIGIT_BITS & 1;
}

static bool any_bit_below(const weft_exact *sum, int position)
{
    for (int d = 0; d < position / DIGIT_BITS; d++)
        if (sum->digits[d]) return true;
    return sum->digits[position / DIGIT_BITS] & (((int64_t)1 << position % DIGIT_BITS) - 1);
}

/* The bits of the double nearest to a carried sum that is not negative. Bit 0 of the sum is the
 * least denormal, so dropping n bits gives a biased exponent of n + 1; the significand's leading
 * one supplies the 1, and a carry out of it steps the exponent. */
static uint64_t round_magnitude(const weft_exact *sum)
{
    if (sum->digits[LAST]) return infinity_bits;
    int top = LAST - 1;
    while (top > 0 && !sum->digits[top]) top--;
    if (!sum->digits[top]) return 0;
    const int highest = top * DIGIT_BITS + 63 - __builtin_clzll((uint64_t)sum->digits[top]);
    const int dropped = highest > FRACTION_BITS ? highest - FRACTION_BITS : 0;

    uint64_t significand = 0;
    for (int position = highest; position >= dropped; position--)
        significand = significand << 1 | bit_at(sum, position);
    if (dropped && bit_at(sum, dropped - 1) && (significand & 1 || any_bit_below(sum, dropped - 1)))
        significand++;
    const uint64_t bits = ((uint64_t)dropped << FRACTION_BITS) + significand;
    return bits < infinity_bits ? bits : infinity_bits;
}

double weft_exact_round(const weft_exact *sum)
{
    if (sum->nans || (sum->positive_infinities && sum->negative_infinities)) return NAN;
    if (sum->positive_infinities) return INFINITY;
    if (sum->negative_infinities) return -INFINITY;

    weft_exact magnitude = *sum;
    weft_exact_carry_(&magnitude);
    const bool negative = magnitude.digits[LAST] < 0;
    if (negative) {
        for (int d = 0; d <= LAST; d++) magnitude.digits[d] = -magnitude.digits[d];
        weft_exact_carry_(&magnitude);
    }
    const uint64_t bits = round_magnitude(&magnitude) | (uint64_t)negative << 63;
    double rounded;
    memcpy(&rounded, &bits, sizeof rounded);
    return rounded;
}
