/* Groups in OpenMP target code. A group is one worker, which runs the group's code as a single
 * thread would, so barriers need no code. Each item loop becomes a function that all its lanes
 * call, and that borrows the group's variables. */
#include "codegen/target/target.h"
#include "ir/build.h"

typedef struct {
    arena *memory;
    bool *is_known; /* by a variable's id */
    var_list borrowed;
} search;

static bool note_own(ir_stmt *stmt, void *context)
{
    if (stmt->var) ((search *)context)->is_known[stmt->var->id] = true;
    return true;
}

static bool note_borrowed(ir_expr *expr, void *context)
{
    search *s = context;
    if (expr->kind != EXPR_VAR || expr->var->storage == VAR_TABLE || s->is_known[expr->var->id])
        return true;
    s->is_known[expr->var->id] = true;
    LIST_PUSH(s->memory, s->borrowed, expr->var);
    return true;
}

static var_list borrowed_by(ir_unit *unit, ir_stmt *loop)
{
    search s = {unit->memory, ARENA_ARRAY(unit->memory, bool, unit->var_count), {0}};
    ir_walk_stmt(loop, &(ir_visitor){note_own, NULL, &s});
    ir_walk_stmt(loop, &(ir_visitor){NULL, note_borrowed, &s});
    return s.borrowed;
}

/* Items never write a variable that is not shared. */
static bool is_copied(const ir_var *var)
{
    return !var->is_shared && var->type->kind < TYPE_ARRAY;
}

static void print_plain_loops(printer *p, const ir_stmt *outermost)
{
    target_writer *w = p->context;
    w->is_plain = true;
    print_plain_stmt(p, outermost);
    w->is_plain = false;
}

/* Lane l runs items l, l + WEFT_LANES and so on, with the innermost loop varying fastest. */
static void print_dealt_nest(printer *p, stmt_list nest)
{
    const char *type = nest_items(nest) >= 0 ? "uint32_t" : "uint64_t", *count = "extent0";
    for (int d = 0; d < nest.count; d++) {
        ir_expr *const *bounds = nest.items[d]->arguments.items;
        /* C reads an inner loop's bounds only if the outer loops have items. */
        const char *guard = d ? print_format(p, "!extent%d ? 0 : ", d - 1) : "";
        print_line(p, "const int64_t lo%d = %s%s;", d, guard, print_operand(p, bounds[0]));
        print_line(p, "const %s extent%d = %sweft_max_i64(%s - lo%d, 0);", type, d, guard,
                   print_operand(p, bounds[1]), d);
        if (d) count = print_format(p, "%s * extent%d", count, d);
    }
    print_begin(p, "for (%s item = lane; item < %s; item += WEFT_LANES)", type, count);
    const char *rest = "item";
    for (int d = nest.count - 1; d >= 0; d--) {
        print_line(p, "int32_t %s = (int32_t)(lo%d + (int64_t)(%s%s));",
                   print_var(p, nest.items[d]->var), d, rest,
                   d ? print_format(p, " %% extent%d", d) : "");
        rest = print_format(p, "%s / extent%d", rest, d);
    }
    print_block(p, nest.items[nest.count - 1]->body);
    print_end(p);
}

static void print_lane_loop_heading(printer *p, const lane_loop *loop)
{
    const target_writer *w = p->context;
    const char *parameters = "";
    print_enter_function(p, w->kernel->function);
    FOR_EACH(each, loop->borrowed) {
        const ir_var *var = *each;
        const char *name = print_var(p, var);
        const ir_type *type = is_copied(var) ? var->type : ir_pointer_type(p->unit, var->type);
        parameters = print_format(p, "%s, %s", parameters, print_declarator(p, type, name));
        if (!is_copied(var) && var->type->kind != TYPE_ARRAY)
            print_bind(p, var, print_format(p, "(*%s)", name));
    }
    print_place(p, loop->outermost->place);
    print_begin(p, "WEFT_LANE_FUNCTION void %sloop%d(int lane, struct %sfolds *copies%s)", w->name,
                w->loops.count, w->name, parameters);
}

