/* The loop around the vectorised body. A masked copy of the body takes the ends of each row; a
 * small body also gets a copy without masks for the middle. Where memory cannot be masked there is
 * only that copy, and scalar code takes the ends. A flat kernel's row starts with as many
 * items as bring its first store onto a vector's boundary, which streaming stores need.
 *
 * A body may have rare cases, such as a subscript that wraps. Its middle copy, the interior, then
 * leaves them out, and gives way to the masked copy for a vector that meets one. */
#include "passes/vectorise/vectorise.h"

#include <inttypes.h>

#include <stb_ds.h>

#include "passes/vectorise/state.h"

enum {
    MOST_STEPS = 8000,
    MOST_STEPS_TWICE = 300,
    MOST_STEPS_PAIRED = 400,
    MOST_STEPS_INTERIOR = 800,
    MOST_STEPS_UNROLLED = 64,
    MOST_ITEMS_UNROLLED = 100,
    MOST_LEFT_TO_SCALARS = 2,
    LEAST_VECTORS_TO_ALIGN = 16
};

typedef struct {
    step_block body;
    listing_summary summary;
} listing;

struct vector_loop {
    vectoriser v;
    listing masked, whole, interior;
    bool is_wide, is_unrolled, is_paired, has_interior;
    int least_bytes;
    row aligned; /* in the masked copy; it may have no start */
};

/* ---- Running the body ---- */

static void run_item(vectoriser *v, const ir_var *item, ir_block body, bool is_masked)
{
    v->item_mask = v->mask = is_masked ? vec_named(v, &ir_bool, true, "items") : vec_truth(v, true);
    vec_declare(v, item);
    const value *first = vec_define_impure(v, READS_VARIABLE, &ir_u64, false, (cost){0}, "item");
    vec_store(v, vec_address_of(v, item), vec_count_from(v, item->type, first));
    FOR_EACH(parameter, v->kernel->function->parameters) {
        if (!(hmget(v->needs, (*parameter)->id) & NEEDS_COPY)) continue;
        const value *start = vec_load(v, vec_address_of(v, *parameter), (*parameter)->type);
        vec_declare(v, *parameter);
        vec_store(v, vec_address_of(v, *parameter), start);
    }
    scope whole = {.takes_continue = true, .takes_return = true};
    vec_enter_scope(v, &whole);
    vec_run_block(v, body);
    vec_leave_scope(v);
    vec_prefetch_rows(v);
}

typedef enum { COPY_MASKED, COPY_WHOLE, COPY_INTERIOR } copy_kind;

static bool make_listing(vectoriser *v, listing *made, const item_loop *items, copy_kind kind)
{
    v->work = 0;
    if (setjmp(v->stop) == RUN_DECLINED) return false;
    hmfree(v->objects);
    shfree(v->computed);
    made->body = (step_block){0};
    v->block = v->body = &made->body;
    v->place = items->item->place;
    v->scope = NULL;
    v->trail.count = v->assumptions.count = v->rows.count = 0;
    v->array = NULL;
    v->epoch = v->coefficients = v->rarity = 0;
    v->may_give_way = kind == COPY_INTERIOR;

    run_item(v, items->item, items->body, kind == COPY_MASKED);
    made->summary = vec_finish_listing(v, &made->body);
    if (made->summary.steps > MOST_STEPS) vec_decline(v, TOO_LARGE);
    return true;
}

/* Returns 0 if no register is wide enough. Without AVX, masks and selects take several
 * instructions each. */
static int least_profitable_bytes(const listing_summary *costs, int64_t most_items)
{
    enum { LOOP_COST = 2, FEWEST_ITEMS = 5 };
    if (most_items < 2 || (most_items < FEWEST_ITEMS && costs->lane > 0)) return 0;
    for (int bytes = 16; bytes <= 64; bytes *= 2) {
        const int lanes = bytes / (costs->is_wide ? 8 : 4);
        const double whole = (costs->whole + LOOP_COST) * (bytes == 16 ? 1.5 : 1);
        if (whole / (double)(lanes < most_items ? lanes : most_items) + costs->lane <
            costs->scalar + LOOP_COST)
            return bytes;
    }
    return 0;
}

static void choose_alignment(vector_loop *loop)
{
    vectoriser *v = &loop->v;
    const row *leading = vec_leading_row(v);
    if (!leading) return;
    FOR_EACH(accumulator, v->accumulators)
        if (vec_keeps_lane_order(*accumulator)) return;
    loop->aligned = *leading;
}

