/* Checks the maths library against MPFR. docs/math.md says how to run it.
 *
 * A batch is checked in one of two ways. `compare` only asks libweft's widest vectors for their
 * results. `examine` asks every path, and also measures each path's error against the bound that
 * the library relies on, which finds a bound that is too tight long before a wrong result would. */
#include <fenv.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"

typedef struct {
    uint64_t count, wrong, claims, undecided;
    double bound_used; /* the greatest share of a fast path's bound */
    double bits_lost;  /* the most by an accurate path */
    double hardest;    /* -log2 of the least distance from a midpoint, in places, bar exact ones */
} tally;

static void add_tally(tally *sum, const tally *part)
{
    sum->count += part->count;
    sum->wrong += part->wrong;
    sum->claims += part->claims;
    sum->undecided += part->undecided;
    sum->bound_used = fmax(sum->bound_used, part->bound_used);
    sum->bits_lost = fmax(sum->bits_lost, part->bits_lost);
    sum->hardest = fmax(sum->hardest, part->hardest);
}

static void fail(topic t, tally *sum, const char *what, double x, double y, double got, double due)
{
    if (sum->wrong++ < 3)
        printf("%s %s(%a, %a): %s is %a, not %a\n", t.type->name, function_name(t.function), x, y,
               what, got, due);
}

/* Every NaN that the library gives is positive. */
static bool is_right(double got, double due)
{
    return isnan(due) ? isnan(got) && !signbit(got) : got == due && !signbit(got) == !signbit(due);
}

static bool compare_path(topic t, int vector_bytes, const double *x, const double *y,
                         const double *due, tally *sum)
{
    double got[BATCH];
    if (!t.type->evaluate(t.function, vector_bytes, x, y, got)) return false;
    if (memcmp((const char *)got, (const char *)due, sizeof got) == 0) return true;
    for (int k = 0; k < BATCH; k++)
        if (!is_right(got[k], due[k]))
            fail(t, sum, vector_bytes ? "a lane" : "the result", x[k], y[k], got[k], due[k]);
    return true;
}

static void compare(topic t, const double *x, const double *y, bool in_order, tally *sum)
{
    double due[BATCH];
    if (!in_order || !is_flat(t, x, due)) screened(t, x, y, due);
    for (int bytes = 64; !compare_path(t, bytes, x, y, due, sum);) bytes -= 32;
    sum->count += BATCH;
}

static void examine_claim(topic t, claim c, double x, double y, mpfr_t truth, bool careful,
                          tally *sum)
{
    if (!c.applies) return;
    MPFR_DECL_INIT(error, 320);
    mpfr_div_d(error, truth, c.scale, MPFR_RNDN);
    mpfr_sub_d(error, error, c.hi, MPFR_RNDN);
    mpfr_sub_d(error, error, c.lo, MPFR_RNDN);
    const double last_rounding = ldexp(fabs(c.lo), -t.type->precision);
    const double used = fabs(mpfr_get_d(error, MPFR_RNDN)) + last_rounding;
    if (!(used <= c.error)) fail(t, sum, "the fast path's error", x, y, used, c.error);
    sum->bound_used = fmax(sum->bound_used, used / c.error);
    if (careful) return;
    const double low = c.hi + (c.lo - c.error), high = c.hi + (c.lo + c.error);
    sum->claims++;
    sum->undecided += t.type == &subject_f32 ? (float)low != (float)high : low != high;
}

static void examine_accurate(topic t, int limbs, double x, double y, mpfr_t truth, tally *sum)
{
    MPFR_DECL_INIT(error, 320);
    t.type->accurate(t.function, limbs, x, y, error);
    mpfr_div(error, error, truth, MPFR_RNDN);
    mpfr_sub_ui(error, error, 1, MPFR_RNDN);
    const double lost = 32 * limbs + log2(fabs(mpfr_get_d(error, MPFR_RNDN)));
    const bool is_lgamma = strcmp(function_name(t.function), "lgamma") == 0;
    if (!(lost < (is_lgamma ? 96 : 31))) fail(t, sum, "the number of bits lost", x, y, lost, 31);
    sum->bits_lost = fmax(sum->bits_lost, lost);
}

static double hardness(topic t, mpfr_t truth, double due)
{
    MPFR_DECL_INIT(off, 320);
    mpfr_sub_d(off, truth, due, MPFR_RNDN);
    mpfr_abs(off, off, MPFR_RNDN);
    mpfr_mul_2si(off, off, t.type->precision - mpfr_get_exp(truth), MPFR_RNDN);
    mpfr_sub_d(off, off, 0.5, MPFR_RNDN);
    return mpfr_zero_p(off) ? 0 : -log2(fabs(mpfr_get_d(off, MPFR_RNDN)));
}

