/* The JIT by itself, on IR that is written here: what it needs of the process, and what it does
 * with IR that it cannot use. The linker sends its allocations through this file. */
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#undef fail /* libweft has a function of that name */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "backends/backend.h"
#include "backends/gpu/variant.h"

/* ---- Allocations, of which this thread's `allowed` succeed ---- */

static _Thread_local long allowed = -1, held;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names them. */
void *__real_realloc(void *block, size_t bytes);
void __real_free(void *block);

void *__wrap_realloc(void *block, size_t bytes)
{
    if (allowed == 0) return NULL;
    allowed -= allowed > 0;
    held += !block;
    return __real_realloc(block, bytes);
}

/* An optimiser may call this for realloc(NULL, bytes). */
void *__wrap_malloc(size_t bytes)
{
    return __wrap_realloc(NULL, bytes);
}

void __wrap_free(void *block)
{
    held -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* ---- Kernels ---- */

typedef struct {
    weft_abi_gpu_kernel gpu;
    weft_abi_kernel kernel;
    struct gpu_variant variant;
} subject;

/* y[i] = VALUE, through a helper and a record. */
static char *ir_with(int version, const char *value)
{
    char *text;
    assert_true(asprintf(&text,
                         "weft_ir %d\nunit \"k.c\" [analysed]\n"
                         "record $box [bytes=8 alignment=8] {\n0 x: f64\n}\n"
                         "function @helper(): f64 [pure] {\ndeclare %%box: $box\n"
                         "set member(%%box, x) = %s\nreturn member(%%box, x)\n}\n"
                         "function @k(%%i: i64, %%y: *f64): void {\n"
                         "set!7:5 deref(offset(%%y, %%i)) = @helper()\n}\n"
                         "kernel [dimensions=1 argument_bytes=8 uses_fp64] {\n"
                         "array \"y\" %%y: f64 [written]\n}\n",
                         version, value) > 0);
    return text;
}

static void make(subject *s, const char *ir, enum gpu_dialect dialect)
{
    static const weft_abi_array array = {.name = "y", .access = WEFT_ABI_WRITES};
    static const weft_abi_gpu_array gpu_array = {0};
    s->gpu = (weft_abi_gpu_kernel){.ir = ir,
                                   .ir_checksum = XXH3_64bits(ir, strlen(ir)),
                                   .entry = "weft_k_kernel",
                                   .threads = 256,
                                   .width = 2,
                                   .rows = 1,
                                   .depth = 1,
                                   .arrays = &gpu_array};
    s->kernel = (weft_abi_kernel){.name = "k",
                                  .file = "k.c",
                                  .dimensions = 1,
                                  .array_count = 1,
                                  .arrays = &array,
                                  .gpu = &s->gpu};
    gpu_variant_begin(&s->variant);
    gpu_variant_add(&s->variant, &s->kernel, NULL);
    s->variant.dialect = dialect;
    s->variant.wave = 1;
}

/* Each test has one that stores 0.1. */
static int make_usual(void **state)
{
    static subject s;
    static char *ir;
    if (!ir) ir = ir_with(WEFT_ABI_VERSION, "0.1:f64");
    make(&s, ir, GPU_OPENCL);
    *state = &s;
    return 0;
}

static char *source_of(const subject *s)
{
    char *source;
    assert_string_equal(jit_source(&s->variant, &source) == WEFT_OK ? "" : weft_error_message(),
                        "");
    return source;
}

static void assert_source_is(const subject *s, char *expected)
{
    char *source = source_of(s);
    assert_string_equal(source, expected);
    free(source);
    free(expected);
}

static void assert_refused(const subject *s, weft_status status, const char *words)
{
    char *source;
    assert_int_equal(jit_source(&s->variant, &source), status);
    if (!strstr(weft_error_message(), words)) assert_string_equal(weft_error_message(), words);
}

/* ---- The tests ---- */

static void source_keeps_the_users_lines(void **state)
{
    char *source = source_of(*state);
    assert_non_null(strstr(source, "#line 7 \"k.c\"\n    y_[i_] = fn_helper_();"));
    free(source);
}

static void each_allocation_may_fail_and_nothing_leaks(void **state)
{
    subject *s = *state;
    for (s->variant.dialect = GPU_CUDA; s->variant.dialect <= GPU_OPENCL; s->variant.dialect++) {
        char *source;
        long successes = 0;
        for (weft_status status = WEFT_ERROR_MEMORY; status != WEFT_OK; successes++) {
            held = 0;
            allowed = successes;
            status = jit_source(&s->variant, &source);
            allowed = -1;
            assert_int_equal(held, 0);
            assert_true(status == WEFT_OK || status == WEFT_ERROR_MEMORY);
        }
        assert_true(successes > 20);
        assert_source_is(s, source);
    }
}

static void damaged_ir_gets_a_message(void **state)
{
    subject *s = *state;
    char *ir = strdup(s->gpu.ir);
    s->gpu.ir = ir;
    for (char *at = ir; *at; at++) {
        const char was = *at;
        *at = was == '1' ? '2' : '1';
        assert_refused(s, WEFT_ERROR_COMPILE, "rebuild k.c");
        *at = '\0';
        assert_refused(s, WEFT_ERROR_COMPILE, "k: the IR in its object cannot be used");
        *at = was;
    }
    free(ir);
}

static void ir_from_another_release_gets_a_message(void **state)
{
    char *ir = ir_with(WEFT_ABI_VERSION + 1, "0.1:f64");
    make(*state, ir, GPU_CUDA);
    assert_refused(*state, WEFT_ERROR_COMPILE, "this release reads");
    free(ir);
}

static void a_wrong_flag_gets_a_message(void **state)
{
    char *before = getenv("WEFT_IR_FLAGS") ? strdup(getenv("WEFT_IR_FLAGS")) : strdup("");
    setenv("WEFT_IR_FLAGS", "--skip-pass=coarsen", 1);
    assert_refused(*state, WEFT_ERROR_INVALID, "WEFT_IR_FLAGS: code would be wrong");
    setenv("WEFT_IR_FLAGS", before, 1);
    free(before);
}

static void the_rounding_mode_changes_nothing_and_is_kept(void **state)
{
    char *expected = source_of(*state);
    fesetround(FE_DOWNWARD);
    assert_source_is(*state, expected);
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
}

static void a_decimal_comma_changes_nothing_and_is_kept(void **state)
{
    char *expected = source_of(*state);
    setenv("LOCPATH", LOCALES, 1);
    if (!setlocale(LC_NUMERIC, "de_DE")) {
        free(expected);
        skip();
    }
    assert_source_is(*state, expected);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

static void *lower(void *context)
{
    char *source;
    return jit_source(&((const subject *)context)->variant, &source) == WEFT_OK ? source : NULL;
}

static void threads_with_small_stacks_lower_a_deep_kernel_at_once(void **state)
{
    enum { THREADS = 4, DEPTH = 20000, STACK_BYTES = 192 << 10 };
    char *value = calloc(DEPTH + 1, 8), *end = value;
    for (int k = 0; k < DEPTH; k++) end = stpcpy(end, "negate(");
    end = stpcpy(end, "1:f64");
    memset(end, ')', DEPTH);
    char *ir = ir_with(WEFT_ABI_VERSION, value);
    make(*state, ir, GPU_OPENCL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++)
        assert_int_equal(pthread_create(&threads[k], &attributes, lower, *state), 0);
    void *sources[THREADS];
    for (int k = 0; k < THREADS; k++) pthread_join(threads[k], &sources[k]);
    for (int k = 0; k < THREADS; k++) {
        assert_non_null(sources[k]);
        assert_source_is(*state, sources[k]);
    }
    pthread_attr_destroy(&attributes);
    free(ir);
    free(value);
}

static void kernels_of_two_objects_fuse_though_their_names_are_the_same(void **state)
{
    subject *s = *state, other;
    char *ir = ir_with(WEFT_ABI_VERSION, "0.7:f64");
    make(&other, ir, GPU_OPENCL);
    gpu_variant_add(&s->variant, &other.kernel, (const uint8_t[]){0});
    char *source = source_of(s);
    const char *const in_order[] = {"0.1;",           "struct box_2_ {",   "0.7;",   "fn_helper_()",
                                    "fn_helper_2_()", "weft_fused_kernel", "array0_"};
    const char *at = source;
    for (size_t k = 0; k < sizeof in_order / sizeof *in_order; k++)
        assert_non_null(at = strstr(at, in_order[k]));
    assert_null(strstr(source, "array1_"));
    free(source);
    free(ir);
}

static void the_digest_follows_the_ir_and_the_variant(void **state)
{
    subject *s = *state, other;
    const struct jit_digest usual = jit_digest(&s->variant);
    char *ir = strdup(s->gpu.ir);
    make(&other, ir, GPU_OPENCL);
    assert_string_equal(jit_digest(&other.variant).text, usual.text);
    strstr(ir, "0.1")[2] = '2';
    assert_string_not_equal(jit_digest(&other.variant).text, usual.text);
    s->variant.choices.is_aligned = true;
    assert_string_not_equal(jit_digest(&s->variant).text, usual.text);
    free(ir);
}

#define TEST(name) cmocka_unit_test_setup(name, make_usual)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(source_keeps_the_users_lines),
        TEST(each_allocation_may_fail_and_nothing_leaks),
        TEST(damaged_ir_gets_a_message),
        TEST(ir_from_another_release_gets_a_message),
        TEST(a_wrong_flag_gets_a_message),
        TEST(the_rounding_mode_changes_nothing_and_is_kept),
        TEST(a_decimal_comma_changes_nothing_and_is_kept),
        TEST(threads_with_small_stacks_lower_a_deep_kernel_at_once),
        TEST(kernels_of_two_objects_fuse_though_their_names_are_the_same),
        TEST(the_digest_follows_the_ir_and_the_variant)};
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
