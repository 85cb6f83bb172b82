/* Has a thread run its items: `width` of them along i in each of `rows` places
 * along the last dimension. Inside the range they are straight-line code, which lets the vendor's
 * compiler widen their accesses and share their loads. At its edge they run one by one. */
#include "passes/gpu/builder.h"

typedef struct {
    const ir_stmt *item; /* its call, and then what follows each batch */
    int64_t width, rows, depth;
    int last; /* dimension */
} shape;

static const char *const positions[] = {"x", "y", "z"}, *const ends[] = {"end_x", "end_y", "end_z"};

/* Of an item from the thread's first, along each dimension; or NULL. */
typedef struct {
    ir_var *along[3];
} offsets;

static ir_expr *moved(const gpu_builder *b, ir_expr *first, ir_var *offset)
{
    return offset ? apply(b, first, OP_ADD, use(b, offset)) : first;
}

/* `i` takes the place of the thread's first index, unless it is NULL. */
static void run_item(const gpu_builder *b, const shape *s, offsets at, ir_var *i)
{
    ir_expr *call = put_new(b, STMT_CALL, ir_copy_expr(b->unit, s->item->value))->value;
    if (i) call->arguments.items[0] = use(b, i);
    for (int d = 0; d <= s->last; d++)
        call->arguments.items[d] = moved(b, call->arguments.items[d], at.along[d]);
}

static void end_batch(const gpu_builder *b, const shape *s)
{
    for (const ir_stmt *stmt = s->item->next; stmt; stmt = stmt->next)
        put(b, ir_copy_stmt(b->unit, stmt));
}

/* Even one item is in a loop. NVIDIA's compiler then unrolls the item's own loops once, not twice.
 */
static void run_straight(gpu_builder b, const shape *s, ir_var *i)
{
    offsets at = {0};
    if (s->rows > 1) at.along[s->last] = gpu_count(&b, "r", &ir_i32, s->rows, 0);
    at.along[0] = gpu_count(&b, "w", &ir_i32, s->width, 0);
    run_item(&b, s, at, i);
}

static ir_expr *against(const gpu_builder *b, ir_expr *position, ir_op op, const char *bound)
{
    return apply(b, position, op, published(b, bound));
}

/* Whether all of the thread's items are in the range, if the last lies `further` along i. */
static ir_expr *all_are_inside(const gpu_builder *b, const shape *s, ir_expr *further)
{
    ir_expr *inside = against(b, published(b, "x"), OP_GREATER_EQUAL, "first_x");
    for (int d = 0; d <= s->last; d++) {
        ir_expr *end = published(b, positions[d]);
        if (further && !d) end = apply(b, end, OP_ADD, further);
        end = with(b, end, OP_ADD, d == 0 ? s->width : d == s->last ? s->rows : 1);
        inside = apply(b, inside, OP_AND, against(b, end, OP_LESS_EQUAL, ends[d]));
    }
    return inside;
}

static ir_expr *any_is_inside(const gpu_builder *b, const shape *s)
{
    ir_expr *inside =
        against(b, with(b, published(b, "x"), OP_ADD, s->width), OP_GREATER, "first_x");
    for (int d = 0; d <= s->last; d++)
        inside = apply(b, inside, OP_AND, against(b, published(b, positions[d]), OP_LESS, ends[d]));
    return inside;
}

static void run_one_by_one(const gpu_builder *outer, const shape *s)
{
    gpu_builder b = within(outer, &put_new(outer, STMT_IF, any_is_inside(outer, s))->body);
    ir_var *item = gpu_count(&b, "item", &ir_i32, s->width * s->rows, 1);
    offsets at = {0};
    if (s->width > 1) at.along[0] = let(&b, "w", with(&b, use(&b, item), OP_REMAINDER, s->width));
    if (s->rows > 1) at.along[s->last] = let(&b, "r", with(&b, use(&b, item), OP_DIVIDE, s->width));
    ir_expr *outside = against(&b, moved(&b, published(&b, "x"), at.along[0]), OP_LESS, "first_x");
    for (int d = 0; d <= s->last; d++)
        outside = apply(&b, outside, OP_OR,
                        against(&b, moved(&b, published(&b, positions[d]), at.along[d]),
                                OP_GREATER_EQUAL, ends[d]));
    ir_append(&put_new(&b, STMT_IF, outside)->body, ir_new_stmt(b.unit, STMT_CONTINUE, b.place));
    run_item(&b, s, at, NULL);
    end_batch(&b, s);
}

/* Several of a block's tiles at once, in the same order, for more loads in flight. */
static void run_deep(const gpu_builder *b, const shape *s)
{
    const ir_type *position = gpu_find_var(b, "x")->type;
    ir_expr *items =
        with(b, of_launch(b, "blocks"), OP_MULTIPLY, setting(b->kernel, "threads") * s->width);
    ir_var *step = let(b, "step", as(b, position, items));
    ir_expr *inside = all_are_inside(b, s, with(b, use(b, step), OP_MULTIPLY, s->depth - 1));
    const gpu_builder batch = within(b, &put_new(b, STMT_IF, inside)->body);
    gpu_builder each = batch;
    ir_var *d = gpu_count(&each, "d", &ir_i32, s->depth, 0);
    ir_expr *x =
        apply(b, published(b, "x"), OP_ADD, apply(b, use(b, step), OP_MULTIPLY, use(b, d)));
    run_straight(each, s, let(&each, "i", gpu_index_at(b, published(b, "origin"), x)));
    end_batch(&batch, s);
    set(&batch, published(b, "tile"),
        apply(b, published(b, "tile"), OP_ADD,
              with(b, of_launch(b, "blocks"), OP_MULTIPLY, s->depth - 1)));
    put_new(&batch, STMT_CONTINUE, NULL);
}

void coarsen(ir_unit *unit, ir_kernel *kernel)
{
    ir_stmt *tile;
    gpu_builder b = gpu_rewrite(unit, kernel, gpu_part(kernel, "tile"), &tile);
    const shape s = {tile->body.first, setting(kernel, "width"), setting(kernel, "rows"),
                     setting(kernel, "depth"), kernel->dimensions - 1};
    if (kernel->has_groups) {
        run_straight(b, &s, NULL);
        end_batch(&b, &s);
        return;
    }
    const bool has_several = s.width * s.rows > 1;
    if (s.depth > 1 && !setting(kernel, "one_grid")) run_deep(&b, &s);
    if (!has_several || !setting(kernel, "heavy")) {
        ir_stmt *test = put_new(&b, STMT_IF, all_are_inside(&b, &s, NULL));
        b.block = &test->body;
        run_straight(b, &s, NULL);
        end_batch(&b, &s);
        b.block = &test->other;
    }
    if (has_several) run_one_by_one(&b, &s);
}
