/* Gives each thread its partial results, in the homes that reductions.h lists. It begins them,
 * accumulates into them, and hands them to the support code, which combines the threads' and the
 * blocks'. A group's variable is combined as its item loop ends. */
#include <weft/abi_gpu.h>

#include "passes/deal_lanes.h"
#include "passes/gpu/builder.h"
#include "passes/gpu/reductions.h"
#include "passes/thread_parameter.h"

/* Each is a pointer, or NULL. */
typedef struct {
    ir_var *elements;               /* in registers */
    ir_var *bins;                   /* in bins, and what terms cannot hold */
    ir_var *terms, *queue, *queued; /* in terms, for each element */
} partials;

typedef struct {
    gpu_builder b;
    ir_var *frame;
    ir_var *group;                         /* its number, if there are slots */
    const ir_type *partial, *bins, *terms; /* of the support code */
    int64_t together;                      /* items that run as straight-line code */
    int64_t queue_length;
    partials *of; /* by accumulator */
} lowering;

/* ---- Values, as the support code takes them ---- */

static ir_expr *kind_of(const gpu_builder *b, const ir_accumulator *a)
{
    const ir_reduction reduction =
        ir_is_exact(a) && home_of(a) == IN_BINS ? REDUCE_SUM : a->reduction;
    const char *op = arena_format(b->unit->memory, "WEFT_%s", ir_reducer_rows[reduction].word);
    const ir_type *type = term_type(a);
    const char *family = type == &ir_loc            ? "WEFT_LOC"
                         : type->kind == TYPE_FLOAT ? "WEFT_FLOATING"
                         : type->is_signed          ? "WEFT_SIGNED"
                                                    : "WEFT_UNSIGNED";
    ir_expr *kind =
        ask(b, &ir_i32, "WEFT_KIND",
            IR_LIST(ir_external_value(b->unit, op, &ir_i32),
                    ir_external_value(b->unit, family, &ir_i32), number(b, type->bytes)));
    const char *flag = a->is_truth ? "WEFT_TRUTH" : ir_reduces_pairs(a) ? "WEFT_PAIRS" : NULL;
    return flag ? apply(b, kind, OP_ADD, ir_external_value(b->unit, flag, &ir_i32)) : kind;
}

static ir_expr *partial_of(const lowering *l, ir_expr *value)
{
    const gpu_builder *b = &l->b;
    if (value->type == &ir_loc) return ask(b, l->partial, "weft_partial_of_loc", IR_LIST(value));
    return ask(b, l->partial, "weft_partial_of", IR_LIST(gpu_bits(b, value), number(b, 0)));
}

static ir_expr *value_of(const gpu_builder *b, const ir_type *type, ir_expr *partial)
{
    if (type == &ir_loc) return ask(b, type, "weft_loc_of", IR_LIST(partial));
    ir_expr *bits = member_named(b->unit, partial, "a");
    if (type->kind != TYPE_FLOAT) return as(b, type, bits);
    return gpu_reinterpret(b, type, as(b, ir_integer_type(type->bytes, false), bits));
}

static ir_expr *element_of(const lowering *l, const ir_accumulator *a, int64_t element)
{
    return element_number(l->b.unit, use(&l->b, l->of[a->id].elements), element);
}

static ir_expr *bins_of(const lowering *l, const ir_accumulator *a)
{
    return ir_deref(l->b.unit, use(&l->b, l->of[a->id].bins));
}

static ir_expr *moved_on(const gpu_builder *b, ir_var *pointer, int64_t elements)
{
    return ir_offset(b->unit, use(b, pointer), ir_integer(b->unit, &ir_i64, elements));
}

/* The term may be NULL. */
static void call_on_queue(const lowering *l, const gpu_builder *b, const char *name,
                          const ir_accumulator *a, int64_t element, ir_expr *term)
{
    const partials *own = &l->of[a->id];
    perform(b, arena_format(b->unit->memory, "%s_%s", name, ir_type_suffix(term_type(a))),
            IR_LIST(moved_on(b, own->terms, element), bins_of(l, a), number(b, element),
                    moved_on(b, own->queue, element * l->queue_length), number(b, l->queue_length),
                    moved_on(b, own->queued, element), term));
}

