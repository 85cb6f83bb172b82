/* The check emitter. A kernel becomes one more scalar entry, which tells the check device of every
 * item and access as <weft/detail/check.h> describes. Its reductions and scratch are the CPU
 * emitter's, so it gives the bits of the serial back end. */
#include <inttypes.h>

#include "analysis/summary.h"
#include "codegen/check/check.h"
#include "codegen/cpu/cpu.h"
#include "codegen/emit.h"
#include "ir/tree.h"

/* ---- Group variables ---- */

static bool track_address(ir_expr *expr, void *context)
{
    const ir_var *var = expr->kind == EXPR_ADDRESS ? variable_holding(expr->a) : NULL;
    if (var && var->is_group && var->storage == VAR_LOCAL)
        ((check_emitter *)context)->is_tracked[var->id] = true;
    return true;
}

static const char *variable_bytes(printer *p, const ir_var *var)
{
    if (!var->length) return print_format(p, "%" PRId64, var->type->bytes);
    return print_format(p, "%s * %" PRId64, print_operand(p, var->length),
                        var->type->element->bytes);
}

static void print_birth(printer *p, const ir_var *var)
{
    print_line(p, "check->declare(check, %d, %s, %s);", variable_site(p, var),
               print_var_address(p, var), variable_bytes(p, var));
}

/* A jump may pass a declaration, so tracked variables also start their lives with the group. */
static bool hoist_variable(ir_stmt *stmt, void *context)
{
    printer *p = context;
    const check_emitter *e = p->context;
    if (stmt->kind != STMT_DECLARE || !e->is_tracked[stmt->var->id]) return true;
    if (!lives_in_scratch(stmt->var)) {
        const char *name = print_var(p, stmt->var);
        print_line(p, "%s;", print_declarator(p, stmt->var->type, name));
        print_bind(p, stmt->var, name);
    }
    print_birth(p, stmt->var);
    return true;
}

static void print_group_declaration(printer *p, const ir_stmt *stmt)
{
    const ir_var *var = stmt->var;
    print_birth(p, var);
    print_plain_stmt(p, stmt);
    if ((!stmt->value && !stmt->zeroed) || var->type->kind < TYPE_ARRAY) return;
    const weft_check_site details = {.array = -1, .flags = WEFT_CHECK_WRITES | WEFT_CHECK_DIRECT};
    const char *address = print_var_address(p, var);
    print_line(p, "check->touch(check, %d, %s, %s, %s);", add_site(p, stmt->place, NULL, details),
               address, address, variable_bytes(p, var));
}

/* ---- Item loops ---- */

/* The items of a loop that runs in order may depend on each other, so they get no times of their
 * own. Each is announced as a loop of one, for the sake of messages. */
static void print_nest(printer *p, const ir_stmt *items, int depth, bool in_order)
{
    const check_emitter *e = p->context;
    const int site = add_site(p, items->place, items->var->name, (weft_check_site){.array = -1});
    const char *item = print_var(p, items->var), *hi = print_operand(p, items->arguments.items[1]);
    print_begin(p, "%s", "");
    print_line(p, "const int32_t first = %s;", print_expr(p, items->arguments.items[0]));
    if (!in_order) {
        print_line(p, "const int32_t end = %s;", hi);
        print_line(p, "check->begin_items(check, %d, %d, first, end);", site, depth);
    }
    print_begin(p, "for (int32_t %s = first; %s < %s; %s++)", item, item, in_order ? hi : "end",
                item);
    if (in_order)
        print_line(p, "check->begin_items(check, %d, %d, %s, %s);", site, depth, item, item);
    if (inner_items(items)) {
        print_nest(p, inner_items(items), depth + 1, in_order);
    } else {
        if (!in_order) print_line(p, "weft_check_next_item();");
        if (!in_order) print_fold_lane(p, e->kernel, print_format(p, "(int64_t)%s - first", item));
        print_block(p, items->body);
    }
    print_end(p);
    print_end(p);
}

/* Most reads of a tile come once it is full, in a loop that cannot race on it. */
static void print_nest_with_settled_variables(printer *p, const ir_stmt *items)
{
    const check_emitter *e = p->context;
    const effects used = effects_of_stmt(e->points->root, (ir_stmt *)items);
    print_begin(p, "%s", "");
    FOR_EACH(region, used.regions) {
        const ir_var *var = region->object->var;
        if (!var || !e->is_tracked[var->id] || e->settled_names[var->id] ||
            uses_of(&used, region->object) != USE_READ)
            continue;
        const int site = variable_site(p, var);
        e->settled_names[var->id] = print_format(p, "settled%d", site);
        print_line(p, "const weft_check_settled settled%d = check->settle(check, %d);", site, site);
    }
    print_nest(p, items, 0, items->in_order);
    print_end(p);
    FOR_EACH(region, used.regions)
        if (region->object->var) e->settled_names[region->object->var->id] = NULL;
}

