/* Reductions as private partial results. One whose order matters has lanes of them, and an item
 * joins the one that its position picks. Vector code of any width keeps to that, so the order is
 * the same on every instruction set.
 *
 * Until lower-reductions, the external `weft_sum_lane` stands for the item's position in its row,
 * and `weft_items_before_row` for the row's in its nest. */
#include "ir/writer.h"
#include "passes/host/host.h"
#include "passes/thread_parameter.h"

bool reduces_in_place(const ir_accumulator *accumulator)
{
    return (ir_reduces_elements(accumulator) && !ir_is_ordered(accumulator)) ||
           ir_is_exact(accumulator);
}

static bool has_lanes(const ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if (ir_is_ordered(*accumulator)) return true;
    return false;
}

static ir_expr *sum_lane(ir_unit *unit)
{
    return ir_external_value(unit, "weft_sum_lane", &ir_i64);
}

ir_expr *items_before_row(ir_unit *unit)
{
    return ir_external_value(unit, "weft_items_before_row", &ir_i64);
}

ir_expr *partial_result(ir_unit *unit, ir_accumulator *accumulator)
{
    const ir_type *held = ir_is_exact(accumulator) ? &ir_u8 : accumulator->type;
    ir_expr *expr = ir_new_expr(unit, EXPR_PARTIAL, ir_pointer_type(unit, held), (ir_place){0});
    expr->accumulator = accumulator;
    return expr;
}

void continue_row(ir_unit *unit, const ir_kernel *kernel, ir_stmt *items, ir_expr *first)
{
    if (!has_lanes(kernel) || ir_attribute_of(items->attributes, "picks_lane")) return;
    ir_set_integer(unit, &items->attributes, "picks_lane", 1);
    ir_expr *position =
        ir_binary(unit, OP_SUBTRACT, ir_convert(unit, ir_use(unit, items->var), &ir_i64), first);
    const ir_block body = take_block(&items->body);
    write_set((stmt_writer){unit, &items->body, items->place}, sum_lane(unit), position);
    append_block(&items->body, body);
}

bool is_counted_row(const ir_stmt *items)
{
    return ir_attribute_of(items->attributes, "counted");
}

static ir_expr *items_between(ir_unit *unit, ir_expr *first, ir_expr *end)
{
    return ir_builtin_of(unit, OP_MAX, ir_binary(unit, OP_SUBTRACT, end, first),
                         ir_integer(unit, &ir_i64, 0));
}

void finish_row(stmt_writer w, ir_stmt *items, ir_expr *first, ir_expr *end)
{
    ir_unit *unit = w.unit;
    if (!is_counted_row(items)) return;
    ir_unset(unit, &items->attributes, "counted");
    write_set(w, items_before_row(unit),
              ir_binary(unit, OP_ADD, items_before_row(unit), items_between(unit, first, end)));
}

/* ---- open-partials ---- */

enum { FEWEST_LANES = 32 }; /* that are worth a test of whether they hold anything */

static ir_expr *lane_at(ir_unit *unit, ir_accumulator *accumulator, int64_t element, ir_expr *lane)
{
    if (element)
        lane = ir_binary(unit, OP_ADD, lane, ir_integer(unit, &ir_i64, element * IR_LANES));
    return element_at(unit, partial_result(unit, accumulator), lane);
}

/* Lanes beyond the number of `items`, if that is not NULL, hold nothing and are left alone. */
static stmt_writer write_for_lanes(stmt_writer w, ir_var *items, int64_t first, int64_t end,
                                   ir_var **lane)
{
    ir_unit *unit = w.unit;
    ir_expr *from = ir_integer(unit, &ir_i64, first);
    w = items && first >= FEWEST_LANES
            ? write_if(w,
                       ir_binary(unit, OP_GREATER, ir_use(unit, items), ir_copy_expr(unit, from)))
            : write_block(w);
    *lane = write_let(w, "lane", from);
    return write_for(w, *lane, ir_integer(unit, &ir_i64, end), NULL);
}

