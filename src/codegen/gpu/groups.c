/* Item loops, and the rest of a group's statements. Thread t runs items t, t + WEFT_THREADS and so
 * on, with the innermost loop varying fastest, so that a wave's accesses lie side by side. */
#include <inttypes.h>

#include "codegen/gpu/kernel.h"

enum { MOST_UNROLLED_PASSES = 16, MOST_UNROLLED_NODES = 1200 };

static void print_item_variable(printer *p, const ir_stmt *loop, const char *lo, const char *at)
{
    const char *name = print_var(p, loop->var);
    if (is_integer_constant(loop->arguments.items[0], 0))
        print_line(p, "int32_t %s = (int32_t)%s;", name, at);
    else
        print_line(p, "int32_t %s = (int32_t)((uint32_t)%s + %s);", name, lo, at);
}

static bool declares_pass(ir_block body)
{
    return body.first && body.first->kind == STMT_DECLARE && body.first->var->name == pass_name;
}

static void print_constant_nest(printer *p, stmt_list nest, int64_t items)
{
    gpu_writer *w = p->context;
    const ir_block body = nest.items[nest.count - 1]->body;
    const int64_t threads = w->about->descriptor.threads, passes = (items + threads - 1) / threads;
    const bool is_small =
        (double)passes * survey_block(&w->survey, body).size <= MOST_UNROLLED_NODES;
    int64_t unrolled = declares_pass(body) ? passes : !is_small ? 1 : passes;
    if (unrolled > MOST_UNROLLED_PASSES && !declares_pass(body))
        unrolled = MOST_UNROLLED_PASSES / 2;
    print_line(p, "_Pragma(\"unroll %" PRId64 "\")", unrolled);
    print_begin(p,
                "for (uint32_t pass = 0; pass < WEFT_DIVIDE_UP(%" PRId64 ", WEFT_THREADS); pass++)",
                items);
    print_line(p, "if (!weft_has_item(WEFT_THREADS, pass, %" PRId64 ")) break;", items);
    int64_t inner = items;
    FOR_EACH(loop, nest) {
        inner /= loop_items(*loop);
        print_item_variable(
            p, *loop, print_operand(p, (*loop)->arguments.items[0]),
            print_format(p, "weft_coordinate(WEFT_THREADS, pass, %" PRId64 ", %" PRId64 ", %s)",
                         inner, loop_items(*loop), loop == nest.items ? "true" : "false"));
    }
    print_block(p, body);
    print_end(p);
}

static void print_variable_nest(printer *p, stmt_list nest)
{
    const char *carry = "0";
    for (int d = 0; d < nest.count; d++) {
        ir_expr *const *bounds = nest.items[d]->arguments.items;
        /* C reads an inner loop's bounds only if the outer loops have items. */
        const char *guard = d ? print_format(p, "!extent%d ? 0 : ", d - 1) : "";
        print_line(p, "const int32_t lo%d = %s%s;", d, guard, print_operand(p, bounds[0]));
        print_line(p, "const uint32_t extent%d = %sweft_extent(lo%d, %s);", d, guard, d,
                   print_expr(p, bounds[1]));
    }
    print_line(p, "weft_wheel wheel0 = {weft_thread(), WEFT_THREADS, extent0};");
    for (int d = nest.count - 1; d > 0; d--) {
        print_line(p, "weft_wheel wheel%d = weft_split_wheel(&wheel0, extent%d);", d, d);
        carry = print_format(p, "weft_turn_wheel(&wheel%d, %s)", d, carry);
    }
    print_begin(p, "for (; wheel0.at < wheel0.extent; weft_turn_last_wheel(&wheel0, %s))", carry);
    for (int d = 0; d < nest.count; d++)
        print_item_variable(p, nest.items[d], print_format(p, "lo%d", d),
                            print_format(p, "wheel%d.at", d));
    print_block(p, nest.items[nest.count - 1]->body);
    print_end(p);
}

static void print_in_order(printer *p, const ir_stmt *stmt)
{
    gpu_writer *w = p->context;
    print_begin(p, "if (weft_thread() == 0)");
    w->is_alone = true;
    print_plain_stmt(p, stmt);
    w->is_alone = false;
    print_end(p);
}

static void print_shared_nest(printer *p, const ir_stmt *stmt)
{
    const stmt_list nest = nest_of(p->unit, stmt);
    const int64_t items = nest_items(nest);
    if (items > 0) print_constant_nest(p, nest, items);
    if (items < 0) print_variable_nest(p, nest);
}

/* If any thread fails an assert, all leave the group together. */
static void print_divergent(printer *p, const ir_stmt *stmt)
{
    gpu_writer *w = p->context;
    const bool may_fail = survey_block(&w->survey, stmt->body).kinds & STMT_BIT(STMT_ASSERT);
    if (may_fail) w->failure_label = ++w->labels;
    FOR_EACH(accumulator, stmt->accumulators) print_group_fold_begin(p, *accumulator);
    print_begin(p, "%s", "");
    if (stmt->kind == STMT_ONCE || stmt->in_order)
        print_in_order(p, stmt);
    else
        print_shared_nest(p, stmt);
    print_end(p);
    if (may_fail) {
        print_line(p, "failed%d:", w->failure_label);
        print_line(p, "self->frame.has_failed = weft_any(&self->frame, self->frame.has_failed);");
        print_line(p, "if (self->frame.has_failed) return;");
    }
    w->failure_label = 0;
    FOR_EACH(accumulator, stmt->accumulators) print_group_fold_end(p, *accumulator);
}

static bool print_group_declaration(printer *p, const ir_var *var)
{
    if (var->name == pass_name) {
        print_line(p, "int64_t %s = pass;", print_var(p, var));
        return true;
    }
    if (!var->length || var->is_shared) return false;
    print_line(p, "%s[WEFT_DIVIDE_UP(%" PRId64 ", WEFT_THREADS) * %" PRId64 "];",
               print_declarator(p, var->type->element, print_var(p, var)), var->length->a->integer,
               var->length->b->integer);
    return true;
}

bool print_group_stmt(printer *p, const ir_stmt *stmt)
{
    const gpu_writer *w = p->context;
    switch (stmt->kind) {
    case STMT_DECLARE: return print_group_declaration(p, stmt->var);
    case STMT_BARRIER: print_line(p, "weft_barrier();"); return true;
    case STMT_ITEMS:
    case STMT_ONCE:
        if (w->is_alone) return false;
        print_divergent(p, stmt);
        return true;
    default: return false;
    }
}