static void settle_queues(const lowering *l, const gpu_builder *b, const ir_accumulator *a)
{
    for (int64_t e = 0; home_of(a) == IN_TERMS && e < ir_few_elements(a); e++)
        call_on_queue(l, b, "weft_settle", a, e, NULL);
}

/* ---- Accumulating ---- */

/* What `held` becomes with a term, and for a location its index. */
static ir_expr *combined(const lowering *l, const ir_accumulator *a, ir_expr *held, ir_expr *term,
                         ir_expr *index)
{
    const gpu_builder *b = &l->b;
    if (a->type != &ir_loc) return ir_combine(b->unit, a, held, term);
    return ask(b, a->type, "weft_loc_offer",
               IR_LIST(held, term, index, number(b, a->reduction == REDUCE_MAX),
                       number(b, l->together == 1)));
}

/* Selects, so that a subscript that varies does not move the elements to memory. */
static void reduce_element(const lowering *l, const gpu_builder *b, const ir_stmt *stmt)
{
    const ir_accumulator *a = stmt->accumulator;
    ir_var *term = let(b, "term", stmt->value);
    ir_var *element = let(b, "element", as(b, &ir_i32, stmt->arguments.items[0]));
    for (int64_t e = 0; e < ir_few_elements(a); e++)
        set(b, element_of(l, a, e),
            ir_select(b->unit, with(b, use(b, element), OP_EQUAL, e),
                      combined(l, a, element_of(l, a, e), use(b, term), NULL),
                      element_of(l, a, e)));
}

/* Branches, so that a subscript that varies does not move the queues to memory. */
static void enqueue(const lowering *l, const gpu_builder *b, const ir_stmt *stmt)
{
    const ir_accumulator *a = stmt->accumulator;
    ir_expr *subscript = stmt->arguments.count ? stmt->arguments.items[0] : number(b, 0);
    ir_var *term = let(b, "term", stmt->value);
    if (subscript->kind == EXPR_CONSTANT) {
        if (subscript->integer >= 0 && subscript->integer < ir_few_elements(a))
            call_on_queue(l, b, "weft_enqueue", a, subscript->integer, use(b, term));
        return;
    }
    ir_var *element = let(b, "element", as(b, &ir_i32, subscript));
    for (int64_t e = 0; e < ir_few_elements(a); e++) {
        const gpu_builder chosen =
            within(b, &put_new(b, STMT_IF, with(b, use(b, element), OP_EQUAL, e))->body);
        call_on_queue(l, &chosen, "weft_enqueue", a, e, use(b, term));
    }
}

static void reduce(const lowering *l, const gpu_builder *b, const ir_stmt *stmt)
{
    const ir_accumulator *a = stmt->accumulator;
    ir_expr *term = ir_term_of(stmt),
            *index = stmt->arguments.count ? stmt->arguments.items[0] : NULL;
    if (home_of(a) == IN_SLOTS) {
        join_slot(b, stmt, l->group);
    } else if (home_of(a) == IN_TERMS) {
        enqueue(l, b, stmt);
    } else if (home_of(a) == IN_BINS) {
        if (a->drops_nan && a->type->kind == TYPE_FLOAT)
            term = combined(l, a, ir_identity(b->unit, a), term, NULL);
        perform(b, "weft_reduce_bin",
                IR_LIST(kind_of(b, a), bins_of(l, a), index, gpu_bits(b, term)));
    } else if (ir_reduces_elements(a)) {
        reduce_element(l, b, stmt);
    } else {
        set(b, element_of(l, a, 0), combined(l, a, element_of(l, a, 0), term, index));
    }
}

static void clear_elements(const lowering *l, const gpu_builder *b, const ir_accumulator *a)
{
    for (int64_t e = 0; e < ir_few_elements(a); e++)
        set(b, element_of(l, a, e),
            a->type == &ir_loc
                ? value_of(b, a->type, ask(b, l->partial, "weft_identity", IR_LIST(kind_of(b, a))))
                : ir_identity(b->unit, a));
}

