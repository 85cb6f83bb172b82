/* A library, so that a program can also get libweft through it alone, or by dlopen. */
#include <weft/kernel.h>

WEFT_KERNEL void count_up(weft_index i, uint32_t first, uint32_t *x)
{
    x[i] = first + (uint32_t)i;
}

WEFT_KERNEL void count_up_rows(weft_index i, weft_index j, int width, uint32_t first, uint32_t *x)
{
    x[j * width + i] = first + (uint32_t)(j * width + i);
}

WEFT_KERNEL void count_round(weft_index i, double *x)
{
    x[i] = (double)(i % 8);
}

WEFT_KERNEL void copy_text(weft_index i, int n, const char from[n], char *to)
{
    to[i] = from[i];
}

WEFT_KERNEL void count_wrong(weft_index i, uint32_t first, const uint32_t *x, WEFT_SUM int *wrong)
{
    *wrong += x[i] != first + (uint32_t)i;
}

#include <string.h>
#include <weft/weft.h>

#include "data.h"
#include "data.weft.h"

static weft_queue *queue;

static bool uses_heap(void)
{
    return getenv("DATA_ON_HEAP") != NULL;
}

static void *allocate(size_t bytes)
{
    if (!queue && weft_queue_create(NULL, 0, &queue) != WEFT_OK) {
        printf("skipped: %s\n", weft_error_message());
        exit(77);
    }
    void *buffer = uses_heap() ? malloc(bytes) : weft_buffer_alloc(bytes);
    REQUIRE(buffer);
    return buffer;
}

uint32_t *data_new(uint32_t first)
{
    uint32_t *x = allocate(BYTES);
    data_renew(x, first);
    return x;
}

void data_renew(uint32_t *x, uint32_t first)
{
    data_renew_part(x, 0, WORDS, first);
}

void data_renew_part(uint32_t *x, int64_t lo, int64_t hi, uint32_t first)
{
    WEFT_CHECK(count_up_launch(queue, weft_range1(lo, hi), first, x));
}

void data_renew_inside(uint32_t *x, int width, uint32_t first)
{
    const weft_range inside = weft_range2(1, width - 1, 0, WORDS / width);
    WEFT_CHECK(count_up_rows_launch(queue, inside, width, first, x));
}

void data_free(uint32_t *x)
{
    (uses_heap() ? free : weft_buffer_free)(x);
}

double *data_new_reals(int64_t count)
{
    double *x = allocate(count * sizeof *x);
    WEFT_CHECK(count_round_launch(queue, weft_range1(0, count), x));
    return x;
}

char *data_new_text(const char *text)
{
    const int bytes = (int)strlen(text) + 1;
    char *copy = allocate(BYTES);
    WEFT_CHECK(copy_text_launch(queue, weft_range1(0, bytes), bytes, text, copy));
    return copy;
}

bool data_is_on_device(const uint32_t *x, int64_t lo, int64_t hi, uint32_t first)
{
    int wrong = -1;
    WEFT_CHECK(count_wrong_launch(queue, weft_range1(lo, hi), first, x, &wrong));
    return wrong == 0;
}

bool data_is_on_host(const uint32_t *x, int64_t lo, int64_t hi, uint32_t first)
{
    for (int64_t i = lo; i < hi; i++)
        if (x[i] != first + (uint32_t)i) return false;
    return true;
}

static uint64_t bytes_moved(const uint32_t *x)
{
    weft_transfers transfers = {.size = sizeof transfers};
    WEFT_CHECK(weft_queue_wait(queue));
    WEFT_CHECK(weft_transfers_get(x, &transfers));
    return transfers.to_device_bytes + transfers.to_host_bytes;
}

bool data_stays_away(uint32_t *x)
{
    data_renew(x, 1);
    const uint64_t before = bytes_moved(x);
    data_renew(x, 2);
    return bytes_moved(x) == before;
}