vector_loop *vectorise(printer *p, const item_loop *items)
{
    vector_loop *loop = ARENA_NEW(p->unit->memory, vector_loop);
    vectoriser *v = &loop->v;
    *v = (vectoriser){.p = p,
                      .memory = p->unit->memory,
                      .kernel = items->kernel,
                      .facts = items->facts,
                      .repeated_nest = items->repeated_nest};
    if (make_listing(v, &loop->masked, items, COPY_MASKED))
        loop->least_bytes = least_profitable_bytes(&loop->masked.summary, items->most_items);
    /* Unrolled, each load of a tile's row has one stride from row to row, which hardware can
     * follow. */
    loop->is_unrolled = items->most_items <= MOST_ITEMS_UNROLLED &&
                        loop->masked.summary.steps <= MOST_STEPS_UNROLLED;
    if (loop->least_bytes && !loop->is_unrolled) choose_alignment(loop);
    if (loop->least_bytes && !make_listing(v, &loop->whole, items, COPY_WHOLE))
        loop->least_bytes = 0;
    /* Twins would fold into the same register at once, and rename the words of an assert. */
    loop->is_paired = loop->least_bytes && loop->whole.summary.steps <= MOST_STEPS_PAIRED &&
                      !v->accumulators.count && !v->kernel->asserts &&
                      vec_pair_up(&loop->whole.body);
    loop->has_interior = loop->least_bytes && loop->whole.summary.has_rare_side &&
                         !loop->is_unrolled && !loop->is_paired &&
                         make_listing(v, &loop->interior, items, COPY_INTERIOR) && v->gives_way &&
                         loop->interior.summary.steps <= MOST_STEPS_INTERIOR;
    loop->is_wide = loop->masked.summary.is_wide || loop->whole.summary.is_wide ||
                    loop->interior.summary.is_wide;
    FOR_EACH(accumulator, v->accumulators)
        loop->is_wide |= (*accumulator)->type->bytes >= 8 && vec_fold_begin_text(p, *accumulator);
    vec_release(v);
    print_place(p, items->item->place);
    const char *name = items->kernel->function->name;
    const int line = (int)items->item->place.line;
    if (loop->least_bytes)
        print_line(p, "/* Vectors of %d-bit lanes. (%s, line %d) */", loop->is_wide ? 64 : 32, name,
                   line);
    else
        print_line(p, "/* Scalar: %s. (%s, line %d) */",
                   v->reason ? v->reason : "too much would be done lane by lane", name, line);
    return loop->least_bytes ? loop : NULL;
}

int vector_loop_least_bytes(const vector_loop *loop)
{
    return loop->least_bytes;
}

const char *vector_loop_leaves_items(const vector_loop *loop)
{
    return loop->is_unrolled ? "1" : "!WEFT_HAS_MASKS";
}

/* ---- Printing ---- */

static void print_for_accumulators(printer *p, const vector_loop *loop,
                                   const char *(*text_of)(printer *, const ir_accumulator *))
{
    FOR_EACH(accumulator, loop->v.accumulators) {
        const char *text = text_of(p, *accumulator);
        if (text) print_line(p, "%s;", vec_in_family(p, text, loop->is_wide));
    }
}

void print_vector_begin(printer *p, const vector_loop *loop)
{
    print_line(p, "enum { lanes = %clanes };", loop->is_wide ? 'w' : 'n');
    print_for_accumulators(p, loop, vec_fold_begin_text);
}

void print_vector_end(printer *p, const vector_loop *loop)
{
    print_for_accumulators(p, loop, vec_fold_end_text);
}

static void print_head(printer *p, const vector_loop *loop)
{
    print_line(p, "int64_t head = 0;");
    const row *r = &loop->aligned;
    if (!r->start) return;
    print_line(p, "if (end - first >= %d * lanes%s)", LEAST_VECTORS_TO_ALIGN,
               r->use == ROW_STREAMED ? " || streaming" : "");
    print_line(p, "    head = weft_head(%s + %" PRId64 ", %" PRId64 ", first, end, lanes);",
               r->start->fixed->text, r->start->bias, r->element_bytes);
}

static void print_whole(printer *p, const vector_loop *loop, const listing *copy)
{
    const char *count = loop->is_paired ? "2 * lanes" : "lanes";
    print_begin(p, "if (!head && end - item >= %s)", count);
    vec_print_invariants(p, &copy->body, loop->is_wide);
    if (loop->is_unrolled) print_line(p, "WEFT_UNROLLED");
    print_begin(p, "for (; end - item >= %s; item += %s)", count, count);
    vec_print_listing(p, &copy->body, loop->is_wide, loop->is_paired);
    print_end(p);
    print_end(p);
}

void print_vector_loop(printer *p, const vector_loop *loop)
{
    const char family = loop->is_wide ? 'w' : 'n';
    const bool is_small =
        loop->is_paired || loop->has_interior || loop->masked.summary.steps <= MOST_STEPS_TWICE;
    print_directive(p, "#if WEFT_HAS_MASKS");
    print_begin(p, "if (first < end)");
    vec_print_invariants(p, &loop->masked.body, loop->is_wide);
    print_head(p, loop);
    /* Without a head, the whole vectors come first and once. */
    const bool repeats = loop->aligned.start || !is_small || loop->is_paired || loop->has_interior;
    print_begin(p, "do");
    if (is_small) {
        print_whole(p, loop, loop->has_interior ? &loop->interior : &loop->whole);
        print_line(p, "if (end - item <= %d) break;", loop->is_unrolled ? MOST_LEFT_TO_SCALARS : 0);
    }
    print_line(p, "const int64_t count = head ? head : end - item < lanes ? end - item : lanes;");
    print_line(p, "const %cmask items = %cfirst_lanes(count);", family, family);
    vec_print_listing(p, &loop->masked.body, loop->is_wide, false);
    print_line(p, "item += count;");
    print_line(p, "head = 0;");
    p->depth--;
    print_line(p, "} while (%s);", repeats ? "item < end" : "false");
    print_end(p);
    print_directive(p, "#else");
    print_line(p, "const int64_t head = 0;");
    print_whole(p, loop, &loop->whole);
    print_directive(p, "#endif");
}