/* Has each item of the nest begin by taking its lane, as support/lanes.h says. Writes into `after`
 * what combines them. */
static void keep_order(const lowering *l, const gpu_builder *b, ir_stmt *nest,
                       const ir_accumulator *a, const gpu_builder *after)
{
    const int64_t slots = IR_LANES / setting(b->kernel, "threads");
    ir_var *ring = gpu_declare_state(b, "ring", ir_array_type(b->unit, &ir_u64, slots));
    ir_var *items = let(b, "items", ir_integer(b->unit, &ir_u64, 0));
    ir_var *lane = declare(b, "lane", l->partial, NULL);
    perform(b, "weft_begin_lanes", IR_LIST(kind_of(b, a), use(b, ring), number(b, slots)));

    while (inner_items(nest)) nest = inner_items(nest);
    const ir_block body = take_block(&nest->body);
    const gpu_builder item = within(b, &nest->body);
    perform_into(&item, member_named(b->unit, use(b, lane), "a"), "weft_next_lane",
                 IR_LIST(kind_of(b, a), use(b, ring), number(b, slots), use(b, items),
                         gpu_bits(b, element_of(l, a, 0))));
    set(&item, element_of(l, a, 0), value_of(b, a->type, use(b, lane)));
    set(&item, use(b, items), with(b, use(b, items), OP_ADD, 1));
    append_block(&nest->body, body);

    perform_into(after, member_named(b->unit, use(b, lane), "a"), "weft_end_lanes",
                 IR_LIST(use(b, l->frame), kind_of(b, a), use(b, ring), number(b, slots),
                         use(b, items), gpu_bits(b, element_of(l, a, 0))));
    set(after, use(b, a->var), value_of(b, a->type, use(b, lane)));
}

static void gather(const lowering *l, const gpu_builder *b, const ir_accumulator *a)
{
    ir_var *total = declare(b, "total", l->partial, NULL);
    perform_into(b, use(b, total), "weft_gather",
                 IR_LIST(use(b, l->frame), kind_of(b, a), partial_of(l, element_of(l, a, 0)),
                         number(b, true)));
    set(b, use(b, a->var), value_of(b, a->type, use(b, total)));
}

static void reduce_in_group(const lowering *l, const gpu_builder *b, ir_stmt *loop)
{
    ir_block ending = {0};
    const gpu_builder after = within(b, &ending);
    FOR_EACH(a, loop->accumulators) {
        clear_elements(l, b, *a);
        if (ir_keeps_group_order(*a))
            keep_order(l, b, loop, *a, &after);
        else
            gather(l, &after, *a);
    }
    put(b, loop);
    append_block(b->block, ending);
    loop->accumulators.count = 0;
}

/* Where a term is conditional the other side adds a zero, so that the compiler still knows each
 * term's place in the queue. */
static void balance_terms(const lowering *l, ir_stmt *branch)
{
    ir_unit *unit = l->b.unit;
    if (branch->other.first || l->queue_length == 1) return;
    FOR_STATEMENTS(stmt, branch->body) {
        if (stmt->kind != STMT_REDUCE || home_of(stmt->accumulator) != IN_TERMS ||
            (stmt->arguments.count && stmt->arguments.items[0]->kind != EXPR_CONSTANT))
            continue;
        ir_append(&branch->other, ir_copy_stmt(unit, stmt));
        branch->other.last->value = ir_real(unit, stmt->value->type, 0);
    }
}

static bool lower_stmt(ir_stmt *stmt, void *context)
{
    const lowering *l = context;
    if (stmt->kind == STMT_IF) balance_terms(l, stmt);
    if (stmt->kind != STMT_REDUCE && !stmt->accumulators.count) return true;
    ir_stmt *old;
    const gpu_builder b = gpu_rewrite(l->b.unit, l->b.kernel, stmt, &old);
    if (old->kind == STMT_REDUCE)
        reduce(l, &b, old);
    else
        reduce_in_group(l, &b, old);
    return true;
}

/* ---- Before and after a thread's items ---- */

