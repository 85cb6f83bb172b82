/* What weftcc's OpenMP target code calls. Generated files include it, and programs do not.
 *
 * A worker runs one task at a time, and WEFT_FOR_LANES spreads a block over its lanes. Compilers
 * lay OpenMP over a device in different ways, so those two words have three meanings:
 *
 *                     a worker                its lanes
 *   GCC, on a GPU     a thread (one warp)     omp simd
 *   Clang, on a GPU   a team (one block)      omp parallel for
 *   Clang, on a CPU   a thread                one, whose rows of items the compiler vectorises */
#ifndef WEFT_DETAIL_TARGET_H
#define WEFT_DETAIL_TARGET_H

#include <math.h>
#include <omp.h>
#include <stdio.h>

#include <weft/abi_target.h>
#include <weft/detail/entry.h>
#ifndef __clang__
#include <weft/detail/newlib.h>
#endif

/* A test may set this, to run a GPU's arrangement on a CPU. */
#ifndef WEFT_LANES
#ifndef __clang__
#define WEFT_LANES 32
#elif defined __NVPTX__ || defined __AMDGCN__ || defined __SPIR__
#define WEFT_LANES 128
#else
#define WEFT_LANES 1
#endif
#endif

/* How many sets of partial results a worker has: one for each lane, or for each place in a vector.
 */
#define WEFT_COPIES (WEFT_LANES > 1 ? WEFT_LANES : 32)

#ifdef __clang__
#define WEFT_MAKER WEFT_ABI_TARGET_LLVM
#define WEFT_TEAMS
#define WEFT_LANE_FUNCTION WEFT_INLINE
#define weft_lane_gap()
#define WEFT_LANE_STACK(frame_bytes) 0
#define weft_share(address) ((void)0)
#define weft_times_f32(a, b) ((a) * (b))
#define weft_times_f64(a, b) ((a) * (b))
#define weft_over_f32(a, b) ((a) / (b))
#define weft_over_f64(a, b) ((a) / (b))
#else
#define WEFT_MAKER WEFT_ABI_TARGET_GCC
/* GCC's library keeps the stacks of up to 128 teams between regions. Allocating more takes most of
 * a millisecond each time. 0 is as many as the device holds. */
#define WEFT_TEAMS num_teams(plan->is_brief ? weft_min_i64((plan->tasks + 7) / 8, 128) : 0)
/* The lanes of a warp share the stack frame of their simd loop, and GCC does not reliably keep the
 * variables in it apart. A function that the loop calls has a frame in each lane's own memory. */
#define WEFT_LANE_FUNCTION static __attribute__((noinline))
/* GCC sets only 128 bytes aside for such frames, at the top of the hardware's stack, and the option
 * for more would apply to the program's own loops too. A variable that is never touched moves them
 * down, past the hardware's frames. libweft makes the stack deep enough, also for <math.h>. */
#define weft_lane_gap() \
    char gap[2048];     \
    weft_share(gap)
#define WEFT_LANE_STACK(frame_bytes) (512 + 2048 + (frame_bytes) + 1024)
/* GCC takes the lanes for one thread, and would keep in a register what another lane writes. */
#define weft_share(address) __asm__ volatile("" : : "r"(address) : "memory")
/* NVIDIA's assembler fuses GCC's multiplications with additions, whatever -ffp-contract says. An
 * FMA that adds -0 is the same product, and stays apart. A division may become a product too. */
#define weft_times_f32(a, b) __builtin_fmaf(a, b, -0.0F)
#define weft_times_f64(a, b) __builtin_fma(a, b, -0.0)
#define weft_over_f32(a, b) weft_times_f32((a) / (b), 1)
#define weft_over_f64(a, b) weft_times_f64((a) / (b), 1)
#endif

#define WEFT_LIGHT_LANE_FUNCTION __attribute__((flatten)) WEFT_LANE_FUNCTION
#define WEFT_INLINED_FUNCTION __attribute__((always_inline)) WEFT_HELPER

#undef weft_printf
#define weft_printf printf

/* ---- Workers and lanes ---- */

#if WEFT_LANES == 1
#define WEFT_WORKERS _Pragma("omp parallel")
#define WEFT_WORKER_IS_TEAM false
#define WEFT_ACROSS_LANES
#elif defined __clang__
#define WEFT_WORKERS
#define WEFT_WORKER_IS_TEAM true
#define WEFT_ACROSS_LANES _Pragma("omp parallel for")
#else
#define WEFT_WORKERS _Pragma("omp parallel")
#define WEFT_WORKER_IS_TEAM false
#define WEFT_ACROSS_LANES _Pragma("omp simd")
#endif

#define WEFT_FOR_LANES \
    WEFT_ACROSS_LANES for (int weft_lane = 0; weft_lane < WEFT_LANES; weft_lane++)

