/* Checks the refusal of dependences against brute force. A direct call of a kernel here only notes
 * who touches which element. A launch may be refused only if the two items that it names do meet,
 * and for most kernels it must be if any two do. Ranges, parameters and overlaps are seeded. */
#include <stdio.h>

#include <weft/kernel.h>

#include "harness.h"

enum { READS = 1, WRITES = 2, ATOMIC = 4 };
static void note(const int *element, int how);

/* Each item stores a value of its own. */
#ifdef WEFT_FRONT_END_
#define READ(element) ((void)(int){element})
#define WRITE(element) ((element) = (int)(i + 20 * j + 400 * k))
#define COUNT(element) weft_atomic_add(&(element), 1)
#else
#define READ(element) note(&(element), READS)
#define WRITE(element) note(&(element), WRITES)
#define COUNT(element) note(&(element), ATOMIC)
#endif

#define KERNEL(name) \
    WEFT_KERNEL void name(weft_index i, weft_index j, weft_index k, int n, int m, int *a, int *b)

/* ---- Kernels whose every access is certain, and affine ---- */

KERNEL(copy)
{
    READ(a[(k * 6 + j) * 12 + i]);
    WRITE(b[(k * 6 + j) * 12 + i]);
}

KERNEL(pitches)
{
    WRITE(a[(k * m + j) * n + i]);
}

KERNEL(shifted)
{
    READ(a[k * 200 + j * 30 + i + n]);
    WRITE(a[k * 200 + j * 30 + i]);
}

KERNEL(red_black)
{
    const weft_index at = k * 300 + j * 41 + 2 * i;
    READ(a[at - 1]);
    READ(a[at + m]);
    WRITE(b[at]);
}

KERNEL(strides)
{
    READ(a[k * 900 + j * 150 + m * i + n]);
    WRITE(b[k * 900 + j * 150 + 3 * i]);
}

KERNEL(transposes)
{
    if (i < j + m) return;
    READ(a[k * 900 + i * 25 + j]);
    WRITE(a[k * 900 + j * 25 + i]);
}

typedef struct {
    int x, y, z;
} triple;

static triple *cell(int *start, weft_index i, weft_index j, weft_index k)
{
    return (triple *)start + (k * 6 + j) * 14 + i;
}

KERNEL(members)
{
    READ(cell(a, i - 1, j, k)->y);
    WRITE(cell(b, i, j, k)->x);
}

KERNEL(edges)
{
    if (i == m && j != 0) WRITE(a[k * 50 + j]);
    if (i + j == n) READ(b[k * 50 + i]);
}

KERNEL(chunks)
{
    for (int c = 0; c < m; c++) WRITE(a[k * 900 + j * 100 + 4 * i + c]);
    for (int c = 0; c < n; c += 5) READ(b[k * 900 + j * 100 + 4 * i - c]);
}

KERNEL(atomics)
{
    COUNT(a[i + j]);
    READ(a[i]);
    if (n > 9) WRITE(b[k * 100 + j * 14 + i]);
}

KERNEL(groups)
{
    WEFT_FOR_ITEMS(x, 0, m) WRITE(a[k * 900 + j * 100 + 4 * i + x]);
}

/* ---- Kernels of which less is known. The arrays hold anything. ---- */

KERNEL(not_affine)
{
    READ(a[k * 200 + j * 30 + (i + 12) % (m + 4)]);
    WRITE(b[k * 200 + j * 30 + (i + n) / 2]);
}

KERNEL(checkerboard)
{
    if ((i + j + k + n) & 1) return;
    READ(a[k * 201 + j * 31 + i + m]);
    WRITE(a[k * 201 + j * 31 + i]);
}

KERNEL(wraps)
{
    WRITE(a[k * 900 + j * 300 + (unsigned char)(8 * n * i)]);
    if ((unsigned)(i - 1) < (unsigned)m) READ(b[k * 900 + j * 300 + i]);
}

/* Nothing stores to a[-3000], so it is 0. */
KERNEL(twins)
{
    WRITE(b[k * 200 + j * 30 + i]);
    if (a[-3000])
        WRITE(a[k * 200 + j * 30 + 20]);
    else
        READ(a[k * 200 + j * 30 + 20]);
    for (int c = 0; c < m; c++) {
        if (!a[-3000]) break;
        READ(b[k * 200 + j * 30 + i + c]);
    }
}

#include "dependences.weft.h"

/* ---- Brute force ---- */