static ir_var *declare_part(const lowering *l, const ir_accumulator *a, const char *name,
                            const ir_type *type)
{
    return gpu_declare_state(&l->b, arena_format(l->b.unit->memory, "%s%d", name, a->id), type);
}

/* Cells lie in the order of the kernel's arrays, as its reductions do. */
static void begin(const lowering *l, const ir_accumulator *a)
{
    const gpu_builder *b = &l->b;
    partials *own = &l->of[a->id];
    if (home_of(a) == IN_SLOTS) return;
    if (home_of(a) == IN_REGISTERS) {
        own->elements =
            declare_part(l, a, "partial", ir_array_type(b->unit, a->type, ir_few_elements(a)));
        if (is_result(a)) clear_elements(l, b, a);
        return;
    }
    ir_expr *count = ir_integer(b->unit, &ir_u64, 1);
    FOR_EACH(extent, a->var->extents)
        count = apply(b, as(b, &ir_u64, ir_copy_expr(b->unit, *extent)), OP_MULTIPLY, count);
    own->bins = declare_part(l, a, "bins", l->bins);
    perform_into(b, bins_of(l, a), "weft_begin_bins",
                 IR_LIST(use(b, l->frame), kind_of(b, a), count));
    if (home_of(a) == IN_BINS) return;
    const int64_t elements = ir_few_elements(a);
    own->terms = declare_part(l, a, "terms", ir_array_type(b->unit, l->terms, elements));
    own->queue = declare_part(l, a, "queue",
                              ir_array_type(b->unit, term_type(a), elements * l->queue_length));
    own->queued = declare_part(l, a, "queued", ir_array_type(b->unit, &ir_i32, elements));
    for (int64_t e = 0; e < elements; e++) {
        perform(b, "weft_begin_terms", IR_LIST(moved_on(b, own->terms, e)));
        set(b, element_number(b->unit, use(b, own->queued), e), number(b, 0));
    }
}

static void store(const lowering *l, const gpu_builder *b, const ir_accumulator *a, int64_t *word)
{
    for (int64_t e = 0; home_of(a) == IN_TERMS && e < ir_few_elements(a); e++)
        perform(b, "weft_store_terms",
                IR_LIST(use(b, l->frame), moved_on(b, l->of[a->id].terms, e), bins_of(l, a),
                        number(b, e)));
    if (has_cells(a))
        perform(b, "weft_store_bins", IR_LIST(use(b, l->frame), kind_of(b, a), bins_of(l, a)));
    for (int64_t e = 0; home_of(a) == IN_REGISTERS && e < ir_few_elements(a);
         e++, *word += words_of(a))
        perform(b, "weft_store_partial",
                IR_LIST(use(b, l->frame), kind_of(b, a), number(b, *word),
                        partial_of(l, element_of(l, a, e))));
}

static void finish(const lowering *l, const gpu_builder *b, const ir_accumulator *a, int64_t *word)
{
    if (home_of(a) == IN_SLOTS) finish_slots(b, a);
    if (home_of(a) == IN_BINS)
        perform(b, "weft_finish_bins",
                IR_LIST(use(b, l->frame), kind_of(b, a), bins_of(l, a), use(b, a->var)));
    if (home_of(a) == IN_TERMS)
        perform(b, "weft_finish_terms",
                IR_LIST(use(b, l->frame), kind_of(b, a), bins_of(l, a), use(b, a->var),
                        number(b, a->type != &ir_exact)));
    for (int64_t e = 0; home_of(a) == IN_REGISTERS && e < ir_few_elements(a);
         e++, *word += words_of(a))
        perform(b, "weft_finish_partial",
                IR_LIST(use(b, l->frame), kind_of(b, a), number(b, *word), use(b, a->var),
                        number(b, e)));
}

