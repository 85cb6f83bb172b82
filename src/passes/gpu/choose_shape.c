/* How many items a thread of a flat kernel takes.
 *
 * Nothing here rewrites an access. Coarsening runs a thread's items as straight-line code, a
 * variant states that pointers are aligned and do not overlap, and the vendor's compiler then
 * merges neighbouring accesses into wide ones, and loads a row that several items share once. So a
 * wrong guess costs only speed. */
#include "analysis/affine.h"
#include "analysis/cost.h"
#include "passes/gpu/queries.h"

enum {
    WIDEST_BYTES = 16,
    /* A costlier item keeps the memory busy by itself, and is not worth several copies. */
    LIGHT_COST = 64,
    STENCIL_COST = 128,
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

static void mark_wide(ir_unit *unit, ir_kernel *kernel, ir_array *array)
{
    ir_set_integer(unit, &array->attributes, "wide", 1);
    FOR_EACH(access, array->accesses->list)
        if (access->is_affine && kernel->dimensions > 1)
            mark_values(unit, kernel, access->stride[1], "pitch");
}

static int choose_width(ir_unit *unit, ir_kernel *kernel)
{
    int64_t largest = 0;
    FOR_EACH(array, kernel->arrays) {
        const int64_t bytes = wide_bytes(array);
        if (!bytes && array->is_written && !array->accumulator) return 1;
        if (bytes > largest) largest = bytes;
    }
    FOR_EACH(array, kernel->arrays)
        if (wide_bytes(array)) mark_wide(unit, kernel, array);
    return largest ? (int)(WIDEST_BYTES / largest) : 1;
}

typedef struct {
    int width, rows, depth;
    bool is_heavy;
} shape;

static shape shape_of(ir_unit *unit, ir_kernel *kernel)
{
    surveyor survey = {0};
    const unsigned kinds = survey_function(&survey, kernel->function).kinds;
    survey_end(&survey);
    list_accesses(unit, kernel);
    const bool is_plain =
        !(kinds & (STMT_BIT(STMT_ATOMIC) | STMT_BIT(STMT_PRINT) | STMT_BIT(STMT_ASSERT)));
    const bool is_light = is_plain && kernel->item_cost <= LIGHT_COST;
    const bool reduces = kernel->accumulators.count > 0;
    bool is_stencil = false;
    if (is_plain && kernel->item_cost <= STENCIL_COST && !(kinds & STMT_BIT(STMT_IF)))
        FOR_EACH(array, kernel->arrays) is_stencil |= reads_several_rows(array);

    shape s = {1, 1, 1, .is_heavy = !is_light && !is_stencil};
    /* An item with a loop of run-time length, as over an atom's neighbours, fills a thread. */
    if (kernel->item_cost == UINT32_MAX) return s;
    /* Stating an alignment costs the read-only path, and with it the freedom to start a later row's
     * loads before an earlier row's stores. So a thread takes rows or width, not both. */
    if (kernel->dimensions > 1 && (is_stencil || reduces)) {
        if (!s.is_heavy) s.rows = ROWS;
        return s;
    }
    if (is_light) s.width = choose_width(unit, kernel);
    if (is_light && reduces) s.depth = DEPTH;
    return s;
}

void choose_shape(ir_unit *unit, ir_kernel *kernel)
{
    const shape s = kernel->has_groups ? (shape){1, 1, 1, false} : shape_of(unit, kernel);
    settle(unit, kernel, "width", s.width);
    settle(unit, kernel, "rows", s.rows);
    settle(unit, kernel, "depth", s.depth);
    settle(unit, kernel, "heavy", s.is_heavy);
}