static void print_items(printer *p, const ir_stmt *items)
{
    FOR_EACH(each, items->accumulators) begin_folding(p, *each, print_var(p, (*each)->var));
    print_nest_with_settled_variables(p, items);
    print_line(p, "check->end_items(check);");
    FOR_EACH(each, items->accumulators) end_folding(p, *each, print_var(p, (*each)->var));
    print_fold_lane(p, ((const check_emitter *)p->context)->kernel, "0");
}

/* ---- Statements that write. What they read is checked first. ---- */

static const char *target_text(printer *p, const ir_expr *target)
{
    const char *checked = checked_lvalue(p, target, WEFT_CHECK_WRITES);
    return checked ? checked : print_plain_expr(p, target);
}

static void print_store(printer *p, const ir_expr *target, const char *value)
{
    if (!target)
        print_line(p, "%s;", value);
    else if (is_watched(p, target))
        print_line(p, "{ %s = %s; %s = stored; }", print_declarator(p, target->type, "stored"),
                   value, target_text(p, target));
    else
        print_line(p, "%s = %s;", target_text(p, target), value);
}

static void print_atomic(printer *p, const ir_stmt *stmt)
{
    ir_expr *const *arguments = stmt->arguments.items;
    const int flags = WEFT_CHECK_ATOMIC | WEFT_CHECK_READS | WEFT_CHECK_WRITES |
                      (stmt->atomic == ATOMIC_EXCHANGE && !stmt->target ? WEFT_CHECK_BLIND : 0);
    const bool compares = stmt->arguments.count > 2;
    const char *type = print_type(p, arguments[1]->type);
    print_begin(p, "%s", "");
    print_line(p, "const %s operand = %s, expected = %s;", type, print_expr(p, arguments[1]),
               compares ? print_expr(p, arguments[2]) : "0");
    print_store(p, stmt->target,
                print_format(p, "%s(%s, operand%s)", print_atomic_name(p, stmt),
                             checked_pointer(p, arguments[0], flags, "sizeof operand"),
                             compares ? ", expected" : ""));
    print_end(p);
}

static void print_bytes(printer *p, const ir_stmt *stmt)
{
    ir_expr *const *arguments = stmt->arguments.items;
    const bool copies = stmt->kind == STMT_COPY;
    print_begin(p, "%s", "");
    print_line(p, "const uint64_t bytes = %s;", print_expr(p, arguments[2]));
    print_line(
        p, "const %s source = %s;", copies ? "void *" : "int",
        copies ? checked_pointer(p, arguments[1], WEFT_CHECK_READS | WEFT_CHECK_AGGREGATE, "bytes")
               : print_expr(p, arguments[1]));
    print_line(p, "weft_%s_bytes(%s, source, bytes);", copies ? "copy" : "fill",
               checked_pointer(p, arguments[0], WEFT_CHECK_WRITES, "bytes"));
    print_end(p);
}

/* The step of a loop is printed as an expression, unless it has something other than a plain
 * assignment in it. */
static void print_loop(printer *p, const ir_stmt *loop)
{
    ir_stmt plain = *loop, *step = ir_new_stmt(p->unit, STMT_BLOCK, loop->place);
    step->body = loop->other;
    FOR_STATEMENTS(stmt, loop->other)
        if (stmt->target && is_watched(p, stmt->target)) plain.other = (ir_block){step, step};
    print_plain_stmt(p, &plain);
}

