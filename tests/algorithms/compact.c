/* Compaction against a plain loop. */
#include <string.h>

#include <weft/algorithms.h>

#include "devicelib/tile.h"
#include "harness.h"

/* The input starts `shift` bytes into its buffer. */
static void assert_compacts(size_t n, size_t element_bytes, size_t shift, double share)
{
    const char *in = (char *)random_bytes(n * element_bytes + shift + 1) + shift;
    char *out = random_bytes(n * element_bytes);
    uint8_t *flags = TEST_ARRAY(uint8_t, n);
    int64_t *kept = random_bytes(sizeof *kept);
    void *scratch = n % 2 ? TEST_ARRAY(char, weft_scan_scratch_bytes(n)) : NULL;
    for (size_t k = 0; k < n; k++)
        flags[k] = random_real(0, 1) < share ? random_integer(1, 256) : 0;
    test_begin_reference();
    *kept = 0;
    for (size_t k = 0; k < n; k++)
        if (flags[k])
            memcpy(out + (*kept)++ * element_bytes, in + k * element_bytes, element_bytes);
    test_end_reference();
    assert_ok(weft_compact(test_queue, element_bytes, in, flags, out, n, kept, scratch));
    if (scratch) assert_ok(weft_fill(test_queue, scratch, weft_scan_scratch_bytes(n), "", 1));
    test_check_reference("weft_compact", weft_range1(0, n), __FILE__, __LINE__);
    test_free_buffers();
}

static void kept_elements_stay_in_order(void **state)
{
    const size_t counts[] = {0, 1, 10, TILE - 1, TILE, TILE + 1, 100003};
    const double shares[] = {0, 0.001, 0.5, 1};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
        for (size_t s = 0; s < sizeof shares / sizeof *shares; s++)
            assert_compacts(counts[c], 8, 0, shares[s]);
}

static void elements_may_have_any_size_and_alignment(void **state)
{
    const size_t sizes[] = {1, 2, 3, 4, 8, 12, 40};
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++)
        for (size_t shift = 0; shift <= 4; shift += 2) assert_compacts(5000, sizes[s], shift, 0.3);
}

static void ordinary_memory_is_compacted_too(void **state)
{
    const double in[] = {1, 2, 3, 4};
    const bool flags[] = {false, true, false, true};
    double out[] = {9, 9, 9, 9};
    int64_t kept;
    assert_ok(weft_compact(test_queue, sizeof *in, in, flags, out, 4, &kept, NULL));
    assert_int_equal(kept, 2);
    assert_memory_equal(out, ((double[]){2, 4, 9, 9}), sizeof out);
}

static void a_wrong_compaction_is_refused_and_changes_nothing(void **state)
{
    int *in = random_ints(100, 1, 9), *out = random_ints(99, 1, 9);
    const void *flags = random_bytes(100);
    int64_t *kept = random_bytes(sizeof *kept);
    test_begin_reference();
    assert_refused(weft_compact(test_queue, 4, in, flags, in, 100, kept, NULL), "overlaps");
    assert_refused(weft_compact(test_queue, 4, in, flags, out, 100, kept, NULL), "\"out\"");
    assert_refused(weft_compact(test_queue, 0, in, flags, out, 99, kept, NULL), "element_bytes");
    assert_refused(weft_compact(test_queue, 4, in, flags, out, 99, NULL, NULL), "\"kept\"");
    assert_refused(weft_compact(test_queue, 4, in, flags, out, 99, kept, in), "`scratch`", "`in`");
    assert_refused(weft_compact(test_queue, 4, NULL, flags, out, 99, kept, NULL), "`in` is NULL");
    assert_refused(weft_compact(test_queue, 4, in, NULL, out, 99, kept, NULL), "`flags` is NULL");
    assert_refused(weft_compact(test_queue, 4, in, flags, NULL, 99, kept, NULL), "`out` is NULL");
    test_check_reference("a refused compaction", weft_range1(0, 100), __FILE__, __LINE__);
}

TEST_MAIN(cmocka_unit_test(kept_elements_stay_in_order),
          cmocka_unit_test(elements_may_have_any_size_and_alignment),
          cmocka_unit_test(ordinary_memory_is_compacted_too),
          cmocka_unit_test(a_wrong_compaction_is_refused_and_changes_nothing))
