/* Reductions as private partial results. One whose order matters has SUM_LANES of them, and an
 * item joins the one that its position in its row picks. Vector code of any width keeps to that, so
 * the order is the same on every instruction set. No other reduction depends on its order.
 *
 * Until lower-reductions, the external `weft_sum_lane` stands for the lane that is picked. */
#include "ir/writer.h"
#include "passes/host/host.h"
#include "passes/thread_parameter.h"

bool reduces_in_place(const ir_accumulator *accumulator)
{
    return ir_reduces_elements(accumulator) || accumulator->reduction == REDUCE_EXACT_SUM;
}

bool sums_in_lanes(const ir_accumulator *accumulator)
{
    return !reduces_in_place(accumulator) && ir_is_ordered(accumulator);
}

static bool has_lanes(const ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if (sums_in_lanes(*accumulator)) return true;
    return false;
}

static ir_expr *sum_lane(ir_unit *unit)
{
    return ir_external_value(unit, "weft_sum_lane", &ir_i64);
}

ir_expr *partial_result(ir_unit *unit, ir_accumulator *accumulator)
{
    const ir_type *held =
        accumulator->reduction == REDUCE_EXACT_SUM ? &ir_exact : accumulator->type;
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
    write_set((stmt_writer){unit, &items->body, items->place}, sum_lane(unit),
              ir_binary(unit, OP_BIT_AND, position, ir_integer(unit, &ir_i64, SUM_LANES - 1)));
    append_block(&items->body, body);
}

/* ---- open-partials ---- */

static ir_expr *lane_at(ir_unit *unit, ir_accumulator *accumulator, ir_expr *lane)
{
    return element_at(unit, partial_result(unit, accumulator), lane);
}

static stmt_writer write_for_lanes(stmt_writer w, int count, ir_var **lane)
{
    w = write_block(w);
    *lane = write_let(w, "lane", ir_integer(w.unit, &ir_i64, 0));
    return write_for(w, *lane, ir_integer(w.unit, &ir_i64, count), NULL);
}

/* Leaves the result in the first, by the halving that weft_add_lanes does. */
static void write_lanes_combined(stmt_writer w, ir_accumulator *accumulator)
{
    ir_unit *unit = w.unit;
    for (int half = SUM_LANES / 2; half; half /= 2) {
        ir_var *lane;
        const stmt_writer each = write_for_lanes(w, half, &lane);
        ir_expr *own = lane_at(unit, accumulator, ir_use(unit, lane));
        ir_expr *far = ir_binary(unit, OP_ADD, ir_use(unit, lane), ir_integer(unit, &ir_i64, half));
        write_stmt(each,
                   reducer_call(unit, accumulator, own, lane_at(unit, accumulator, far), NULL));
    }
}

static void write_opening(stmt_writer w, ir_accumulator *accumulator, ir_expr *total)
{
    ir_unit *unit = w.unit;
    ir_expr *partial = partial_result(unit, accumulator);
    if (reduces_in_place(accumulator)) return;
    if (!sums_in_lanes(accumulator)) {
        write_set(w, ir_deref(unit, partial), total);
    } else if (accumulator->reduction == REDUCE_SUM) {
        write_support(w, "weft_begin_sum", IR_LIST(partial));
    } else {
        ir_var *lane;
        w = write_for_lanes(w, SUM_LANES, &lane);
        write_set(w, lane_at(unit, accumulator, ir_use(unit, lane)),
                  ir_identity(unit, accumulator));
    }
}

static void write_closing(stmt_writer w, ir_accumulator *accumulator, ir_expr *total)
{
    ir_unit *unit = w.unit;
    if (reduces_in_place(accumulator)) return;
    ir_expr *result = ir_deref(unit, partial_result(unit, accumulator));
    if (sums_in_lanes(accumulator)) {
        if (accumulator->reduction == REDUCE_SUM)
            write_support(w, "weft_add_lanes", IR_LIST(partial_result(unit, accumulator)));
        else
            write_lanes_combined(w, accumulator);
        result = ir_combine(unit, accumulator, ir_copy_expr(unit, total), result);
    }
    write_set(w, total, result);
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
                             void (*put)(stmt_writer, ir_accumulator *, ir_expr *))
{
    FOR_EACH(array, kernel->arrays)
        if (array->accumulator) put(w, array->accumulator, task_total(w.unit, kernel, array));
}

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
} opener;

static bool open_nest(ir_stmt *stmt, void *context)
{
    const opener *o = context;
    if (stmt->kind != STMT_ITEMS) return true;
    if (!stmt->accumulators.count && !has_lanes(o->kernel)) return false;
    ir_stmt *nest;
    const stmt_writer w = write_over(o->unit, stmt, &nest);
    FOR_EACH(each, nest->accumulators) write_opening(w, *each, ir_use(w.unit, (*each)->var));
    write_stmt(w, nest);
    FOR_EACH(each, nest->accumulators) write_closing(w, *each, ir_use(w.unit, (*each)->var));
    nest->accumulators.count = 0;
    /* Group code may reduce too, and vector code does not keep the lane. */
    if (has_lanes(o->kernel)) write_set(w, sum_lane(w.unit), ir_integer(w.unit, &ir_i64, 0));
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
    ir_block rest = take_block(&entry->body);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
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
    if (accumulator->reduction == REDUCE_EXACT_SUM) held = ir_address(unit, held);
    return support_call(unit, macro,
                        IR_LIST(held, term, accumulator->type == &ir_loc ? index : NULL));
}

static bool lower_reduce(ir_stmt *stmt, void *context)
{
    ir_unit *unit = context;
    if (stmt->kind != STMT_REDUCE) return true;
    ir_accumulator *accumulator = stmt->accumulator;
    ir_expr *other = stmt->arguments.count ? stmt->arguments.items[0] : NULL;
    ir_expr *held = partial_result(unit, accumulator);
    if (sums_in_lanes(accumulator)) held = ir_offset(unit, held, sum_lane(unit));
    if (ir_reduces_elements(accumulator)) held = ir_offset(unit, held, other);
    overwrite_stmt(stmt,
                   reducer_call(unit, accumulator, ir_deref(unit, held), ir_term_of(stmt), other));
    return false;
}

static const char *partial_name(ir_unit *unit, const ir_accumulator *accumulator)
{
    return arena_format(unit->memory, "%s_%d", accumulator->var->name, accumulator->id);
}

ir_type *partials_record(ir_unit *unit, const ir_kernel *kernel, int sum_lanes)
{
    ir_type *record = begin_record(
        unit, arena_format(unit->memory, "%s_partials", kernel->function->name), false);
    FOR_EACH(each, kernel->accumulators) {
        const ir_type *type = (*each)->type;
        if (reduces_in_place(*each)) type = partial_result(unit, *each)->type;
        if (sums_in_lanes(*each) && sum_lanes > 1) type = ir_array_type(unit, type, sum_lanes);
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
    ir_type *record = partials_record(unit, kernel, SUM_LANES);
    append_member(unit, record, "lane", &ir_i64);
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
    FOR_EACH(function, functions) {
        ir_walk_block((*function)->body, &(ir_visitor){lower_reduce, NULL, unit});
        resolve_partials(unit, *function, partials);
        substitute_var(unit, (*function)->body, sum_lane(unit)->var, lane);
    }
    complete_calls(unit, kernel, entry);
    thread_parameter(unit, entry, partials);
}