static bool check_stmt(printer *p, const ir_stmt *stmt)
{
    check_emitter *e = p->context;
    const ir_block body = e->kernel->function->body;
    e->stmt = stmt;
    if (stmt == body.first) {
        print_scratch_variables(p, e->kernel);
        ir_walk_block(body, &(ir_visitor){hoist_variable, NULL, p});
        print_place(p, stmt->place);
    }
    switch (stmt->kind) {
    case STMT_ASSIGN:
    case STMT_CALL: print_store(p, stmt->target, print_expr(p, stmt->value)); return true;
    case STMT_ATOMIC: print_atomic(p, stmt); return true;
    case STMT_COPY:
    case STMT_FILL: print_bytes(p, stmt); return true;
    case STMT_REDUCE: print_fold(p, stmt); return true;
    case STMT_ITEMS: print_items(p, stmt); return true;
    case STMT_LOOP: print_loop(p, stmt); return true;
    case STMT_DECLARE:
        if (e->is_tracked[stmt->var->id]) print_group_declaration(p, stmt);
        return e->is_tracked[stmt->var->id];
    default: return false;
    }
}

/* ---- Expressions ---- */

/* A store to a bit-field keeps the rest of its byte: byte = bits | (byte & mask). */
static bool keeps_other_bits(const ir_stmt *stmt, const ir_expr *lvalue)
{
    if (!stmt || stmt->kind != STMT_ASSIGN || lvalue->type != &ir_u8) return false;
    const ir_expr *value = stmt->value->kind == EXPR_CONVERT ? stmt->value->a : stmt->value;
    return value->kind == EXPR_BINARY && value->op == OP_BIT_OR &&
           value->b->kind != EXPR_CONSTANT && value->b->a != lvalue && value->a->a != lvalue &&
           ir_expr_equal(stmt->target, lvalue);
}

static const char *checked_load(printer *p, const ir_expr *lvalue)
{
    const bool is_record = lvalue->type->kind == TYPE_RECORD;
    const bool is_blind = (is_record && lvalue->kind == EXPR_VAR) ||
                          keeps_other_bits(((const check_emitter *)p->context)->stmt, lvalue);
    return checked_lvalue(p, lvalue,
                          WEFT_CHECK_READS | (is_record ? WEFT_CHECK_AGGREGATE : 0) |
                              (is_blind ? WEFT_CHECK_BLIND : 0));
}

static const char *checked_division(printer *p, const ir_expr *expr)
{
    const ir_type *type = expr->type;
    if ((expr->op != OP_DIVIDE && expr->op != OP_REMAINDER) || type->kind != TYPE_INT) return NULL;
    if (expr->b->kind == EXPR_CONSTANT && expr->b->integer != 0 && expr->b->integer != -1)
        return NULL;
    const int64_t least = !type->is_signed ? 0 : type->bytes == 4 ? INT32_MIN : INT64_MIN;
    const int site = add_site(p, expr->place, NULL, (weft_check_site){.array = -1});
    return print_format(p, "weft_check_divide(%d, %s, %s, %s, %s, %s)", site, print_type(p, type),
                        print_integer(p, type, least), print_expr(p, expr->a),
                        print_operator(expr->op), print_expr(p, expr->b));
}

static const char *checked_value(printer *p, const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: return checked_load(p, expr);
    case EXPR_ADDRESS: return exposed_address(p, expr);
    case EXPR_BINARY: return checked_division(p, expr);
    default: return NULL;
    }
}

/* The term and the subscript of a fold into one of the kernel's reductions have checks too. */
static const char *check_expr(printer *p, const ir_expr *expr)
{
    const check_emitter *e = p->context;
    const char *text = checked_value(p, expr);
    const ir_accumulator *into = e->stmt ? e->stmt->accumulator : NULL;
    if (!into || !into->var->reduction) return text;
    const bool is_term =
        expr == e->stmt->value && expr->type->kind == TYPE_FLOAT && !into->drops_nan;
    const bool is_subscript = ir_reduces_elements(into) && e->stmt->arguments.count &&
                              expr == e->stmt->arguments.items[0];
    if (!is_term && !is_subscript) return text;
    if (!text) text = print_plain_expr(p, expr);
    const int site = add_fold_site(p, e->stmt);
    if (is_term)
        return print_format(p, "weft_check_term(%d, %s, %s)", site, print_type(p, expr->type),
                            text);
    return print_format(p, "weft_check_subscript(%d, 1, 0, %s, check->elements[%d])", site, text,
                        e->sites.items[site].array);
}

/* ---- Entries ---- */

static const char *extras(printer *p, const ir_function *function, const char *check,
                          const char *folds, const char *scratch)
{
    const ir_kernel *kernel = ((const check_emitter *)p->context)->kernel;
    const bool is_kernel = function == kernel->function;
    if (is_kernel ? kernel->accumulators.count : function->reduces)
        check = print_format(p, "%s, %s", check, folds);
    return is_kernel ? print_format(p, "%s, %s", check, scratch) : check;
}

