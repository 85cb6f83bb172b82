/* Has each block run its tiles: the one that its place in the grid names, or every so many in a
 * loop. A thread's place in the tile then gives it its first item, which may lie outside the range.
 * The threads of a group all have the same.
 *
 * Positions count from the launch's origin, and are unsigned, so no range can overflow them. For
 * coarsen, it publishes x, y and z, their ends, first_x and origin, and `tile` if there is a loop.
 */
#include "passes/gpu/builder.h"

typedef struct {
    gpu_builder b;
    const ir_type *position;
    int dimensions;
    ir_var *origin;
    ir_var *shifts[2]; /* a tile has 2^shift threads along i and j, and the rest along k */
    ir_expr *tiles[3]; /* this one's place among them */
} walker;

static ir_expr *along(const walker *w, const char *member, int d)
{
    return element_number(w->b.unit, of_launch(&w->b, member), d);
}

static ir_expr *first_index(const walker *w, int d)
{
    return d ? along(w, "lo", d) : use(&w->b, w->origin);
}

static void declare_position(const walker *w, const char *name, ir_expr *index, int d)
{
    const gpu_builder *b = &w->b;
    ir_expr *position = apply(b, as(b, &ir_u64, index), OP_SUBTRACT, first_index(w, d));
    gpu_publish(b, let(b, name, as(b, w->position, position)));
}

static void declare_range(walker *w)
{
    static const char *const ends[] = {"end_x", "end_y", "end_z"};
    const gpu_builder *b = &w->b;
    const int64_t width = setting(b->kernel, "width"), shift_x = setting(b->kernel, "shift_x");
    ir_expr *origin = of_launch(b, "origin");
    w->origin =
        gpu_publish(b, let(b, "origin", width > 1 ? with(b, origin, OP_BIT_AND, -width) : origin));
    if (b->kernel->has_groups) return;
    declare_position(w, "first_x", along(w, "lo", 0), 0);
    for (int d = 0; d < w->dimensions; d++) declare_position(w, ends[d], along(w, "hi", d), d);
    const int64_t known[] = {shift_x, __builtin_ctzll(setting(b->kernel, "threads")) - shift_x};
    for (int d = 0; d < 2 && w->dimensions > 1; d++)
        w->shifts[d] = let(b, d ? "shift_y" : "shift_x",
                           shift_x ? ir_integer(b->unit, &ir_u32, known[d]) : along(w, "shift", d));
}

/* Moves the builder into the loop. */
static void loop_over_tiles(walker *w)
{
    gpu_builder *b = &w->b;
    ir_expr *all = as(b, w->position, along(w, "tiles", 0));
    for (int d = 1; d < w->dimensions; d++) all = apply(b, all, OP_MULTIPLY, along(w, "tiles", d));
    ir_var *count = let(b, "tiles", all);
    ir_var *rest = gpu_publish(b, let(b, "tile", as(b, w->position, this_block(b, 0))));
    ir_stmt *loop = put_new(b, STMT_LOOP, apply(b, use(b, rest), OP_LESS, use(b, count)));
    ir_set_integer(b->unit, &loop->attributes, "unroll", 1);
    b->block = &loop->other;
    set(b, use(b, rest), apply(b, use(b, rest), OP_ADD, of_launch(b, "blocks")));
    b->block = &loop->body;
    for (int d = 0; d + 1 < w->dimensions; d++) {
        ir_var *row = let(b, "row", apply(b, use(b, rest), OP_DIVIDE, along(w, "tiles", d)));
        w->tiles[d] = apply(b, use(b, rest), OP_SUBTRACT,
                            apply(b, use(b, row), OP_MULTIPLY, along(w, "tiles", d)));
        rest = row;
    }
    w->tiles[w->dimensions - 1] = use(b, rest);
}

static ir_expr *past_earlier_axes(const walker *w, ir_expr *threads, int d)
{
    for (int before = 0; before < d; before++)
        threads = apply(&w->b, threads, OP_SHIFT_RIGHT, use(&w->b, w->shifts[before]));
    return threads;
}

static ir_expr *threads_along(const walker *w, int d)
{
    const gpu_builder *b = &w->b;
    if (d < 2 && w->dimensions > 1)
        return apply(b, ir_integer(b->unit, &ir_u32, 1), OP_SHIFT_LEFT, use(b, w->shifts[d]));
    return past_earlier_axes(w, ir_integer(b->unit, &ir_u32, setting(b->kernel, "threads")), d);
}

/* A thread's rows lie along the last dimension. */
static ir_expr *position_along(const walker *w, int d)
{
    const gpu_builder *b = &w->b;
    if (b->kernel->has_groups) return w->tiles[d];
    ir_expr *lane = past_earlier_axes(w, this_thread(b), d);
    if (d < 2) lane = apply(b, lane, OP_BIT_AND, with(b, threads_along(w, d), OP_SUBTRACT, 1));
    ir_expr *thread =
        apply(b, apply(b, w->tiles[d], OP_MULTIPLY, threads_along(w, d)), OP_ADD, lane);
    if (d && d + 1 < w->dimensions) return thread;
    return with(b, thread, OP_MULTIPLY, setting(b->kernel, d ? "rows" : "width"));
}

void walk_tiles(ir_unit *unit, ir_kernel *kernel)
{
    static const char *const positions[] = {"x", "y", "z"}, *const indices[] = {"i", "j", "k"};
    ir_expr *call = gpu_part(kernel, "item")->value;
    ir_stmt *tile;
    walker w = {.b = gpu_rewrite(unit, kernel, gpu_part(kernel, "tile"), &tile),
                .position = setting(kernel, "narrow") ? &ir_u32 : &ir_u64,
                .dimensions = kernel->dimensions};
    const gpu_builder *b = &w.b;
    const bool loops = !setting(kernel, "one_grid");
    declare_range(&w);
    if (loops) loop_over_tiles(&w);
    for (int d = 0; d < w.dimensions; d++) {
        if (!loops) w.tiles[d] = as(b, w.position, this_block(b, d));
        ir_var *position = gpu_publish(b, let(b, positions[d], position_along(&w, d)));
        call->arguments.items[d] =
            use(b, let(b, indices[d], gpu_index_at(b, first_index(&w, d), use(b, position))));
    }
    put(b, tile);
    if (kernel->has_groups && loops) perform(b, "weft_barrier", IR_NONE);
}