static void write_opening(stmt_writer w, ir_accumulator *accumulator, ir_expr *total, ir_var *items)
{
    ir_unit *unit = w.unit;
    if (reduces_in_place(accumulator)) return;
    if (!ir_is_ordered(accumulator)) {
        write_set(w, ir_deref(unit, partial_result(unit, accumulator)), total);
        return;
    }
    const int64_t all = IR_LANES * ir_few_elements(accumulator);
    for (int64_t first = 0, end = items ? FEWEST_LANES : all; end <= all; first = end, end *= 2) {
        ir_var *lane;
        const stmt_writer each = write_for_lanes(w, items, first, end, &lane);
        write_set(each, lane_at(unit, accumulator, 0, ir_use(unit, lane)),
                  ir_identity(unit, accumulator));
    }
}

static void write_halving(stmt_writer w, ir_accumulator *accumulator, ir_var *items)
{
    ir_unit *unit = w.unit;
    for (int half = IR_LANES / 2; half; half /= 2) {
        ir_var *lane;
        const stmt_writer each = write_for_lanes(w, items, half, 2 * half, &lane);
        for (int64_t e = 0; e < ir_few_elements(accumulator); e++) {
            ir_expr *lower =
                ir_binary(unit, OP_SUBTRACT, ir_use(unit, lane), ir_integer(unit, &ir_i64, half));
            write_stmt(each, reducer_call(unit, accumulator, lane_at(unit, accumulator, e, lower),
                                          lane_at(unit, accumulator, e, ir_use(unit, lane)), NULL));
        }
    }
}

static void write_closing(stmt_writer w, ir_accumulator *accumulator, ir_expr *total, ir_var *items)
{
    ir_unit *unit = w.unit;
    if (reduces_in_place(accumulator)) return;
    if (!ir_is_ordered(accumulator)) {
        write_set(w, total, ir_deref(unit, partial_result(unit, accumulator)));
        return;
    }
    write_halving(w, accumulator, items);
    for (int64_t e = 0; e < ir_few_elements(accumulator); e++) {
        ir_expr *held = ir_copy_expr(unit, total);
        if (e) held = element_number(unit, held->a, e);
        ir_expr *first = lane_at(unit, accumulator, e, ir_integer(unit, &ir_i64, 0));
        write_set(w, held, ir_combine(unit, accumulator, ir_copy_expr(unit, held), first));
    }
}

/* The task's total for one of the kernel's reductions. */
static ir_expr *task_total(ir_unit *unit, const ir_kernel *kernel, const ir_array *array)
{
    int position = 0;
    for (const ir_array *before = kernel->arrays.items; before < array; before++)
        position += before->accumulator != NULL;
    ir_expr *all = task_member(unit, entry_of(unit, kernel), "partials");
    return ir_deref(unit, ir_convert(unit, element_number(unit, all, position),
                                     partial_result(unit, array->accumulator)->type));
}

static void write_for_totals(stmt_writer w, const ir_kernel *kernel,
                             void (*put)(stmt_writer, ir_accumulator *, ir_expr *, ir_var *))
{
    FOR_EACH(array, kernel->arrays)
        if (array->accumulator) put(w, array->accumulator, task_total(w.unit, kernel, array), NULL);
}

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
} opener;

/* Has the rows counted. Returns the number of items, or NULL unless there is just one row: C may
 * never read an inner loop's bounds. */
static ir_var *write_counting(stmt_writer w, ir_stmt *nest)
{
    ir_unit *unit = w.unit;
    write_set(w, items_before_row(unit), ir_integer(unit, &ir_i64, 0));
    ir_stmt *row = nest;
    while (find_stmt(row->body, STMT_ITEMS)) row = find_stmt(row->body, STMT_ITEMS);
    if (row != nest) {
        ir_set_integer(unit, &row->attributes, "counted", 1);
        return NULL;
    }
    ir_expr *bounds[2];
    for (int k = 0; k < 2; k++)
        bounds[k] = ir_convert(unit, ir_copy_expr(unit, row->arguments.items[k]), &ir_i64);
    return write_let(w, "items", items_between(unit, bounds[0], bounds[1]));
}

