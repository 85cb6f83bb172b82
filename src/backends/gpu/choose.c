/* Picks the variant for a launch, from what its range and its actual buffers allow. The choices are
 * few, so a kernel has a bounded number of variants, and the last of them assumes nothing. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/layout.h"
#include "support/locals.h"
#include "support/range.h"

enum {
    NARROW_LIMIT = 1 << 30,
    RESIDENT_THREADS = 2048, /* of a compute unit */
    FEW_THREADS = 32,
    LONG_ROW = 1024,
    MANY_ROWS = 32,
    MOST_BINS_A_BLOCK = 2048, /* to finish, before a second launch is quicker */
    MOST_SIZED_VARIANTS = 8,
    MOST_SWEEPS = 32,
    FIXED_PARAMETER_BYTES = sizeof(weft_abi_gpu_launch),
    FIXED_POINTERS = 4,
    LARGE_LOCALS_BYTES = 16 << 10,
    MOST_LOCALS_BYTES = 512 << 10 /* NVIDIA's limit. Where it is lower, the compiler says so */
};

static int64_t value_at(const void *arguments, weft_abi_gpu_value value)
{
    const char *at = (const char *)arguments + value.offset;
    int64_t bits = 0;
    if (value.bytes == 4) {
        int32_t narrow;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    memcpy(&bits, at, value.bytes);
    return bits;
}

static bool is_narrow(const weft_range *range)
{
    for (int d = 0; d < 3; d++)
        if (range->lo[d] < -NARROW_LIMIT || range->hi[d] > NARROW_LIMIT) return false;
    return (uint64_t)(range->hi[0] - range->lo[0]) * (uint64_t)(range->hi[1] - range->lo[1]) *
               (uint64_t)(range->hi[2] - range->lo[2]) <=
           2 * (uint64_t)NARROW_LIMIT;
}

static bool is_aligned(const struct launch *launch, uint32_t width)
{
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    for (uint32_t k = 0; k < launch->kernel->array_count; k++)
        if (gpu->arrays[k].flags & WEFT_ABI_GPU_WIDE && launch->bindings[k].place.offset % 16)
            return false;
    for (uint32_t k = 0; k < gpu->pitch_count; k++)
        if (value_at(launch->arguments, gpu->pitches[k]) & (width - 1)) return false;
    return true;
}

static bool is_disjoint(const struct launch *launch)
{
    for (uint32_t k = 0; k < launch->kernel->array_count; k++)
        if (launch->bindings[k].overlaps) return false;
    return true;
}

/* Several items a thread pay only in a launch that fills the device, and only if few threads meet
 * an edge, where they run their items one by one. This depends on the range alone. */
static void fit_shape(const struct gpu_limits *limits, const weft_range *range, int dimensions,
                      struct gpu_choices *choices)
{
    uint64_t sides[3];
    for (int d = 0; d < 3; d++) sides[d] = (uint64_t)range->hi[d] - (uint64_t)range->lo[d];
    if (sides[0] * sides[1] * sides[2] <= (uint64_t)limits->compute_units * RESIDENT_THREADS)
        choices->width = choices->rows = choices->depth = 1;
    if (dimensions > 1 && (range->lo[0] | range->hi[0]) & (choices->width - 1) &&
        sides[0] < LONG_ROW * (uint64_t)choices->width)
        choices->width = 1;
    if (sides[dimensions - 1] & (choices->rows - 1) && sides[dimensions - 1] < MANY_ROWS)
        choices->rows = 1;
}

/* Returns whether the tiles fit one grid. */
static bool choose_tile(const struct gpu_limits *limits, const struct launch *launch,
                        struct gpu_choices *choices)
{
    if (launch->kernel->dimensions == 1 &&
        (uint64_t)launch->range.hi[0] - (uint64_t)launch->range.lo[0] < limits->blocks[0] / 2)
        return true;
    weft_abi_gpu_launch tiling;
    gpu_tile(launch, choices, &tiling);
    if (launch->kernel->dimensions > 1 && tiling.shift[0] == GPU_ROW_SHIFT &&
        1U << (tiling.shift[0] + tiling.shift[1]) == choices->threads)
        choices->shift_x = GPU_ROW_SHIFT;
    return tiling.tiles[0] <= limits->blocks[0] && tiling.tiles[1] <= limits->blocks[1] &&
           tiling.tiles[2] <= limits->blocks[2];
}

/* Returns whether anything is reduced. */
static bool choose_for_buffers(const struct gpu_limits *limits, const struct launch *launches,
                               size_t count, struct gpu_choices *choices)
{
    bool has_reduction = false;
    for (const struct launch *launch = launches; launch < launches + count; launch++) {
        choices->is_aligned = choices->is_aligned && is_aligned(launch, choices->width);
        choices->finishes_apart |= launch->kernel->gpu->slot_bytes > 0;
        for (uint32_t k = 0; k < launch->kernel->array_count; k++) {
            choices->is_small &= launch->bindings[k].bytes <= 4 * (size_t)NARROW_LIMIT;
            if (!launch->kernel->arrays[k].reduction) continue;
            has_reduction = true;
            choices->finishes_apart |=
                limits->finishes_apart || gpu_elements(launch, k) > MOST_BINS_A_BLOCK;
        }
    }
    return has_reduction;
}

/* Takes the shape that the kernels would like, and whether their arrays are apart. */
static void choose_for_range(const struct gpu_limits *limits, const struct launch *launches,
                             size_t count, struct gpu_choices *choices)
{
    fit_shape(limits, &launches->range, (int)launches->kernel->dimensions, choices);
    choices->is_narrow = is_narrow(&launches->range);
    choices->is_small = choices->is_narrow && !choices->spilled;
    choices->is_aligned =
        choices->is_disjoint && choices->width > 1 && !launches->kernel->gpu->is_heavy;
    const bool has_reduction = choose_for_buffers(limits, launches, count, choices);
    /* Items side by side pay if their accesses merge. */
    if (!choices->is_aligned) choices->width = 1;
    choices->loops = !choose_tile(limits, launches, choices) || choices->spilled || has_reduction;
}

/* A few long items, such as the planes of a solver, would all go to a few compute units. */
static uint32_t threads_for_range(const struct gpu_limits *limits, const struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    const uint32_t usual = gpu_threads(limits, launch);
    const uint32_t few = limits->wave > FEW_THREADS ? limits->wave : FEW_THREADS;
    const bool spreads = kernel->item_cost == UINT32_MAX && !(kernel->flags & WEFT_ABI_GROUPS) &&
                         !kernel->gpu->has_lanes && few < usual &&
                         (uint64_t)range_items(&launch->range) < limits->compute_units * usual / 2;
    return spreads ? few : usual;
}

static weft_status choose_one(const struct gpu_limits *limits, const struct launch *launch,
                              struct gpu_choices *choices)
{
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    *choices = (struct gpu_choices){.is_disjoint = is_disjoint(launch),
                                    .threads = threads_for_range(limits, launch),
                                    .width = gpu->width,
                                    .rows = gpu->rows,
                                    .depth = gpu->depth};
    for (uint32_t k = 0; launch->kernel->bounds && k < launch->kernel->bounds->count; k++)
        choices->capacity_shifts[k] = (uint8_t)capacity_shift(launch->kernel, launch->arguments, k);
    if (gpu->variable_count) TRY(gpu_place_variables(limits, launch, choices));
    choose_for_range(limits, launch, 1, choices);
    choices->size_count = gpu->size_count < GPU_MAX_SIZES ? gpu->size_count : GPU_MAX_SIZES;
    for (uint32_t k = 0; k < choices->size_count; k++)
        choices->sizes[k] = value_at(launch->arguments, gpu->sizes[k]);
    return WEFT_OK;
}

/* ---- The kernel's list of programs ---- */

static void complete(const struct gpu_limits *limits, struct gpu_variant *v)
{
    v->dialect = limits->dialect;
    v->wave = limits->wave;
    v->threads = v->choices.threads;
    v->arguments_in_memory = FIXED_PARAMETER_BYTES + v->argument_bytes +
                                 (FIXED_POINTERS + v->slot_count) * limits->pointer_bytes >
                             limits->parameter_bytes;
}

static weft_status add_program(const struct launch *launch, const struct gpu_variant *variant,
                               struct gpu_program **program)
{
    struct gpu_program *added = malloc(sizeof *added + (variant->sweep ? sizeof(struct sweep) : 0));
    if (!added) return fail_out_of_memory();
    *added = (struct gpu_program){.next = *launch->cache, .variant = *variant};
    if (variant->sweep)
        added->variant.sweep = memcpy(added + 1, variant->sweep, sizeof *variant->sweep);
    const weft_status status = gpu_number_asserts(launch->kernel, &added->variant.first_fault);
    if (status != WEFT_OK) {
        free(added);
        return status;
    }
    *launch->cache = *program = added;
    return WEFT_OK;
}

/* Its kernel has groups, and its range is its tiles. */
static void choose_for_sweep(const struct gpu_limits *limits, const struct launch *launches,
                             size_t count, struct gpu_variant *v)
{
    const struct sweep *sweep = v->sweep;
    struct gpu_choices *c = &v->choices;
    c->threads = (uint16_t)(limits->threads == 1 ? 1 : sweep->threads);
    c->width = c->rows = c->depth = 1;
    c->is_narrow = c->is_small = true;
    choose_for_buffers(limits, launches, count, c);
    c->loops = v->reduces;
    c->dynamic = !sweep->is_static;
    v->is_heavy = false;
    v->resident = sweep->resident;
}

static bool is_same_run(const struct gpu_variant *a, const struct gpu_variant *b)
{
    return !memcmp(&a->choices, &b->choices, sizeof a->choices) &&
           !memcmp(a->parts, b->parts, sizeof a->parts) &&
           !memcmp(a->slot_of, b->slot_of, sizeof a->slot_of) &&
           /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its padding is zeros. */
           (a->sweep && b->sweep ? !memcmp(a->sweep, b->sweep, sizeof *a->sweep)
                                 : a->sweep == b->sweep);
}

static weft_status find_fused(const struct gpu_limits *limits, const struct launch *launches,
                              size_t count, struct gpu_program **program)
{
    struct gpu_variant v;
    TRY(gpu_fuse(launches, count, &v));
    if (v.sweep) {
        choose_for_sweep(limits, launches, count, &v);
    } else {
        v.choices.threads = gpu_threads(limits, launches);
        choose_for_range(limits, launches, count, &v.choices);
    }
    complete(limits, &v);
    if (FIXED_PARAMETER_BYTES + (FIXED_POINTERS + v.slot_count) * limits->pointer_bytes >
        limits->parameter_bytes)
        return fail(WEFT_ERROR_UNSUPPORTED, "a kernel cannot take so many arrays");
    int sweeps = 0;
    for (*program = *launches->cache; *program; *program = (*program)->next) {
        if (is_same_run(&(*program)->variant, &v)) return WEFT_OK;
        sweeps += (*program)->variant.sweep != NULL;
    }
    if (v.sweep && sweeps >= MOST_SWEEPS)
        return fail(WEFT_ERROR_UNSUPPORTED, "%s already starts %d different sweeps",
                    launches->kernel->name, MOST_SWEEPS);
    if (v.sweep) gpu_log_sweep(&v);
    return add_program(launches, &v, program);
}

/* Once a kernel has its share of variants with sizes compiled in, this takes the sizes out. */
static struct gpu_program *find_one(const struct launch *launch, struct gpu_choices *choices)
{
    int sized = 0;
    for (struct gpu_program *known = *launch->cache; known; known = known->next) {
        if (known->variant.part_count > 1) continue;
        if (memcmp(&known->variant.choices, choices, sizeof *choices) == 0) return known;
        sized += known->variant.choices.size_count > 0;
    }
    if (sized < MOST_SIZED_VARIANTS || choices->size_count == 0) return NULL;
    choices->size_count = 0;
    memset(choices->sizes, 0, sizeof choices->sizes);
    return find_one(launch, choices);
}

struct gpu_program *gpu_find(const struct gpu_limits *limits, const struct launch *launch)
{
    struct gpu_choices choices;
    return choose_one(limits, launch, &choices) == WEFT_OK ? find_one(launch, &choices) : NULL;
}

#define LOCALS_CURE "make them smaller, pass a buffer for scratch, or run it on the CPU"

weft_status gpu_blame_locals(weft_status status, const weft_abi_kernel *kernel)
{
    const uint64_t bytes = kernel->locals.live_bytes;
    if (status == WEFT_OK || bytes < LARGE_LOCALS_BYTES) return status;
    return fail(status,
                "%s. Its local arrays take %" PRIu64 " bytes for each thread that the device can "
                "hold; if that is too much, " LOCALS_CURE,
                weft_error_message(), bytes);
}

static weft_status check_locals(const struct gpu_limits *limits, const weft_abi_kernel *kernel,
                                uint64_t added_bytes)
{
    const uint64_t bytes = kernel->locals.live_bytes + added_bytes;
    if (!limits->stack_bytes && bytes > MOST_LOCALS_BYTES)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: its local arrays take %" PRIu64
                    " bytes, and a GPU's thread has at most %d; " LOCALS_CURE,
                    kernel->name, bytes, MOST_LOCALS_BYTES);
    return WEFT_OK;
}