enum { ELEMENTS = 1 << 13, MOST_NOTES = 1 << 13 };

static int *memory;
static weft_index item[3];
static struct use {
    weft_index item[3];
    int how, earlier; /* 1 + the last use of the same element, or 0 */
} uses[MOST_NOTES];
static int use_count, latest[ELEMENTS];

static void note(const int *element, int how)
{
    assert_in_range(element - memory, 0, ELEMENTS - 1);
    assert_true(use_count < MOST_NOTES);
    uses[use_count++] = (struct use){{item[0], item[1], item[2]}, how, latest[element - memory]};
    latest[element - memory] = use_count;
}

static bool is_same(const weft_index *a, const weft_index *b)
{
    return !memcmp(a, b, sizeof item);
}

/* Whether one item writes what another touches. NULL stands for any item. */
static bool meet(const weft_index *writer, const weft_index *other)
{
    for (const struct use *a = uses; a < uses + use_count; a++)
        for (int earlier = a->earlier; earlier; earlier = uses[earlier - 1].earlier)
            for (int side = 0; side < 2; side++) {
                const struct use *w = side ? a : &uses[earlier - 1];
                const struct use *o = side ? &uses[earlier - 1] : a;
                if (w->how == WRITES && !is_same(w->item, o->item) &&
                    (!writer || (is_same(w->item, writer) && is_same(o->item, other))))
                    return true;
            }
    return false;
}

static const char *read_item(const char *text, weft_index *out)
{
    text = strchr(text, '(');
    assert_non_null(text);
    assert_int_equal(sscanf(text, "(%ld, %ld, %ld)", &out[0], &out[1], &out[2]), 3);
    return text + 1;
}

typedef void plain(weft_index, weft_index, weft_index, int, int, int *, int *);
typedef weft_status launcher(weft_queue *, weft_range, int, int, int *, int *);

static void compare(plain *kernel, launcher *launch, bool finds_all)
{
    int refused = 0, sound = 0;
    memory = TEST_ARRAY(int, ELEMENTS);
    for (int trial = 0; trial < 1500; trial++) {
        const int n = (int)random_integer(-3, 16), m = (int)random_integer(-2, 8);
        const int64_t i = random_integer(-3, 4), j = random_integer(-2, 3),
                      k = random_integer(0, 2);
        const weft_range range = weft_range3(i, i + random_integer(1, 10), j,
                                             j + random_integer(1, 5), k, k + random_integer(1, 3));
        int *a = memory + ELEMENTS / 2, *b = a + (trial % 3 ? random_integer(-5, 16) : 0);
        use_count = 0;
        memset(latest, 0, sizeof latest);
        for (item[2] = k; item[2] < range.hi[2]; item[2]++)
            for (item[1] = j; item[1] < range.hi[1]; item[1]++)
                for (item[0] = i; item[0] < range.hi[0]; item[0]++)
                    kernel(item[0], item[1], item[2], n, m, a, b);
        const weft_status status = launch(test_queue, range, n, m, a, b);
        test_sync();
        if (status == WEFT_OK) {
            if (finds_all && meet(NULL, NULL)) fail_msg("trial %d has a race", trial);
            sound++;
            continue;
        }
        assert_int_equal(status, WEFT_ERROR_INVALID);
        weft_index other[3], writer[3];
        read_item(read_item(strstr(weft_error_message(), ".c:"), other), writer);
        if (!meet(writer, other)) fail_msg("trial %d: %s", trial, weft_error_message());
        refused++;
    }
    if (!refused || !sound) fail_msg("%d were refused and %d ran", refused, sound);
}

#define EXACT(kernel) compare(kernel, kernel##_launch, true)
#define SOUND(kernel) compare(kernel, kernel##_launch, false)

static void affine_dependences_are_all_found(void **state)
{
    EXACT(copy);
    EXACT(pitches);
    EXACT(shifted);
    EXACT(red_black);
    EXACT(strides);
    EXACT(transposes);
    EXACT(members);
    EXACT(edges);
    EXACT(chunks);
    EXACT(atomics);
    EXACT(groups);
}

static void every_refusal_has_a_witness(void **state)
{
    SOUND(not_affine);
    SOUND(checkerboard);
    SOUND(wraps);
    SOUND(twins);
}

TEST_MAIN(cmocka_unit_test(affine_dependences_are_all_found),
          cmocka_unit_test(every_refusal_has_a_witness))
