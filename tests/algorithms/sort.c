/* Sorts against qsort, made stable by each key's place, and comparing numbers as C does. The counts
 * lie about the edges of a tile of 3840 keys. */
#include <math.h>
#include <string.h>

#include <weft/algorithms.h>

#include "harness.h"

enum { TILE = 3840 };

typedef enum { ANY_BITS, FEW_KEYS, SPECIAL_KEYS, EQUAL_KEYS, FALLING_KEYS, KINDS_OF_KEYS } kind;

static size_t bytes_of(int32_t type)
{
    return type == WEFT_TYPE_I32 || type == WEFT_TYPE_U32 || type == WEFT_TYPE_F32 ? 4 : 8;
}

/* As a real: 0, the least and the greatest number, infinity, and NaNs from the first to the last.
 * Each has either sign. As integers these include 0, 1, -1 and both limits. */
static uint64_t special_key(size_t bytes)
{
    const uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    const uint64_t infinity = bytes == 4 ? 0x7f800000 : 0x7ff0000000000000;
    const uint64_t keys[] = {
        0, 1, infinity - 1, infinity, infinity + 1, infinity | sign >> 12, sign - 1};
    return keys[random_integer(0, sizeof keys / sizeof *keys)] | (random_bits() & sign);
}

static void *make_keys(int32_t type, kind keys_are, size_t n)
{
    const size_t bytes = bytes_of(type);
    uint64_t few[40];
    for (int k = 0; k < 40; k++) few[k] = random_bits();
    char *keys = random_bytes(bytes * (n + 1));
    for (size_t k = 0; k < n && keys_are != ANY_BITS; k++) {
        const uint64_t key = keys_are == FEW_KEYS       ? few[random_integer(0, 40)]
                             : keys_are == SPECIAL_KEYS ? special_key(bytes)
                             : keys_are == EQUAL_KEYS   ? few[0]
                                                        : n / 2 - k;
        memcpy(keys + bytes * k, &key, bytes);
    }
    return keys;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double a, double b)
{
    if (isnan(a) || isnan(b)) return !!isnan(a) - !!isnan(b);
    return a == b ? !!signbit(b) - !!signbit(a) : COMPARE(a, b);
}

typedef struct {
    union {
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
    } key;
    int32_t type;
    size_t place;
} record;

static int compare_records(const void *first, const void *second)
{
    const record *a = first, *b = second;
    const int order = a->type == WEFT_TYPE_I32   ? COMPARE(a->key.i32, b->key.i32)
                      : a->type == WEFT_TYPE_U32 ? COMPARE(a->key.u32, b->key.u32)
                      : a->type == WEFT_TYPE_I64 ? COMPARE(a->key.i64, b->key.i64)
                      : a->type == WEFT_TYPE_U64 ? COMPARE(a->key.u64, b->key.u64)
                      : a->type == WEFT_TYPE_F32 ? compare_reals(a->key.f32, b->key.f32)
                                                 : compare_reals(a->key.f64, b->key.f64);
    return order ? order : COMPARE(a->place, b->place);
}

static void sort_plainly(int32_t type, char *keys, size_t value_bytes, char *values, size_t n)
{
    const size_t bytes = bytes_of(type);
    record *records = calloc(n + 1, sizeof *records);
    char *old_values = malloc(n * value_bytes + 1);
    assert_true(records && old_values);
    memcpy(old_values, values, n * value_bytes);
    for (size_t k = 0; k < n; k++) {
        records[k] = (record){.type = type, .place = k};
        memcpy(&records[k].key, keys + bytes * k, bytes);
    }
    qsort(records, n, sizeof *records, compare_records);
    for (size_t k = 0; k < n; k++) {
        memcpy(keys + bytes * k, &records[k].key, bytes);
        memcpy(values + value_bytes * k, old_values + value_bytes * records[k].place, value_bytes);
    }
    free(old_values);
    free(records);
}

/* Every bit is compared, and so is what follows each array. The values start `shift` bytes into
 * their buffer. Half of the sorts are given scratch, which is full of noise. */
static void assert_sorts(int32_t type, kind keys_are, size_t n, size_t value_bytes, size_t shift)
{
    void *keys = make_keys(type, keys_are, n);
    char *values = (char *)random_bytes(value_bytes * (n + 1) + shift + 1) + shift;
    const size_t scratch_bytes = weft_sort_scratch_bytes(type, value_bytes, n);
    void *scratch = random_bits() % 2 ? random_bytes(scratch_bytes) : NULL;
    test_begin_reference();
    sort_plainly(type, keys, value_bytes, values, n);
    if (scratch) memset(scratch, 0, scratch_bytes);
    test_end_reference();
    assert_ok(value_bytes
                  ? weft_sort_by_key(test_queue, type, keys, value_bytes, values, n, scratch)
                  : weft_sort(test_queue, type, keys, n, scratch));
    if (scratch) assert_ok(weft_fill(test_queue, scratch, scratch_bytes, "", 1));
    char name[100];
    snprintf(name, sizeof name, "a sort of type %d, keys of kind %d, and values of %zu bytes", type,
             keys_are, value_bytes);
    test_check_reference(name, weft_range1(0, n), __FILE__, __LINE__);
    test_free_buffers();
}