static bool can_fuse(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

static void examine_one(topic t, double x, double y, double due, bool in_depth, tally *sum)
{
    const double slow = t.type->slow(t.function, x, y);
    if (!is_right(slow, due)) fail(t, sum, "the accurate path", x, y, slow, due);
    if (!isfinite(due) || due == 0 || !isfinite(x) || !isfinite(y)) return;
    MPFR_DECL_INIT(deep, 320);
    MPFR_DECL_INIT(shallow, 190);
    mpfr_ptr truth = in_depth ? deep : shallow;
    true_value(t, x, y, truth);
    sum->hardest = fmax(sum->hardest, hardness(t, truth, due));
    const subject *fused = t.type == &subject_f32 ? &subject_f32_fused : &subject_f64_fused;
    for (int careful = 0; careful <= (t.type == &subject_f64); careful++) {
        examine_claim(t, t.type->fast(t.function, x, y, careful), x, y, truth, careful, sum);
        if (can_fuse())
            examine_claim(t, fused->fast(t.function, x, y, careful), x, y, truth, careful, sum);
    }
    if (in_depth || strcmp(function_name(t.function), "lgamma") != 0)
        examine_accurate(t, in_depth ? 8 : t.type->few_limbs, x, y, truth, sum);
}

static void examine(topic t, const double *x, const double *y, tally *sum)
{
    double due[BATCH];
    for (int k = 0; k < BATCH; k++) {
        const bool repeats = k && x[k] == 1 && x[k - 1] == 1 && y[k] == 1 && y[k - 1] == 1;
        due[k] = repeats ? due[k - 1] : correctly_rounded(t, x[k], y[k]);
        if (!repeats) examine_one(t, x[k], y[k], due[k], k % 7 == 2, sum);
        sum->count += !repeats;
    }
    for (int bytes = 0; bytes <= 64; bytes += 16) compare_path(t, bytes, x, y, due, sum);
}

/* Of those that a program may trap, only an invalid operation, a pole or an overflow raises one. */
static void expect_exceptions(topic t, double x, double y, tally *sum)
{
    if (isnan(x) || isnan(y)) return;
    const double due = correctly_rounded(t, x, y);
    const bool is_error = isnan(due) || (isinf(due) && isfinite(x) && isfinite(y));
    double xs[BATCH], ys[BATCH], got[BATCH];
    for (int k = 0; k < BATCH; k++) xs[k] = x, ys[k] = y;
    for (int bytes = 0; bytes <= 64; bytes += 32) {
        feclearexcept(FE_ALL_EXCEPT);
        if (!t.type->evaluate(t.function, bytes, xs, ys, got)) continue;
        const bool raises = fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        if (raises != is_error)
            fail(t, sum, "whether it raises an exception", x, y, raises, is_error);
    }
}

/* The accurate path takes a thousand times as long as the fast one, so no common argument may need
 * it. Besides those listed, each function has zeros, ones, infinities and NaN. */
static void examine_common_one(topic t, double x, double y, tally *sum)
{
    const bool is_double = t.type == &subject_f64;
    if (!is_double) x = (float)x;
    if (!t.type->fast(t.function, x, y, false).decides &&
        !subject_f64.fast(t.function, x, y, is_double).decides)
        fail(t, sum, "the number of tries", x, y, 3, 2);
    expect_exceptions(t, x, y, sum);
}

static void examine_common(topic t, tally *sum)
{
    static const double always[] = {0, -0.0, 1, -1, 2, INFINITY, -INFINITY, NAN};
    static const struct {
        const char *name;
        double x, y;
    } listed[] = {{"exp", -1000, 0},  {"exp", -720, 0},   {"exp", 1000, 0},   {"sin", M_PI, 0},
                  {"sin", 1e30, 0},   {"cos", M_PI_2, 0}, {"tan", M_PI_2, 0}, {"erfc", 26.8, 0},
                  {"erfc", 100, 0},   {"pow", 10, 23},    {"pow", 4097, 2},   {"pow", 257, 3},
                  {"pow", 208067, 3}, {"pow", -2, 0.5},   {"pow", 10, 400}};
    enum { ALWAYS = sizeof always / sizeof *always };
    const char *name = function_name(t.function);
    for (int k = 0; k < ALWAYS * ALWAYS; k++) {
        const double x = always[k / ALWAYS], y = always[k % ALWAYS];
        if (t.function < unary_count && k / ALWAYS != k % ALWAYS) continue;
        if (strcmp(name, "atan2") != 0 || !(isinf(x) || isinf(y))) examine_common_one(t, x, y, sum);
    }
    for (size_t k = 0; k < sizeof listed / sizeof *listed; k++)
        if (strcmp(name, listed[k].name) == 0) examine_common_one(t, listed[k].x, listed[k].y, sum);
}

/* ---- Runs ---- */

/* Only one batch of floats in so many is taken. */
static uint64_t thinning = 1;

static void consecutive_floats(uint64_t batch, double *x)
{
    for (uint32_t k = 0; k < BATCH; k++) {
        const uint32_t bits = (uint32_t)batch * BATCH + k;
        float number;
        memcpy(&number, &bits, sizeof number);
        x[k] = number;
    }
}

typedef enum { SPECIAL, EXAMINED, HARD, SEEDED, FLOATS, KINDS } kind;
static const char *const kind_names[] = {"special", "examined", "hard", "seeded", "floats"};

static void run_batch(topic t, kind what, uint64_t batch, tally *sum)
{
    double x[BATCH], y[BATCH];
    if (what == FLOATS) {
        consecutive_floats(batch * thinning, x);
        compare(t, x, x, true, sum);
        return;
    }
    if (what == SPECIAL && batch == 0) examine_common(t, sum);
    (what == SPECIAL ? special_arguments
     : what == HARD  ? hard_arguments
                     : seeded_arguments)(t, batch, x, y);
    if (what == SEEDED)
        compare(t, x, y, false, sum);
    else
        examine(t, x, y, sum);
}

static bool run(topic t, kind what, uint64_t batches)
{
    tally total = {0};
#pragma omp parallel
    {
        tally own = {0};
#pragma omp for schedule(dynamic, 1 + batches / 4096)
        for (uint64_t batch = 0; batch < batches; batch++) run_batch(t, what, batch, &own);
#pragma omp critical
        add_tally(&total, &own);
        mpfr_free_cache();
    }
    printf("%-6s %-6s %-8s %10" PRIu64 " arguments, %" PRIu64 " wrong", t.type->name,
           function_name(t.function), kind_names[what], total.count, total.wrong);
    if (total.claims)
        printf("; %.2f of the bound, %.3f%% undecided, %.0f bits lost, 2^-%.0f from a midpoint",
               total.bound_used, 100.0 * (double)total.undecided / (double)total.claims,
               total.bits_lost, total.hardest);
    puts("");
    fflush(stdout);
    return !total.wrong;
}

static bool is_wanted(topic t, char **names)
{
    bool is_named = !*names;
    for (; *names; names++) {
        const char *name = function_name(t.function), *ending = t.type == &subject_f32 ? "f" : "";
        is_named |= !strncmp(*names, name, strlen(name)) && !strcmp(*names + strlen(name), ending);
    }
    return is_named;
}

int main(int count, char **arguments)
{
    static const struct option options[] = {{"special", no_argument, NULL, SPECIAL},
                                            {"examined", required_argument, NULL, EXAMINED},
                                            {"hard", required_argument, NULL, HARD},
                                            {"seeded", required_argument, NULL, SEEDED},
                                            {"floats", optional_argument, NULL, FLOATS},
                                            {0}};
    double amounts[KINDS] = {0};
    for (int what; (what = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (what >= KINDS) return 2;
        amounts[what] = optarg ? strtod(optarg, NULL) : 1;
    }
    thinning = (uint64_t)fmax(amounts[FLOATS], 1);
    int runs = 0, failures = 0;
    for (int k = 0; k < 2 * function_count; k++) {
        const topic t = {k % 2 ? &subject_f64 : &subject_f32, k / 2};
        for (kind what = 0; what < KINDS && is_wanted(t, arguments + optind); what++) {
            if (!(amounts[what] > 0) || (what == FLOATS && (k % 2 || t.function >= unary_count)))
                continue;
            runs++;
            failures += !run(t, what,
                             what == SPECIAL  ? (uint64_t)special_batches(t)
                             : what == FLOATS ? ((uint64_t)1 << 32) / BATCH / thinning
                                              : (uint64_t)ceil(amounts[what] / BATCH));
        }
    }
    if (runs) return failures > 0;
    fputs("usage: weft-check-math [--special] [--examined=N] [--hard=N] [--seeded=N] "
          "[--floats[=THINNING]] [exp expf ...]\n",
          stderr);
    return 2;
}