/* Defines weft_copies, whose elements have the type that `model` points to. */
#define weft_declare_copies(model)                 \
    __typeof__(*(model)) weft_copies[WEFT_COPIES]; \
    weft_share(weft_copies)

#define weft_report_failure(plan, number) \
    ((number) ? (void)weft_atomic_exchange_u32((plan).failure, number) : (void)0)

/* A worker's stretch of tasks. */
typedef struct {
    int64_t first, end;
    char *scratch;
    unsigned floating_mode;
} weft_turn;

/* A CPU keeps denormals during it, whatever the thread was doing. */
WEFT_INLINE weft_turn weft_begin_turn(const weft_abi_target_plan *plan)
{
    const int64_t threads = WEFT_WORKER_IS_TEAM ? 1 : omp_get_num_threads();
    const int64_t thread = WEFT_WORKER_IS_TEAM ? 0 : omp_get_thread_num();
    const int64_t worker = omp_get_team_num() * threads + thread;
    const int64_t workers = weft_min_i64(omp_get_num_teams() * threads, plan->most_workers);
    weft_turn turn = {0};
    if (worker < workers) {
        turn.first = plan->tasks * worker / workers;
        turn.end = plan->tasks * (worker + 1) / workers;
        turn.scratch = plan->scratch + worker * plan->scratch_bytes;
    }
#if WEFT_LANES == 1 && defined __x86_64__
    turn.floating_mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(0x1f80);
#endif
    return turn;
}

WEFT_INLINE void weft_end_turn(const weft_turn *turn)
{
#if WEFT_LANES == 1 && defined __x86_64__
    __builtin_ia32_ldmxcsr(turn->floating_mode);
#endif
    (void)turn;
}

/* ---- Items ---- */

typedef struct {
    int64_t i, j, k;
    int64_t left; /* in its row, itself included */
} weft_point;

WEFT_INLINE weft_point weft_locate(const weft_abi_target_plan *plan, int dimensions, uint64_t item)
{
    const uint64_t row = dimensions > 1 ? item / (uint64_t)plan->extent[0] : 0;
    const uint64_t plane = dimensions > 2 ? row / (uint64_t)plan->extent[1] : 0;
    const int64_t along = (int64_t)(item - row * (uint64_t)plan->extent[0]);
    return (weft_point){plan->lo[0] + along,
                        plan->lo[1] + (int64_t)(row - plane * (uint64_t)plan->extent[1]),
                        plan->lo[2] + (int64_t)plane, plan->extent[0] - along};
}

/* The same for an item that is `beyond` past the end of at's row. Dividing is slow on a GPU. */
WEFT_INLINE weft_point weft_locate_next(const weft_abi_target_plan *plan, int dimensions,
                                        uint64_t item, weft_point at, uint64_t beyond)
{
    if (dimensions == 1 || beyond >= (uint64_t)plan->extent[0] ||
        at.j + 1 - plan->lo[1] == plan->extent[1])
        return weft_locate(plan, dimensions, item);
    return (weft_point){plan->lo[0] + (int64_t)beyond, at.j + 1, at.k,
                        plan->extent[0] - (int64_t)beyond};
}

WEFT_INLINE int64_t weft_first_item(const weft_abi_target_plan *plan, int64_t task)
{
    return task < plan->tasks ? task * plan->task_items : plan->items;
}

/* Before a loop over items that share no memory of the loop's own. */
#ifdef WEFT_KEEPS_ORDER_IN_VECTORS
#define WEFT_ITEMS_APART _Pragma("clang loop vectorize(assume_safety)")
#else
#define WEFT_ITEMS_APART
#endif

/* Clang loses that hint if it drops a parameter from the call, which it cannot if this is `used`.
 */
#if WEFT_LANES == 1
#define WEFT_ITEM_FUNCTION __attribute__((used, always_inline)) WEFT_HELPER
#else
#define WEFT_ITEM_FUNCTION WEFT_HELPER
#endif

/* ---- Reductions, laid out as weft_abi_target_partials says ---- */

/* The element at which a lane's bins start. */
#define weft_bins(partials, task, lane) \
    (((lane) * (partials).copies + (task)) * (partials).elements)

#if WEFT_LANES > 1
#define weft_common_bins(partials, task, lane) ((task) % (partials).copies * (partials).elements)
#else
#define weft_common_bins weft_bins
#endif

/* ---- Floating sums. A lane holds a scalar one in three doubles, as weft_grow has them. What those
 * cannot hold, and every term of an array, goes to digits that the lanes have in common. ---- */

/* Whoever finds a digit nearly full carries a little of it, which keeps the value however many do.
 * The test is a plain load, since GCC follows an atomic whose result is used with a shuffle. */
