/* Reductions in OpenMP target code. OpenMP's own have no fixed order, so none is used. Each lane
 * has its own partial results, and as a task ends they are merged in the order of the lanes. */
#include <weft/abi.h>

#include "passes/host/host.h"
#include "passes/target/target.h"
#include "passes/thread_parameter.h"

/* Their order cannot matter, and atomics spare a histogram a copy for each lane. None multiplies.
 */
static bool has_common_bins(const ir_accumulator *accumulator)
{
    if (ir_is_exact(accumulator)) return true;
    return reduces_in_place(accumulator) && accumulator->type->kind == TYPE_INT &&
           accumulator->type->bytes >= 4 && accumulator->reduction != REDUCE_PRODUCT;
}

/* Whether it is a floating sum that a lane holds in three doubles. */
static bool has_parts(const ir_accumulator *accumulator)
{
    return ir_is_exact(accumulator) && !ir_reduces_elements(accumulator);
}

static const char *parts_name(ir_unit *unit, const ir_accumulator *accumulator)
{
    return arena_format(unit->memory, "parts%d", accumulator->id);
}

static ir_expr *parts_of(ir_unit *unit, ir_expr *record, const ir_accumulator *accumulator)
{
    return member_named(unit, record, parts_name(unit, accumulator));
}

typedef struct {
    ir_unit *unit;
    ir_var *partials;
} lowering;

static ir_stmt *exact_update(const lowering *l, const ir_stmt *stmt)
{
    ir_unit *unit = l->unit;
    ir_expr *digits = partial_result(unit, stmt->accumulator);
    if (!has_parts(stmt->accumulator))
        return support_call(unit, "weft_reduce_digits",
                            IR_LIST(digits, stmt->arguments.items[0], stmt->value));
    ir_expr *parts = parts_of(unit, ir_use(unit, l->partials), stmt->accumulator);
    return support_call(unit, "weft_reduce_parts",
                        IR_LIST(digits, ir_address(unit, parts), stmt->value));
}

static bool lower_reduce(ir_stmt *stmt, void *context)
{
    static const ir_atomic atomics[] = {
        [REDUCE_SUM] = ATOMIC_ADD, [REDUCE_MIN] = ATOMIC_MIN, [REDUCE_MAX] = ATOMIC_MAX,
        [REDUCE_AND] = ATOMIC_AND, [REDUCE_OR] = ATOMIC_OR,   [REDUCE_XOR] = ATOMIC_XOR};
    const lowering *l = context;
    ir_unit *unit = l->unit;
    if (stmt->kind != STMT_REDUCE) return true;
    ir_accumulator *accumulator = stmt->accumulator;
    if (ir_is_exact(accumulator)) {
        overwrite_stmt(stmt, exact_update(l, stmt));
        return false;
    }
    ir_expr *other = stmt->arguments.count ? stmt->arguments.items[0] : NULL,
            *term = ir_term_of(stmt);
    ir_expr *held = partial_result(unit, accumulator);
    if (ir_reduces_elements(accumulator)) held = ir_offset(unit, held, other);
    ir_stmt *plain = reducer_call(unit, accumulator, ir_deref(unit, held), term, other), *was;
    if (!has_common_bins(accumulator)) {
        overwrite_stmt(stmt, plain);
        return false;
    }
    const stmt_writer w = write_over(unit, stmt, &was);
    ir_stmt *atomic = write_stmt(write_if_lanes(w), ir_new_stmt(unit, STMT_ATOMIC, w.place));
    atomic->atomic = atomics[accumulator->reduction];
    LIST_PUSH(unit->memory, atomic->arguments, ir_copy_expr(unit, held));
    LIST_PUSH(unit->memory, atomic->arguments, ir_copy_expr(unit, term));
    write_stmt(write_other(w), plain);
    return false;
}

void lower_lane_reductions(ir_unit *unit, ir_kernel *kernel)
{
    ir_type *record = partials_record(unit, kernel, false);
    FOR_EACH(each, kernel->accumulators)
        if (has_parts(*each))
            append_member(unit, record, parts_name(unit, *each), ir_array_type(unit, &ir_f64, 3));
    if (kernel->asserts || !record->fields.count) append_member(unit, record, "failure", &ir_u32);
    ir_var *partials = add_state(unit, kernel, "partials", ir_pointer_type(unit, record));
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body,
                      &(ir_visitor){lower_reduce, NULL, &(lowering){unit, partials}});
        resolve_partials(unit, *function, partials);
    }
    thread_parameter(unit, kernel->function, partials);
}