static const char *check_parameter(printer *p, const ir_function *function)
{
    const char *type = folds_type(p, ((const check_emitter *)p->context)->kernel);
    return extras(p, function, "weft_check *check", type ? print_format(p, "%s *folds", type) : "",
                  "char *scratch");
}

static const char *check_argument(printer *p, const ir_function *function)
{
    return extras(p, function, "check", "folds", "task->scratch");
}

static void print_entry(printer *p, const ir_kernel *kernel, const char *name)
{
    const char *tag = print_format(p, "%sarguments", name);
    print_argument_block(p, kernel, tag);
    print_begin(p, "WEFT_HELPER void %sentry(const weft_abi_task *task, weft_check *check)", name);
    unpack_arguments(p, kernel, tag, "task->arguments");
    if (kernel->accumulators.count) print_line(p, "%s folds[1];", folds_type(p, kernel));
    fold_partials(p, kernel, begin_folding);
    const char *index = NULL;
    for (int d = kernel->dimensions - 1; d >= 0; d--) {
        index = print_var(p, kernel->function->parameters.items[d]);
        print_begin(p, "for (int64_t %s = task->lo[%d]; %s < task->hi[%d]; %s++)", index, d, index,
                    d, index);
    }
    print_line(p, kernel->has_groups ? "check->begin_group(check);" : "weft_check_next_item();");
    print_fold_lane(p, kernel, print_format(p, "%s - task->lo[0]", index));
    print_kernel_call(p, kernel);
    for (int d = 0; d < kernel->dimensions; d++) print_end(p);
    fold_partials(p, kernel, end_folding);
    print_end(p);
    print_blank(p);
}

/* The checks make helpers too large for the C compiler to inline of its own accord, and a kernel
 * that is written in small helpers would spend half its time on their arguments. */
static bool is_flattened(const ir_unit *unit, const ir_kernel *kernel)
{
    enum { MOST_NODES = 131072 }; /* which take GCC about five seconds */
    surveyor s = {0};
    const double nodes = survey_function(&s, kernel->function).size;
    survey_end(&s);
    return !unit->debugging && nodes <= MOST_NODES;
}

static void print_kernel(printer *p, ir_kernel *kernel)
{
    check_emitter *e = p->context;
    e->kernel = kernel;
    e->points = kernel->has_groups ? points_solve(kernel) : NULL;
    e->stmt = NULL;
    ir_walk_block(kernel->function->body, &(ir_visitor){NULL, track_address, e});
    print_place(p, kernel->function->place);
    define_folds(p, kernel);
    print_needs_of_function(p, kernel->function);
    if (is_flattened(p->unit, kernel)) print_line(p, "__attribute__((flatten))");
    print_function(p, kernel->function);
    print_place(p, kernel->function->place);
    print_entry(p, kernel, print_function_name(p, kernel->function));
    if (e->points) points_destroy(e->points);
}

void emit_check(ir_unit *unit, FILE *out)
{
    static const print_dialect dialect = {.function_prefix = "WEFT_HELPER ",
                                          .table_prefix = "static const ",
                                          .math_prefix = "__builtin_",
                                          .stmt = check_stmt,
                                          .expr = check_expr,
                                          .extra_parameter = check_parameter,
                                          .extra_argument = check_argument};
    check_emitter e = {.variable_sites = ARENA_ARRAY(unit->memory, int, unit->var_count),
                       .is_tracked = ARENA_ARRAY(unit->memory, bool, unit->var_count),
                       .settled_names = ARENA_ARRAY(unit->memory, const char *, unit->var_count)};
    fputs("/* Code for the check device, written by weftcc. */\n"
          "#include <weft/detail/check.h>\n#include <weft/detail/entry.h>\n\n",
          out);
    /* It is opened as host code, so that it may share a file. */
    printer *p = print_open(unit, &dialect, NULL, out);
    p->context = &e;
    p->holds_place = unit->debugging;
    FOR_EACH(kernel, unit->kernels) print_kernel(p, *kernel);
    print_sites(p, "weft_check_sites", "weft_check_texts");
    FOR_EACH(kernel, unit->kernels)
        print_line(p,
                   "static const weft_check_kernel weft_%s_%s_check = {%sentry, weft_check_sites, "
                   "weft_check_texts, %d};",
                   unit->tag, (*kernel)->function->name,
                   print_function_name(p, (*kernel)->function), e.sites.count);
    print_close(p);
}
