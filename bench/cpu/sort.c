/* The sort, against libstdc++'s parallel one. Both work in place, so each first copies the same
 * unsorted keys, which is a small part of its time. */
#include <weft/algorithms.h>

#include "cpu.h"
#include "gnu_sort.h"

typedef struct {
    int32_t type;
    size_t n, bytes;
    void *unsorted, *keys, *scratch;
} sort;

static void weft_side(void *context, int repeats)
{
    const sort *s = context;
    while (repeats--) {
        WEFT_CHECK(weft_copy(queue, s->keys, s->unsorted, s->bytes));
        WEFT_CHECK(weft_sort(queue, s->type, s->keys, s->n, s->scratch));
    }
}

static void gnu_side(void *context, int repeats)
{
    const sort *s = context;
    while (repeats--) {
        WEFT_CHECK(weft_copy(queue, s->keys, s->unsorted, s->bytes));
        if (s->type == WEFT_TYPE_F32)
            gnu_sort_floats(s->keys, s->n);
        else
            gnu_sort_doubles(s->keys, s->n);
    }
}

static void bench_type(const char *name, int32_t type)
{
    if (!bench_wants(name)) return;
    const bool is_float = type == WEFT_TYPE_F32;
    const size_t n = bench_size(1 << 24, 1 << 14), bytes = n * (is_float ? 4 : 8);
    void *unsorted = is_float ? (void *)new_floats(n, -1, 1) : new_doubles(n, -1, 1);
    sort s = {
        type, n, bytes, unsorted, new_array(bytes), new_array(weft_sort_scratch_bytes(type, 0, n))};
    const bench_row row = {name, "GNU parallel", weft_side, gnu_side, &s, .target = 1};
    if (is_float)
        compare_floats(row, s.keys, n, 0);
    else
        compare_doubles(row, s.keys, n, 0);
    free_arrays();
}

void bench_sort(void)
{
    bench_type("sort_floats", WEFT_TYPE_F32);
    bench_type("sort_doubles", WEFT_TYPE_F64);
}