static bool open_nest(ir_stmt *stmt, void *context)
{
    const opener *o = context;
    if (stmt->kind != STMT_ITEMS) return true;
    if (!stmt->accumulators.count && !has_lanes(o->kernel)) return false;
    ir_stmt *nest;
    const stmt_writer w = write_over(o->unit, stmt, &nest);
    const bool counts =
        ir_nest_keeps_order(nest) || (ir_kernel_has_slots(o->kernel) && !nest->in_order);
    ir_var *items = counts ? write_counting(w, nest) : NULL;
    FOR_EACH(each, nest->accumulators) write_opening(w, *each, ir_use(w.unit, (*each)->var), items);
    write_stmt(w, nest);
    FOR_EACH(each, nest->accumulators) write_closing(w, *each, ir_use(w.unit, (*each)->var), items);
    nest->accumulators.count = 0;
    /* Group code may reduce too, and vector code does not keep the lane. */
    if (!ir_kernel_has_slots(o->kernel)) return false;
    write_set(w, sum_lane(w.unit), ir_integer(w.unit, &ir_i64, 0));
    write_set(w, items_before_row(w.unit), ir_integer(w.unit, &ir_i64, 0));
    return false;
}

/* A user's combining function may have been given more parameters, which new calls of it lack. */
static void complete_calls(ir_unit *unit, const ir_kernel *kernel, ir_function *entry)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if ((*accumulator)->combine)
            FOR_EACH(parameter, entry->parameters) thread_parameter(unit, entry, *parameter);
}

void open_partials(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry) return;
    ir_walk_block(kernel->function->body, &(ir_visitor){open_nest, NULL, &(opener){unit, kernel}});
    const stmt_writer w = write_into(unit, entry);
    const ir_stmt *box = box_of(entry);
    if (ir_kernel_has_slots(kernel) && !kernel->has_groups && kernel->dimensions > 1)
        ir_set_integer(unit, &find_stmt(box->body, STMT_ITEMS)->attributes, "counted", 1);
    ir_block rest = take_block(&entry->body);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt == box && ir_kernel_has_slots(kernel))
            write_set(w, items_before_row(unit), ir_integer(unit, &ir_i64, 0));
        if (stmt == box) write_for_totals(w, kernel, write_opening);
        ir_append(&entry->body, stmt);
        if (stmt == box) write_for_totals(w, kernel, write_closing);
    }
    complete_calls(unit, kernel, entry);
}

/* ---- lower-reductions ---- */

ir_stmt *reducer_call(ir_unit *unit, const ir_accumulator *accumulator, ir_expr *held,
                      ir_expr *term, ir_expr *index)
{
    const char *macro = ir_reducer_name(unit, accumulator);
    if (!macro)
        return ir_assign(unit, held, ir_combine(unit, accumulator, ir_copy_expr(unit, held), term));
    return support_call(unit, macro,
                        IR_LIST(held, term, accumulator->type == &ir_loc ? index : NULL));
}

/* `element` may be NULL. */
static ir_expr *picked_lane(ir_unit *unit, ir_expr *element)
{
    ir_expr *position = ir_binary(unit, OP_ADD, items_before_row(unit), sum_lane(unit));
    ir_expr *lane = ir_binary(unit, OP_BIT_AND, position, ir_integer(unit, &ir_i64, IR_LANES - 1));
    if (!element) return lane;
    return ir_binary(unit, OP_ADD, lane,
                     ir_binary(unit, OP_MULTIPLY, ir_convert(unit, element, &ir_i64),
                               ir_integer(unit, &ir_i64, IR_LANES)));
}

static bool lower_reduce(ir_stmt *stmt, void *context)
{
    ir_unit *unit = context;
    if (stmt->kind != STMT_REDUCE) return true;
    ir_accumulator *accumulator = stmt->accumulator;
    ir_expr *other = stmt->arguments.count ? stmt->arguments.items[0] : NULL;
    ir_expr *held = partial_result(unit, accumulator);
    if (ir_is_exact(accumulator)) {
        const char *name =
            ir_few_elements(accumulator) < 0 ? "weft_reduce_bin" : "weft_reduce_running";
        ir_expr *element = other ? other : ir_integer(unit, &ir_i64, 0);
        overwrite_stmt(stmt, support_call(unit, name, IR_LIST(held, element, stmt->value)));
        return false;
    }
    if (ir_is_ordered(accumulator))
        held = ir_offset(unit, held, picked_lane(unit, other));
    else if (ir_reduces_elements(accumulator))
        held = ir_offset(unit, held, other);
    overwrite_stmt(stmt,
                   reducer_call(unit, accumulator, ir_deref(unit, held), ir_term_of(stmt), other));
    return false;
}