void write_merge(stmt_writer w, const ir_accumulator *accumulator, ir_expr *held, ir_expr *other)
{
    ir_unit *unit = w.unit;
    if (accumulator->type == &ir_loc)
        write_stmt(w, reducer_call(unit, accumulator, held, member_named(unit, other, "value"),
                                   member_named(unit, ir_copy_expr(unit, other), "index")));
    else
        write_stmt(w, reducer_call(unit, accumulator, held, other, NULL));
}

/* ---- Around a task ---- */

typedef struct {
    ir_unit *unit;
    ir_var *lane, *copies, *launch, *task;
    ir_accumulator *accumulator;
    int position; /* of that, among the kernel's reductions */
} task_step;

static task_step step_of(ir_unit *unit, const ir_function *function)
{
    ir_var *const *parameters = function->parameters.items;
    return (task_step){unit, parameters[0], parameters[1], parameters[2], parameters[3], NULL, -1};
}

/* The reduction's weft_abi_target_partials. */
static ir_expr *layout(const task_step *s)
{
    return element_number(s->unit, member_named(s->unit, ir_use(s->unit, s->launch), "partials"),
                          s->position);
}

static ir_expr *memory_at(const task_step *s, ir_expr *element)
{
    ir_expr *memory = member_named(s->unit, layout(s), "memory");
    const ir_type *type = partial_result(s->unit, s->accumulator)->type;
    if (ir_is_exact(s->accumulator))
        return ir_external(s->unit, "weft_digits_at", type, true, IR_LIST(memory, element));
    return ir_offset(s->unit, ir_convert(s->unit, memory, type), element);
}

/* A NULL copy is the first. */
static ir_expr *record_of(const task_step *s, ir_var *copy)
{
    return element_at(s->unit, ir_use(s->unit, s->copies),
                      copy ? ir_use(s->unit, copy) : ir_integer(s->unit, &ir_i32, 0));
}

static ir_expr *held_by(const task_step *s, ir_var *copy)
{
    return partial_member(s->unit, record_of(s, copy), s->accumulator);
}

static ir_expr *part_held_by(const task_step *s, ir_var *copy, int part)
{
    return element_number(s->unit, parts_of(s->unit, record_of(s, copy), s->accumulator), part);
}

static stmt_writer write_for_own_copies(stmt_writer w, const task_step *s, ir_var **copy)
{
    *copy = write_let(w, "copy", ir_use(w.unit, s->lane));
    return write_for(w, *copy, copy_count(w.unit), lane_count(w.unit));
}

/* Where several lanes have common bins, the host has started them. */
static ir_var *write_bins(stmt_writer w, const task_step *s)
{
    ir_unit *unit = w.unit;
    const bool is_common = has_common_bins(s->accumulator);
    ir_expr *start = ir_external(unit, is_common ? "weft_common_bins" : "weft_bins", &ir_i64, true,
                                 IR_LIST(layout(s), ir_use(unit, s->task), ir_use(unit, s->lane)));
    ir_var *bins = write_let(w, "bins", memory_at(s, start));
    if (is_common) {
        write_if_lanes(w);
        w = write_other(w);
    }
    ir_var *bin = write_let(w, "bin", ir_integer(unit, &ir_i64, 0));
    w = write_for(w, bin, member_named(unit, layout(s), "elements"), NULL);
    if (ir_is_exact(s->accumulator))
        write_support(w, "weft_start_digits", IR_LIST(ir_use(unit, bins), ir_use(unit, bin)));
    else
        write_identity(w, s->accumulator, element_at(unit, ir_use(unit, bins), ir_use(unit, bin)));
    return bins;
}

void write_task_start(stmt_writer w, const ir_kernel *kernel, const ir_function *function)
{
    ir_unit *unit = w.unit;
    task_step s = step_of(unit, function);
    ir_var *copy;
    FOR_EACH(array, kernel->arrays) {
        if (!(s.accumulator = array->accumulator)) continue;
        s.position++;
        if (ir_has_slots(s.accumulator)) continue;
        ir_var *bins = reduces_in_place(s.accumulator) ? write_bins(w, &s) : NULL;
        const stmt_writer each = write_for_own_copies(w, &s, &copy);
        if (bins)
            write_set(each, held_by(&s, copy), ir_use(unit, bins));
        else
            write_identity(each, s.accumulator, held_by(&s, copy));
        for (int k = 0; has_parts(s.accumulator) && k < 3; k++)
            write_set(each, part_held_by(&s, copy, k), ir_real(unit, &ir_f64, 0));
    }
    if (!kernel->asserts) return;
    w = write_for_own_copies(w, &s, &copy);
    write_set(w, member_named(unit, record_of(&s, copy), "failure"), ir_integer(unit, &ir_u32, 0));
}