static void keys_of_every_type_are_sorted_stably(void **state)
{
    for (int32_t type = WEFT_TYPE_I32; type <= WEFT_TYPE_F64; type++)
        for (kind keys_are = 0; keys_are < KINDS_OF_KEYS; keys_are++)
            assert_sorts(type, keys_are, random_integer(300, 2 * TILE), 4 * random_integer(0, 3),
                         0);
}

static void any_count_is_sorted(void **state)
{
    const size_t counts[] = {0, 1, 2, 15, 16, 256, 257, TILE - 1, TILE, TILE + 1, 2 * TILE};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        assert_sorts(WEFT_TYPE_F32, SPECIAL_KEYS, counts[c], 4, 0);
        assert_sorts(WEFT_TYPE_I64, ANY_BITS, counts[c], 0, 0);
    }
}

static void values_may_have_any_size_and_alignment(void **state)
{
    const size_t sizes[] = {1, 3, 8, 12, 24};
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
        for (size_t shift = 0; shift <= 4; shift += 2)
            assert_sorts(WEFT_TYPE_U32, FEW_KEYS, TILE + 100, sizes[s], shift);
}

/* Enough for chunks of 17 tiles if they could be so long, and mostly of one key, which fills their
 * 16-bit counts. Each value is its key's old place, so the order can be checked without qsort. */
static void a_long_sort_has_chunks_of_many_tiles(void **state)
{
    weft_device_properties device = {.size = sizeof device};
    assert_ok(weft_device_get_properties(weft_queue_device(test_queue), &device));
    const int units = device.type == WEFT_DEVICE_GPU ? 128 : device.compute_units > 1 ? 2 : 1;
    const int n = 8 * units * 17 * TILE + 5;
    int *keys = TEST_ARRAY(int, n), *old = TEST_ARRAY(int, n), *places = TEST_ARRAY(int, n);
    for (int k = 0; k < n; k++) {
        old[k] = keys[k] = k < n / 2 ? -7 : (int)random_bits();
        places[k] = k;
    }
    assert_ok(weft_sort_pairs(test_queue, keys, places, n));
    test_sync();
    int right = 0;
    for (; right < n && (unsigned)places[right] < (unsigned)n; right++) {
        if (keys[right] != old[places[right]]) break;
        if (!right || keys[right - 1] < keys[right]) continue;
        if (keys[right - 1] > keys[right] || places[right - 1] >= places[right]) break;
    }
    assert_int_equal(right, n);
}

static void nans_come_last_in_ordinary_memory_too(void **state)
{
    double keys[] = {NAN, 0.0, INFINITY, -NAN, -0.0, 2, -INFINITY, -1};
    char names[] = "abcdefgh";
    assert_ok(weft_sort_pairs(test_queue, keys, names, 8));
    assert_memory_equal(keys, ((double[]){-INFINITY, -1, -0.0, 0.0, 2, INFINITY, NAN, -NAN}),
                        sizeof keys);
    assert_string_equal(names, "ghebfcad");

    unsigned alone[] = {-1U, 0, 7};
    assert_ok(weft_sort_keys(test_queue, alone, 3));
    assert_memory_equal(alone, ((unsigned[]){0, 7, -1U}), sizeof alone);
}

static void a_graph_records_a_sort_that_is_given_scratch(void **state)
{
    enum { N = TILE + 9 };
    float *keys = TEST_ARRAY(float, N);
    char *values = TEST_ARRAY(char, 8 * N);
    void *scratch = weft_buffer_alloc(weft_sort_scratch_bytes(WEFT_TYPE_F32, 8, N));
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_refused(weft_sort_keys(test_queue, keys, N), "weft_sort_scratch_bytes");
    assert_ok(weft_sort_by_key(test_queue, WEFT_TYPE_F32, keys, 8, values, N, scratch));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int replay = 0; replay < 2; replay++) {
        test_sync();
        for (int k = 0; k < N; k++) keys[k] = random_integer(-99, 99) / 7.0f;
        for (int k = 0; k < 8 * N; k++) values[k] = (char)random_bits();
        test_begin_reference();
        sort_plainly(WEFT_TYPE_F32, (char *)keys, 8, values, N);
        test_end_reference();
        assert_ok(weft_graph_launch(test_queue, graph));
        test_check_reference("a replayed sort", weft_range1(0, N), __FILE__, __LINE__);
    }
    weft_graph_release(graph);
    weft_buffer_free(scratch);
}