static const char *partial_name(ir_unit *unit, const ir_accumulator *accumulator)
{
    return arena_format(unit->memory, "%s_%d", accumulator->var->name, accumulator->id);
}

ir_type *partials_record(ir_unit *unit, const ir_kernel *kernel, bool keeps_lanes)
{
    ir_type *record = begin_record(
        unit, arena_format(unit->memory, "%s_partials", kernel->function->name), false);
    FOR_EACH(each, kernel->accumulators) {
        const ir_type *type = (*each)->type;
        if (reduces_in_place(*each)) type = partial_result(unit, *each)->type;
        if (ir_is_ordered(*each) && (keeps_lanes || ir_has_slots(*each)))
            type = ir_array_type(unit, type, ir_few_elements(*each) * (keeps_lanes ? IR_LANES : 1));
        append_member(unit, record, partial_name(unit, *each), type);
    }
    return record;
}

ir_expr *partial_member(ir_unit *unit, ir_expr *partials, const ir_accumulator *accumulator)
{
    return member_named(unit, partials, partial_name(unit, accumulator));
}

typedef struct {
    ir_unit *unit;
    ir_var *partials;
} resolver;

static bool resolve(ir_expr *expr, void *context)
{
    const resolver *r = context;
    ir_unit *unit = r->unit;
    const bool is_whole = expr->kind == EXPR_DEREF && expr->a->kind == EXPR_PARTIAL;
    if (!is_whole && expr->kind != EXPR_PARTIAL) return true;
    const ir_accumulator *accumulator = (is_whole ? expr->a : expr)->accumulator;
    ir_expr *member = partial_member(unit, ir_use(unit, r->partials), accumulator);
    if (reduces_in_place(accumulator) || member->type->kind == TYPE_ARRAY) {
        if (!reduces_in_place(accumulator)) member = ir_address(unit, member);
        *expr = *(is_whole ? element_number(unit, member, 0) : member);
    } else {
        *expr = *(is_whole ? member : ir_address(unit, member));
    }
    return false;
}

void resolve_partials(ir_unit *unit, ir_function *function, ir_var *partials)
{
    ir_walk_block(function->body, &(ir_visitor){NULL, resolve, &(resolver){unit, partials}});
}

void lower_reductions(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry || !kernel->accumulators.count) return;
    ir_type *record = partials_record(unit, kernel, true);
    append_member(unit, record, "lane", &ir_i64);
    append_member(unit, record, "before_row", &ir_i64);
    const ir_block rest = take_block(&entry->body);
    const stmt_writer w = write_into(unit, entry);
    ir_var *held = write_unset(w, "held", record);
    ir_var *partials = write_let(w, "partials", ir_address(unit, ir_use(unit, held)));
    FOR_EACH(array, kernel->arrays)
        if (array->accumulator && reduces_in_place(array->accumulator))
            write_set(w, partial_member(unit, ir_use(unit, partials), array->accumulator),
                      ir_address(unit, task_total(unit, kernel, array)));
    append_block(&entry->body, rest);

    const function_list functions = ir_functions_from(unit, entry);
    const ir_expr *lane = member_named(unit, ir_use(unit, partials), "lane");
    const ir_expr *before_row = member_named(unit, ir_use(unit, partials), "before_row");
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body, &(ir_visitor){lower_reduce, NULL, unit});
        resolve_partials(unit, *function, partials);
        substitute_var(unit, (*function)->body, sum_lane(unit)->var, lane);
        substitute_var(unit, (*function)->body, items_before_row(unit)->var, before_row);
    }
    complete_calls(unit, kernel, entry);
    thread_parameter(unit, entry, partials);
}
