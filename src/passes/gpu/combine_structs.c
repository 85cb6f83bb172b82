/* Combines the threads' and the blocks' values of a user's reducer. The support code cannot call
 * the user's function, so the tree is written here, and the support code only moves words. */
#include "passes/gpu/builder.h"
#include "passes/gpu/reductions.h"

typedef struct {
    const ir_accumulator *accumulator;
    ir_var *frame;
    ir_var *own, *other; /* each a union of the value and its words */
} combiner;

static combiner begin(const gpu_builder *b, const ir_accumulator *a, ir_var *frame, ir_expr *start)
{
    ir_type *both = begin_record(b->unit, "reducer_words", false);
    append_member(b->unit, both, "words", ir_array_type(b->unit, &ir_u64, words_of(a)));
    LIST_PUSH(b->unit->memory, both->fields, (ir_field){"value", a->type, 0});
    both->is_union = true;
    ir_var *own = declare(b, "own", both, NULL);
    b->block->last->zeroed = true;
    set(b, member_named(b->unit, use(b, own), "value"), start);
    return (combiner){a, frame, own, declare(b, "other", both, NULL)};
}

static ir_expr *value_in(const gpu_builder *b, ir_var *both)
{
    return member_named(b->unit, use(b, both), "value");
}

static ir_expr *word_in(const gpu_builder *b, ir_var *both, int word)
{
    return element_number(b->unit, member_named(b->unit, use(b, both), "words"), word);
}

static void take_other(const gpu_builder *b, const combiner *c)
{
    set(b, value_in(b, c->own),
        ir_combine(b->unit, c->accumulator, value_in(b, c->own), value_in(b, c->other)));
}

/* Neighbours first, then neighbouring pairs, and so on. The first thread has the result. */
static void gather(gpu_builder b, const combiner *c)
{
    int levels = 0;
    while (1 << levels < setting(b.kernel, "threads")) levels++;
    if (!levels) return;
    ir_var *level = gpu_count(&b, "level", &ir_u32, levels, 1);
    for (int word = 0; word < words_of(c->accumulator); word++)
        perform_into(&b, word_in(&b, c->other, word), "weft_word_of_partner",
                     IR_LIST(use(&b, c->frame), use(&b, level), word_in(&b, c->own, word)));
    ir_expr *takes =
        ask(&b, &ir_bool, "weft_has_partner", IR_LIST(use(&b, c->frame), use(&b, level)));
    const gpu_builder taking = within(&b, &put_new(&b, STMT_IF, takes)->body);
    take_other(&taking, c);
}

void store_struct(const gpu_builder *b, const ir_accumulator *a, ir_var *frame, int64_t first_word,
                  ir_expr *value)
{
    const combiner c = begin(b, a, frame, value);
    gather(*b, &c);
    for (int word = 0; word < words_of(a); word++)
        perform(b, "weft_store_word",
                IR_LIST(use(b, frame), number(b, first_word + word), word_in(b, c.own, word)));
}

void finish_struct(const gpu_builder *b, const ir_accumulator *a, ir_var *frame, int64_t first_word)
{
    ir_unit *unit = b->unit;
    const combiner c = begin(b, a, frame, ir_identity(unit, a));
    ir_var *block = let(b, "block", this_thread(b));
    ir_expr *blocks = ask(b, &ir_u32, "weft_blocks_to_finish", IR_LIST(use(b, frame)));
    ir_expr *threads = ir_integer(unit, &ir_u32, setting(b->kernel, "threads"));
    const gpu_builder each = within(b, write_for(writer_of(b), block, blocks, threads).block);
    for (int word = 0; word < words_of(a); word++)
        perform_into(&each, word_in(b, c.other, word), "weft_load_word",
                     IR_LIST(use(b, frame), number(b, first_word + word), use(b, block)));
    take_other(&each, &c);
    gather(*b, &c);
    ir_expr *writes = ask(b, &ir_bool, "weft_writes_results", IR_LIST(use(b, frame)));
    const gpu_builder writing = within(b, &put_new(b, STMT_IF, writes)->body);
    set(&writing, ir_deref(unit, use(b, a->var)), value_in(b, c.own));
}