static bool define_lane_loop(ir_stmt *stmt, void *context)
{
    printer *p = context;
    target_writer *w = p->context;
    if (stmt->kind != STMT_ITEMS) return true;
    if (stmt->in_order) return false;
    const lane_loop loop = {stmt, borrowed_by(p->unit, stmt)};
    const unsigned kinds = survey_block(&w->survey, stmt->body).kinds;
    const bool may_fail = kinds & STMT_BIT(STMT_ASSERT);
    const bool has_folds = may_fail || kinds & STMT_BIT(STMT_REDUCE) || stmt->accumulators.count;

    print_lane_loop_heading(p, &loop);
    print_line(p, "struct %sfolds folds[1]%s;", w->name, has_folds ? " = {copies[lane]}" : "");
    if (may_fail) print_line(p, "uint32_t *const failure = &folds->failure;");
    FOR_EACH(each, stmt->accumulators)
        print_line(p, "folds->r%d = %s;", (*each)->id, fold_identity(p, *each));
    w->in_lane = true;
    print_directive(p, "#if WEFT_LANES > 1");
    print_dealt_nest(p, nest_of(p->unit, stmt));
    print_directive(p, "#else");
    print_plain_loops(p, stmt);
    print_directive(p, "#endif");
    w->in_lane = false;
    if (has_folds) print_line(p, "%scopies[lane] = *folds;", may_fail ? "failed: " : "");
    print_end(p);
    print_blank(p);

    FOR_EACH(var, loop.borrowed) print_bind(p, *var, NULL);
    LIST_PUSH(p->unit->memory, w->loops, loop);
    return false;
}

void define_lane_loops(printer *p)
{
    target_writer *w = p->context;
    w->loops.count = 0;
    ir_walk_block(w->kernel->function->body, &(ir_visitor){define_lane_loop, NULL, p});
}

/* The group's own code uses the first lane's accumulators. */
static void print_in_order(printer *p, const ir_stmt *stmt)
{
    FOR_EACH(each, stmt->accumulators)
        print_line(p, "folds->r%d = %s;", (*each)->id, print_var(p, (*each)->var));
    print_plain_loops(p, stmt);
    FOR_EACH(each, stmt->accumulators)
        print_line(p, "%s = folds->r%d;", print_var(p, (*each)->var), (*each)->id);
}

static void print_lane_call(printer *p, const ir_stmt *stmt)
{
    target_writer *w = p->context;
    int number = 0;
    while (w->loops.items[number].outermost != stmt) number++;
    const char *arguments = "";
    FOR_EACH(var, w->loops.items[number].borrowed)
        arguments = print_format(p, "%s, %s", arguments,
                                 is_copied(*var) ? print_var(p, *var) : print_var_address(p, *var));
    print_line(p, "WEFT_FOR_LANES(%sloop%d(lane, folds%s));", w->name, number, arguments);

    const bool may_fail = survey_block(&w->survey, stmt->body).kinds & STMT_BIT(STMT_ASSERT);
    if (!may_fail && !stmt->accumulators.count) return;
    print_begin(p, "for (int copy = 0; copy < WEFT_LANES; copy++)");
    if (may_fail) print_line(p, "if (folds[copy].failure) return;");
    FOR_EACH(each, stmt->accumulators)
        print_merge(p, *each, print_var(p, (*each)->var),
                    print_format(p, "folds[copy].r%d", (*each)->id));
    print_end(p);
}

bool print_worker_stmt(printer *p, const ir_stmt *stmt)
{
    const target_writer *w = p->context;
    if (stmt->kind == STMT_DECLARE && stmt->var->is_shared) {
        print_plain_stmt(p, stmt);
        print_line(p, "weft_share(%s);", print_var_address(p, stmt->var));
        return true;
    }
    if (stmt->kind != STMT_ITEMS || w->is_plain) return false;
    (stmt->in_order ? print_in_order : print_lane_call)(p, stmt);
    return true;
}