/* The last block to end finishes the results, or else a second launch does. */
static void work_and_finish(const lowering *l, ir_stmt *tile)
{
    const gpu_builder *b = &l->b;
    ir_block work = {0}, ending = {0};
    const gpu_builder working = within(b, &work), finishing = within(b, &ending);
    int64_t stored = 0, finished = 0;
    FOR_EACH(a, b->kernel->accumulators)
        if (home_of(*a) == IN_SLOTS) start_slots(&working, *a);
    put(&working, tile);
    FOR_EACH(a, b->kernel->accumulators) {
        if (!is_result(*a)) continue;
        store(l, &working, *a, &stored);
        finish(l, &finishing, *a, &finished);
    }
    if (setting(b->kernel, "finishes_apart")) {
        ir_expr *only_finishes = with(b, of_launch(b, "pass"), OP_EQUAL, WEFT_ABI_GPU_FINISH);
        put(b, ir_if(b->unit, only_finishes, ending))->other = work;
        return;
    }
    append_block(b->block, work);
    ir_var *is_last = declare(b, "is_last", &ir_bool, NULL);
    perform_into(b, use(b, is_last), "weft_is_last",
                 IR_LIST(use(b, l->frame), published(b, "zeroed")));
    put(b, ir_if(b->unit, use(b, is_last), ending));
}

static void hand_down(const lowering *l, const partials *own)
{
    ir_var *const parts[] = {own->elements, own->bins, own->terms, own->queue, own->queued};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        if (parts[k]) thread_parameter(l->b.unit, l->b.kernel->function, parts[k]);
}

static int64_t items_together(const ir_kernel *kernel)
{
    if (setting(kernel, "heavy")) return 1;
    return setting(kernel, "width") * setting(kernel, "rows") * setting(kernel, "depth");
}

/* Enough for the items that run together, or for a few of a group's, if the registers allow. */
static int64_t queue_length(const ir_kernel *kernel)
{
    enum { IN_GROUPS = 4, MOST_BYTES = 128 };
    int64_t length = kernel->has_groups ? IN_GROUPS : items_together(kernel), bytes = 0;
    FOR_EACH(a, kernel->accumulators)
        if (home_of(*a) == IN_TERMS) bytes += ir_few_elements(*a) * term_type(*a)->bytes;
    while (length > 1 && length * bytes > MOST_BYTES) length /= 2;
    return length;
}

/* Counts through the groups that the block runs. Only a remainder is used, so it may wrap. */
static ir_var *number_groups(const gpu_builder *b, const gpu_builder *batch)
{
    if (!setting(b->kernel, "slot_bytes")) return NULL;
    ir_var *group = let(b, "group", this_block(b, 0));
    set(batch, use(b, group), apply(b, use(b, group), OP_ADD, of_launch(b, "blocks")));
    return group;
}

void lower_gpu_reductions(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->accumulators.count) return;
    ir_stmt *tile;
    const gpu_builder b = gpu_open_prologue(unit, kernel, &tile), batch = within(&b, &tile->body);
    const ir_field words[] = {{"a", &ir_u64, 0}, {0}};
    const ir_field cells[] = {{"count", &ir_u64, 0}, {0}};
    const lowering l = {.b = b,
                        .frame = gpu_find_var(&b, "frame"),
                        .group = number_groups(&b, &batch),
                        .partial = gpu_record(unit, "weft_partial", words),
                        .bins = gpu_record(unit, "weft_bins", cells),
                        .terms = gpu_record(unit, "weft_terms", cells + 1),
                        .queue_length = queue_length(kernel),
                        .together = items_together(kernel),
                        .of = ARENA_ARRAY(unit->memory, partials, kernel->accumulators.count)};
    bool has_bins = false;
    FOR_EACH(a, kernel->accumulators) {
        begin(&l, *a);
        has_bins |= has_cells(*a);
        settle_queues(&l, &batch, *a);
    }
    if (has_bins) perform(&b, "weft_barrier", IR_NONE);
    if (has_results(kernel))
        work_and_finish(&l, tile);
    else
        put(&b, tile);

    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body, &(ir_visitor){lower_stmt, NULL, (void *)&l});
        (*function)->reduces = false;
    }
    supply_pieces(unit, kernel, published(&b, "launch"));
    FOR_EACH(a, kernel->accumulators) hand_down(&l, &l.of[(*a)->id]);
    FOR_EACH(array, kernel->arrays) array->accumulator = NULL;
    kernel->accumulators.count = 0;
}
