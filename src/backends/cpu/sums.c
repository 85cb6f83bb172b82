/* Starts, combines and rounds the threads' exact sums. Most never need their digits, and then all
 * of that is a few additions. */
#include "backends/cpu/sums.h"

#include <stdlib.h>

#include <weft/detail/reducers.h>
#include <weft/detail/running_sums.h>
#include <weft/weft.h>

#include "support/reduction.h"

struct spill {
    weft_exact digits;
    struct spill *older;
};

static _Thread_local struct spills *own_spills;

void sums_spill_into(struct spills *spills)
{
    own_spills = spills;
}

void sums_release(struct spills *spills)
{
    for (struct spill *spill = spills->newest, *older; spill; spill = older) {
        older = spill->older;
        free(spill);
    }
}

void weft_abi_sum_spill(weft_abi_sum *sum, double term)
{
    if (!sum->rest) {
        struct spill *spill = own_spills->lacks_memory ? NULL : calloc(1, sizeof *spill);
        if (!spill) {
            own_spills->lacks_memory = true;
            return;
        }
        spill->older = atomic_exchange(&own_spills->newest, spill);
        sum->rest = &spill->digits;
    }
    weft_exact_add_(sum->rest, term);
}

static bool is_running(const weft_abi_array *array)
{
    return array->reduction == WEFT_ABI_EXACT_SUM;
}

size_t sums_element_bytes(const weft_abi_array *array)
{
    return is_running(array) ? sizeof(weft_abi_running_sum) : sizeof(weft_abi_sum);
}

/* A running sum starts with its total. */
static weft_abi_sum *total_at(const weft_abi_array *array, const void *partial, size_t element)
{
    return (weft_abi_sum *)((const char *)partial + element * sums_element_bytes(array));
}

void sums_start(const weft_abi_array *array, void *partial, size_t count)
{
    if (!is_running(array)) memset(partial, 0, count * sizeof(weft_abi_sum));
    for (size_t e = 0; is_running(array) && e < count; e++)
        memset((weft_abi_running_sum *)partial + e, 0, offsetof(weft_abi_running_sum, queue));
}

void sums_close(const weft_abi_array *array, void *partial, size_t count)
{
    for (size_t e = 0; is_running(array) && e < count; e++) {
        weft_abi_running_sum *sum = (weft_abi_running_sum *)partial + e;
        weft_take_lanes(sum);
        if (sum->queued) weft_take_queue(sum);
        if (sum->shelved) weft_clear_shelves(sum);
    }
}

void sums_combine(const weft_abi_array *array, void *partial, const void *other, size_t count)
{
    for (size_t e = 0; e < count; e++) {
        weft_abi_sum *sum = total_at(array, partial, e);
        const weft_abi_sum *more = total_at(array, other, e);
        if (!sum->rest)
            sum->rest = more->rest;
        else if (more->rest)
            weft_exact_merge(sum->rest, more->rest);
        for (int k = 0; k < 3; k++)
            if (more->parts[k] != 0) weft_add_to_sum(sum, more->parts[k]);
    }
}

void sums_finish(const weft_abi_array *array, void *result, const void *partial, size_t count)
{
    for (size_t e = 0; e < count; e++) {
        const weft_abi_sum *sum = total_at(array, partial, e);
        void *element = (char *)result + e * array->element_bytes;
        if (!sum->rest && sum->parts[2] == 0 && array->element == WEFT_ABI_FLOATING) {
            double nearest = sum->parts[0];
            const double error = weft_absorb(&nearest, sum->parts[1]);
            reduction_store_sum(array, element, nearest, error);
            continue;
        }
        weft_exact digits = sum->rest ? *sum->rest : (weft_exact){0};
        for (int k = 0; k < 3; k++) weft_exact_add_(&digits, sum->parts[k]);
        reduction_finish(array, element, &digits, 1);
    }
}