WEFT_INLINE void weft_add_to_digit(int64_t *digit, int64_t x)
{
    if (!x) return;
    const int64_t old = *(volatile int64_t *)digit, carry = old > 0 ? 1 : -1;
    const bool carries = old * carry >= INT64_MAX / 2;
    weft_atomic_add_i64(digit, carries ? x - carry * 0x100000000 : x);
    if (carries) weft_atomic_add_i64(digit + 1, carry);
}

#if WEFT_LANES == 1
static __attribute__((noinline, unused)) void weft_add_to_digits(weft_exact *sum, double term)
{
    weft_exact_add_(sum, term);
}
#else
/* It is inlined, for the reason in passes/target/quirks.c. */
WEFT_INLINE void weft_add_to_digits(weft_exact *sum, double term)
{
    const uint64_t bits = weft_bits_u64(term), fraction = bits & 0xfffffffffffff;
    const int exponent = (int)(bits >> 52 & 0x7ff), position = exponent ? exponent - 1 : 0;
    const int64_t sign = bits >> 63 ? -1 : 1;
    if (exponent == 0x7ff) {
        int64_t *infinities = sign > 0 ? &sum->positive_infinities : &sum->negative_infinities;
        weft_atomic_add_i64(fraction ? &sum->nans : infinities, 1);
        return;
    }
    const uint64_t significand = exponent ? fraction | 0x10000000000000 : fraction;
    const uint64_t rest = significand >> (32 - position % 32);
    int64_t *digit = &sum->digits[position / 32];
    weft_add_to_digit(digit, sign * (int64_t)(significand << position % 32 & 0xffffffff));
    weft_add_to_digit(digit + 1, sign * (int64_t)(rest & 0xffffffff));
    weft_add_to_digit(digit + 2, sign * (int64_t)(rest >> 32));
}
#endif

#define weft_start_digits(bins, bin) (((weft_exact *)(bins))[bin] = (weft_exact){0})
#define weft_digits_at(memory, element) ((uint8_t *)((weft_exact *)(memory) + (element)))

WEFT_INLINE void weft_reduce_digits(uint8_t *bins, int64_t bin, double term)
{
    if (term != 0) weft_add_to_digits((weft_exact *)bins + bin, term);
}

#define weft_reduce_parts(bins, parts, term) weft_reduce_digits(bins, 0, weft_grow(parts, term))

/* ---- A group's floating sum or product. Of its 256 partial results, each lane has those that its
 * items pick, in a ring that holds only what has been used. ---- */

enum { WEFT_RING_SLOTS = 256 / WEFT_LANES };
_Static_assert(256 % WEFT_LANES == 0, "a lane has whole partial results");

typedef struct {
    double slots[WEFT_RING_SLOTS]; /* which hold floats exactly */
} weft_ring;

/* Before each item, when so many have run. The first finds the identity in `held`. */
#define weft_turn_ring(ring, items, held, identity)          \
    ((ring).slots[((items) - 1) % WEFT_RING_SLOTS] = (held), \
     (held) = (items) < WEFT_RING_SLOTS ? (identity) : (ring).slots[(items) % WEFT_RING_SLOTS])

/* A double holds the product of two floats exactly, and enough of their sum to round it again. */
WEFT_INLINE double weft_halve_ring(weft_ring *ring, uint64_t items, double held, bool multiplies,
                                   bool of_floats)
{
    double *slots = ring->slots;
    if (!items) return held;
    slots[(items - 1) % WEFT_RING_SLOTS] = held;
    for (unsigned half = WEFT_RING_SLOTS / 2; half; half /= 2)
        for (unsigned k = 0; k < half && k + half < items; k++) {
            const double both =
                multiplies ? slots[k] * slots[k + half] : slots[k] + slots[k + half];
            slots[k] = of_floats ? (float)both : both;
        }
    return slots[0];
}

#define weft_end_ring(ring, items, held, multiplies) \
    ((held) = weft_halve_ring(&(ring), items, held, multiplies, sizeof(held) == sizeof(float)))

/* ---- What libweft finds ---- */

/* OpenMP runs a region on the host, without a word, when the device has no code for it. */
#define WEFT_DEFINE_RUNTIME(name)                                                \
    static int32_t name##_lanes(int number)                                      \
    {                                                                            \
        int32_t lanes = 0;                                                       \
        _Pragma("omp target device(number) map(tofrom : lanes)") lanes =         \
            omp_is_initial_device() ? 0 : WEFT_LANES;                            \
        return lanes;                                                            \
    }                                                                            \
    __attribute__((visibility("hidden"))) const weft_abi_target_runtime name = { \
        WEFT_MAKER,       omp_get_num_devices, omp_get_initial_device,           \
        omp_target_alloc, omp_target_free,     omp_target_memcpy,                \
        name##_lanes}

#endif