/* By the last member first, as a user would sort by two keys. They share a scratch. */
static void sorts_follow_each_other_on_an_asynchronous_queue(void **state)
{
    enum { N = TILE + 9 };
    int *minor = random_ints(N, -50, 50), *major = random_ints(N, -50, 50);
    void *scratch = weft_buffer_alloc(weft_sort_scratch_bytes(WEFT_TYPE_I32, 4, N));
    weft_queue *queue;
    assert_ok(weft_queue_create(NULL, WEFT_QUEUE_ASYNC, &queue));
    test_begin_reference();
    sort_plainly(WEFT_TYPE_I32, (char *)minor, 4, (char *)major, N);
    sort_plainly(WEFT_TYPE_I32, (char *)major, 4, (char *)minor, N);
    test_end_reference();
    assert_ok(weft_sort_by_key(queue, WEFT_TYPE_I32, minor, 4, major, N, scratch));
    assert_ok(weft_sort_by_key(queue, WEFT_TYPE_I32, major, 4, minor, N, scratch));
    test_check_reference("two sorts", weft_range1(0, N), __FILE__, __LINE__);
    weft_queue_release(queue);
    weft_buffer_free(scratch);
}

static void scratch_grows_with_the_count_and_is_little_more_than_the_arrays(void **state)
{
    size_t before = 0;
    for (size_t n = 0; n < (size_t)1 << 40; n += n / 64 + 1) {
        const size_t bytes = weft_sort_scratch_bytes(WEFT_TYPE_F64, 4, n);
        assert_true(bytes >= before && bytes >= 12 * n && bytes <= 12.7 * n + 4096);
        before = bytes;
    }
    assert_true(weft_sort_scratch_bytes(WEFT_TYPE_F64, 0, -1) == SIZE_MAX);
    assert_true(weft_sort_scratch_bytes(WEFT_TYPE_F64, -8, 1) == SIZE_MAX);
}

static void a_wrong_sort_is_refused_and_changes_nothing(void **state)
{
    enum { N = 2000, I32 = WEFT_TYPE_I32 };
    weft_queue *q = test_queue;
    int *keys = random_ints(N, 1, 9), *fewer = random_ints(N - 1, 1, 9);
    void *small = TEST_ARRAY(char, weft_sort_scratch_bytes(I32, 0, N) - 1);
    int64_t ordinary[1];
    test_begin_reference();
    assert_refused(weft_sort_keys(q, fewer, N), "\"keys\"");
    assert_refused(weft_sort_keys(q, keys, -1), "count");
    assert_refused(weft_sort_keys(NULL, keys, N), "queue");
    assert_refused(weft_sort_pairs(q, keys, keys + 99, 100), "`values` overlaps `keys`");
    assert_refused(weft_sort(q, 0, keys, N, NULL), "WEFT_TYPE_");
    assert_refused(weft_sort(q, I32, NULL, N, NULL), "`keys` is NULL");
    assert_refused(weft_sort(q, WEFT_TYPE_I64, keys + 1, 9, NULL), "not aligned to 8");
    assert_refused(weft_sort(q, I32, keys, N, small), "\"scratch\"");
    assert_refused(weft_sort(q, I32, keys, 9, (char *)small + 4), "aligned to 8");
    assert_refused(weft_sort(q, I32, keys, 9, ordinary), "weft_sort_scratch_bytes");
    assert_refused(weft_sort(q, I32, keys + 100, 9, keys), "`scratch` overlaps `keys`");
    assert_refused(weft_sort_by_key(q, I32, keys, 4, fewer, 9, fewer), "overlaps `values`");
    assert_refused(weft_sort_by_key(q, I32, keys, 4, NULL, N, NULL), "`values` is NULL");
    assert_refused(weft_sort_by_key(q, I32, keys, 0, fewer, 9, NULL), "value_bytes");
    assert_refused(weft_sort_by_key(q, I32, keys, -4, fewer, 9, NULL), "value_bytes");
    assert_refused(weft_sort_pairs(q, keys, fewer, N), "\"values\"");
    test_check_reference("a refused sort", weft_range1(0, N), __FILE__, __LINE__);
}

TEST_MAIN(cmocka_unit_test(keys_of_every_type_are_sorted_stably),
          cmocka_unit_test(any_count_is_sorted),
          cmocka_unit_test(values_may_have_any_size_and_alignment),
          cmocka_unit_test(a_long_sort_has_chunks_of_many_tiles),
          cmocka_unit_test(nans_come_last_in_ordinary_memory_too),
          cmocka_unit_test(a_graph_records_a_sort_that_is_given_scratch),
          cmocka_unit_test(sorts_follow_each_other_on_an_asynchronous_queue),
          cmocka_unit_test(scratch_grows_with_the_count_and_is_little_more_than_the_arrays),
          cmocka_unit_test(a_wrong_sort_is_refused_and_changes_nothing))
