/* How many items a thread of a flat kernel takes.
 *
 * Nothing here rewrites an access. The frame runs a thread's items as straight-line code, a variant
 * states that pointers are aligned and do not overlap, and the vendor's compiler then merges
 * neighbouring accesses into wide ones, and loads a row that several items share once. So a wrong
 * guess costs only speed. */
#include "analysis/analysis.h"
#include "codegen/gpu/kernel.h"

enum {
    THREADS = 256,
    WIDEST_BYTES = 16,
    /* A costlier item keeps the memory busy by itself, and is not worth several copies. */
    LIGHT_COST = 64,
    STENCIL_COST = 128,
    ORDERED_WIDTH = 2,
    ROWS = 4,
    DEPTH = 4
};

/* The bytes of an element, if neighbouring items always access neighbouring ones; or 0. */
static int64_t wide_bytes(const ir_array *array)
{
    if (array->accumulator || !array->accesses) return 0;
    FOR_EACH(access, array->accesses->list)
        if (access->is_affine && !access->is_atomic && access->bytes < WIDEST_BYTES &&
            WIDEST_BYTES % access->bytes == 0 &&
            is_integer_constant(access->stride[0], access->bytes))
            return access->bytes;
    return 0;
}

static bool reads_several_rows(const ir_array *array)
{
    const kernel_access *first = NULL;
    if (array->is_written || !array->accesses) return false;
    FOR_EACH(access, array->accesses->list) {
        if (!access->is_affine) continue;
        if (!first) first = access;
        if (access->family == first->family &&
            (access->shift[1] != first->shift[1] || access->shift[2] != first->shift[2]))
            return true;
    }
    return false;
}

static void add_pitches(ir_unit *unit, gpu_kernel *k, const ir_array *array)
{
    FOR_EACH(access, array->accesses->list)
        if (access->is_affine && k->kernel->dimensions > 1)
            add_values(unit, k->kernel, access->stride[1], &k->pitches);
}

static uint32_t choose_width(ir_unit *unit, gpu_kernel *k, weft_abi_gpu_array *arrays)
{
    int64_t largest = 0;
    FOR_EACH(array, k->kernel->arrays) {
        const int64_t bytes = wide_bytes(array);
        if (!bytes && array->is_written && !array->accumulator) return 1;
        if (bytes > largest) largest = bytes;
    }
    FOR_EACH(array, k->kernel->arrays) {
        if (!wide_bytes(array)) continue;
        arrays[array - k->kernel->arrays.items].flags |= WEFT_ABI_GPU_WIDE;
        add_pitches(unit, k, array);
    }
    return largest ? (uint32_t)(WIDEST_BYTES / largest) : 1;
}

void choose_shape(ir_unit *unit, gpu_kernel *k, weft_abi_gpu_array *arrays)
{
    const ir_kernel *kernel = k->kernel;
    weft_abi_gpu_kernel *d = &k->descriptor;
    surveyor s = {0};
    const unsigned kinds = survey_function(&s, kernel->function).kinds;
    survey_end(&s);
    const bool is_plain =
        !(kinds & (STMT_BIT(STMT_ATOMIC) | STMT_BIT(STMT_PRINT) | STMT_BIT(STMT_ASSERT)));
    const bool is_light = is_plain && kernel->item_cost <= LIGHT_COST;
    const bool reduces = kernel->accumulators.count > 0;
    bool is_stencil = false;
    if (is_plain && kernel->item_cost <= STENCIL_COST && !(kinds & STMT_BIT(STMT_IF)))
        FOR_EACH(array, kernel->arrays) is_stencil |= reads_several_rows(array);

    d->threads = THREADS;
    d->is_heavy = !is_light && !is_stencil;
    /* An item with a loop of run-time length, as over an atom's neighbours, fills a thread. Its
     * sums have an order of their own. */
    if (kernel->item_cost == UINT32_MAX) return;
    /* Stating an alignment costs the read-only path, and with it the freedom to start a later row's
     * loads before an earlier row's stores. So a thread takes rows or width, not both. */
    if (kernel->dimensions > 1 && (is_stencil || reduces)) {
        if (!d->is_heavy || d->is_ordered) d->rows = ROWS;
        return;
    }
    if (is_light) d->width = choose_width(unit, k, arrays);
    if (is_light && reduces) d->depth = DEPTH;
    /* Width changes the order of a sum, which must be the same in all other kernels. Depth does
     * not. */
    if (!d->is_ordered) return;
    if (d->width > ORDERED_WIDTH) d->depth *= 2;
    d->width = ORDERED_WIDTH;
}