weft_status gpu_supports(const struct gpu_limits *limits, const weft_abi_kernel *kernel)
{
    return check_locals(limits, kernel, 0);
}

weft_status gpu_choose(const struct gpu_limits *limits, const struct launch *launches, size_t count,
                       struct gpu_program **program)
{
    if (count > 1) return find_fused(limits, launches, count, program);
    TRY(check_locals(limits, launches->kernel,
                     capacity_bytes(launches->kernel, launches->arguments)));

    struct gpu_choices choices;
    TRY(choose_one(limits, launches, &choices));
    *program = find_one(launches, &choices);
    if (*program) return WEFT_OK;

    struct gpu_variant v;
    gpu_variant_begin(&v);
    gpu_variant_add(&v, launches->kernel, NULL);
    v.choices = choices;
    v.resident = gpu_resident_groups(limits, launches, &choices);
    complete(limits, &v);
    gpu_warn_of_spills(limits, launches, &choices);
    return add_program(launches, &v, program);
}

/* One item a thread compiles soonest. Groups and arrays of run-time length need their sizes. */
struct gpu_program *gpu_add_general(const struct gpu_limits *limits, const struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    if (kernel->flags & WEFT_ABI_GROUPS || kernel->bounds || kernel->gpu->count ||
        kernel->gpu->variable_count || kernel->gpu->size_count)
        return NULL;
    struct gpu_variant v;
    gpu_variant_begin(&v);
    gpu_variant_add(&v, kernel, NULL);
    v.choices.threads = gpu_threads(limits, launch);
    v.choices.width = v.choices.rows = v.choices.depth = 1;
    v.choices.finishes_apart = kernel->gpu->slot_bytes || (v.reduces && limits->finishes_apart);
    complete(limits, &v);
    struct gpu_program *program;
    if (add_program(launch, &v, &program) != WEFT_OK) return NULL;
    program->is_general = true;
    return program;
}