/* The lanes share out the bins. One that is alone has reduced straight into the task's copy. */
static void write_bins_merged(stmt_writer w, const task_step *s)
{
    ir_unit *unit = w.unit;
    ir_var *bin = write_let(w, "bin", ir_convert(unit, ir_use(unit, s->lane), &ir_i64));
    w = write_for(w, bin, member_named(unit, layout(s), "elements"), lane_count(unit));
    ir_var *copy = write_let(w, "copy", ir_integer(unit, &ir_i32, 1));
    write_merge(write_for(w, copy, lane_count(unit), NULL), s->accumulator,
                element_at(unit, held_by(s, NULL), ir_use(unit, bin)),
                element_at(unit, held_by(s, copy), ir_use(unit, bin)));
}

static void write_total(stmt_writer w, const task_step *s)
{
    ir_unit *unit = w.unit;
    w = write_if(w, ir_binary(unit, OP_EQUAL, ir_use(unit, s->lane), ir_integer(unit, &ir_i32, 0)));
    ir_var *total = write_let(w, "total", held_by(s, NULL));
    ir_var *copy = write_let(w, "copy", ir_integer(unit, &ir_i32, 1));
    write_merge(write_for(w, copy, copy_count(unit), NULL), s->accumulator, ir_use(unit, total),
                held_by(s, copy));
    write_set(w, ir_deref(unit, memory_at(s, ir_use(unit, s->task))), ir_use(unit, total));
}

static void write_parts_stored(stmt_writer w, const task_step *s)
{
    ir_var *copy;
    w = write_for_own_copies(w, s, &copy);
    for (int k = 0; k < 3; k++)
        write_support(
            w, "weft_reduce_digits",
            IR_LIST(held_by(s, copy), ir_integer(w.unit, &ir_i64, 0), part_held_by(s, copy, k)));
}

void write_task_finish(stmt_writer w, const ir_kernel *kernel, const ir_function *function)
{
    ir_unit *unit = w.unit;
    task_step s = step_of(unit, function);
    FOR_EACH(array, kernel->arrays) {
        if (!(s.accumulator = array->accumulator)) continue;
        s.position++;
        if (ir_has_slots(s.accumulator)) continue;
        if (has_parts(s.accumulator)) write_parts_stored(w, &s);
        if (!has_common_bins(s.accumulator))
            (reduces_in_place(s.accumulator) ? write_bins_merged : write_total)(w, &s);
    }
    if (!kernel->asserts) return;
    ir_var *copy;
    w = write_for_own_copies(w, &s, &copy);
    write_support(w, "weft_report_failure",
                  IR_LIST(member_named(unit, ir_use(unit, s.launch), "plan"),
                          member_named(unit, record_of(&s, copy), "failure")));
}

/* ---- Around a group. Its own code uses the first lane's partial results. ---- */

static void write_element_moved(stmt_writer w, const task_step *s, int64_t element, bool is_loaded)
{
    ir_unit *unit = w.unit;
    ir_expr *slots = ir_integer(unit, &ir_i64, WEFT_ABI_SLOTS);
    ir_expr *first =
        ir_binary(unit, OP_MULTIPLY, ir_binary(unit, OP_REMAINDER, ir_use(unit, s->task), slots),
                  ir_integer(unit, &ir_i64, ir_few_elements(s->accumulator)));
    ir_expr *slot = element_number(unit, memory_at(s, first), element);
    ir_expr *held = element_number(unit, held_by(s, NULL), element);
    if (!is_loaded) {
        write_set(w, slot, held);
        return;
    }
    ir_expr *is_first = ir_binary(unit, OP_LESS, ir_use(unit, s->task), ir_copy_expr(unit, slots));
    write_identity(write_if(w, is_first), s->accumulator, ir_copy_expr(unit, held));
    write_set(write_other(w), held, slot);
}

static void write_slots_moved(stmt_writer w, const ir_kernel *kernel, task_step s, bool is_loaded)
{
    FOR_EACH(array, kernel->arrays) {
        if (!(s.accumulator = array->accumulator)) continue;
        s.position++;
        for (int64_t e = 0; ir_has_slots(s.accumulator) && e < ir_few_elements(s.accumulator); e++)
            write_element_moved(w, &s, e, is_loaded);
    }
}

void write_slots_loaded(stmt_writer w, const ir_kernel *kernel, ir_var *launch, ir_var *copies,
                        ir_var *group)
{
    write_slots_moved(w, kernel, (task_step){w.unit, NULL, copies, launch, group, NULL, -1}, true);
}

void write_slots_stored(stmt_writer w, const ir_kernel *kernel, ir_var *launch, ir_var *copies,
                        ir_var *group)
{
    write_slots_moved(w, kernel, (task_step){w.unit, NULL, copies, launch, group, NULL, -1}, false);
}
