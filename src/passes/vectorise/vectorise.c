/* Finds the loops to offer to the vectoriser, and says what became of each. */
#include <string.h>

#include "ir/loops.h"
#include "passes/host/host.h"
#include "passes/vectorise/state.h"

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    struct group_facts *facts;
    int repeated_nests;
    bool has_scalar_rows;
    LIST(const ir_stmt *) remarked;
} finder;

static bool is_same_remark(const ir_stmt *a, const ir_stmt *b)
{
    return a->place.line == b->place.line && strcmp(a->place.file, b->place.file) == 0 &&
           strcmp(ir_attribute_text(a->attributes, "by_lane"),
                  ir_attribute_text(b->attributes, "by_lane")) == 0 &&
           (is_step(a) || strcmp(a->var->name, b->var->name) == 0);
}

static bool remark_on_lanes(ir_stmt *stmt, void *context)
{
    finder *f = context;
    const char *reason = ir_attribute_text(stmt->attributes, "by_lane");
    if (!reason || !stmt->place.line) return true;
    FOR_EACH(earlier, f->remarked)
        if (is_same_remark(*earlier, stmt)) return false;
    LIST_PUSH(f->unit->memory, f->remarked, stmt);
    if (!is_step(stmt))
        ir_remark(f->unit, stmt->place, "each lane keeps \"%s\" in memory: %s", stmt->var->name,
                  reason);
    else
        ir_remark(f->unit, stmt->place, "this runs lane by lane: %s", reason);
    return false;
}

/* Returns the text of the comment. */
static const char *report(finder *f, const vectoriser *v, const vector_loop *loop, bool is_vector,
                          ir_place place)
{
    const char *name = f->kernel->function->name;
    const char *reason = v->reason ? v->reason : "too much would be done lane by lane";
    if (!is_vector)
        ir_remark(f->unit, v->reason && v->blamed.line ? v->blamed : place,
                  "the items of %s run in scalar code: %s", name, reason);
    if (f->unit->shows_remarks && (is_vector || !v->reason)) {
        const ir_visitor visitor = {remark_on_lanes, NULL, f};
        ir_walk_block(loop->masked.invariants, &visitor);
        ir_walk_block(loop->masked.body, &visitor);
    }
    const char *outcome = !is_vector ? arena_format(v->memory, "Scalar: %s", reason)
                          : loop->family == FAMILY_WIDE ? "Vectors of 64-bit lanes"
                                                        : "Vectors of 32-bit lanes";
    return arena_format(v->memory, "%s. (%s, line %d)", outcome, name, place.line);
}

/* `row` is the item loop, which is or stands in `nest`. */
static void offer(finder *f, ir_stmt *nest, ir_stmt *row, const item_loop *items, bool is_repeated)
{
    ir_unit *unit = f->unit;
    const ir_place place = items->item->place;
    vectoriser *v = ARENA_NEW(unit->memory, vectoriser);
    *v = (vectoriser){.unit = unit,
                      .memory = unit->memory,
                      .kernel = f->kernel,
                      .facts = f->facts,
                      .is_counted = is_counted_row(row),
                      .first = ir_new_var(unit, "first", &ir_i64, place),
                      .end = ir_new_var(unit, "end", &ir_i64, place),
                      .item = ir_new_var(unit, "item", &ir_i64, place),
                      .repeated_nest = is_repeated ? ++f->repeated_nests : 0};
    vector_loop loop;
    const bool is_vector = vec_make_loop(v, items, &loop);
    vec_release(v);
    f->has_scalar_rows |= !is_vector;

    ir_stmt *moved;
    const ir_attribute *attributes = nest->kind == STMT_BLOCK ? nest->attributes : NULL;
    const stmt_writer w = write_over(unit, nest, &moved);
    nest->attributes = attributes;
    nest->text = report(f, v, &loop, is_vector, place);
    if (attributes) moved->attributes = NULL;
    if (is_vector)
        vec_strip_mine(v, &loop, w, moved, row == nest ? moved : row);
    else
        ir_append(w.block, moved);
}

static void offer_nest(finder *f, ir_stmt *nest, bool is_repeated)
{
    ir_stmt *row = nest;
    while (inner_items(row)) row = inner_items(row);
    const ir_expr *lo = row->arguments.items[0], *hi = row->arguments.items[1];
    const bool is_counted =
        lo->kind == EXPR_CONSTANT && hi->kind == EXPR_CONSTANT && row->var->type->bytes < 8;
    const item_loop items = {row->var, row->body, NULL,
                             is_counted ? hi->integer - lo->integer : INT64_MAX};
    offer(f, nest, row, &items, is_repeated);
}

static void offer_nests(finder *f, ir_block block, bool is_repeated)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_ITEMS) {
            if (!stmt->in_order) offer_nest(f, stmt, is_repeated);
            continue;
        }
        offer_nests(f, stmt->body, is_repeated || stmt->kind == STMT_LOOP);
        offer_nests(f, stmt->other, is_repeated || stmt->kind == STMT_LOOP);
    }
}

/* Returns whether some are left in scalar code. */
static bool offer_rows(ir_unit *unit, const ir_kernel *kernel, const ir_function *entry)
{
    const ir_function *function = kernel->function;
    const bounded_arrays arrays = find_bounded_arrays(unit, kernel);
    if (arrays.count) {
        ir_remark(unit, arrays.items->var->place,
                  "the items of %s run in scalar code: no constant bounds the length of \"%s\"",
                  function->name, arrays.items->var->name);
        return true;
    }
    if (ir_attribute_of(kernel->attributes, "scalar")) {
        ir_remark(unit, function->place,
                  "the items of %s run in scalar code: their inner loops walk along memory",
                  function->name);
        return true;
    }
    finder f = {.unit = unit, .kernel = kernel, .facts = find_group_facts(unit, kernel)};
    if (kernel->has_groups) {
        offer_nests(&f, function->body, false);
        return f.has_scalar_rows;
    }
    ir_stmt *box = box_of(entry), *row = box ? find_stmt(box->body, STMT_ITEMS) : NULL;
    const ir_stmt *call = row ? only_stmt(row->body) : NULL;
    if (call && call->kind == STMT_CALL && call->value->function == function)
        offer(&f, box, row,
              &(item_loop){function->parameters.items[0], function->body, call->value, INT64_MAX},
              false);
    return f.has_scalar_rows;
}

static bool find_narrowing(ir_expr *expr, void *found)
{
    *(bool *)found |=
        expr->kind == EXPR_CONVERT && expr->type == &ir_f32 && expr->a->type == &ir_f64;
    return true;
}

/* GCC 12's vectoriser may drop the rounding from (double)(float)x. */
static bool narrows_doubles(ir_unit *unit, const ir_kernel *kernel)
{
    bool found = false;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){NULL, find_narrowing, &found});
    return found;
}

void vectorise(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (entry && !unit->debugging && offer_rows(unit, kernel, entry) && ir_is_loop(kernel) &&
        !narrows_doubles(unit, kernel))
        ir_set_integer(unit, &entry->attributes, "plain_loops", 1);
}
