/* The OpenMP target emitter. A kernel becomes a function for one item or group, a worker that runs
 * tasks of them, and a target region that starts the workers. The text is the same for every
 * compiler and device. */
#include <string.h>

#include "codegen/emit.h"
#include "codegen/target/target.h"
#include "ir/build.h"

/* ---- The dialect ---- */

static bool may_fail(printer *p, const ir_function *function)
{
    return survey_function(&((target_writer *)p->context)->survey, function).kinds &
           STMT_BIT(STMT_ASSERT);
}

/* Ends the block of a test that an assert has failed. */
static void print_leaving(printer *p)
{
    const target_writer *w = p->context;
    if (w->in_lane)
        print_line(p, "goto failed;");
    else if (w->function->result == &ir_void)
        print_line(p, "return;");
    else
        print_line(p, "return (%s){0};", print_type(p, w->function->result));
    print_end(p);
}

static bool target_stmt(printer *p, const ir_stmt *stmt)
{
    target_writer *w = p->context;
    if (stmt == w->kernel->function->body.first) {
        print_scratch_variables(p, w->kernel);
        print_place(p, stmt->place);
    }
    if (stmt->kind == STMT_REDUCE) {
        print_lane_fold(p, stmt);
    } else if (stmt->kind == STMT_ASSERT) {
        LIST_PUSH(p->unit->memory, w->asserts, stmt);
        print_begin(p, "if (!%s)", print_operand(p, stmt->value));
        print_line(p, "*failure = %d;", w->asserts.count);
        print_leaving(p);
    } else if (stmt->kind == STMT_CALL && may_fail(p, stmt->value->function)) {
        print_plain_stmt(p, stmt);
        print_begin(p, "if (*failure)");
        print_leaving(p);
    } else {
        return print_worker_stmt(p, stmt);
    }
    return true;
}

/* A product is a call, which keeps it from being fused with a sum. */
static const char *target_expr(printer *p, const ir_expr *expr)
{
    if (p->unit->contracts || expr->kind != EXPR_BINARY || expr->type->kind != TYPE_FLOAT ||
        (expr->op != OP_MULTIPLY && expr->op != OP_DIVIDE))
        return NULL;
    return print_format(p, "weft_%s_%s(%s, %s)", expr->op == OP_DIVIDE ? "over" : "times",
                        ir_type_suffix(expr->type), print_expr(p, expr->a), print_expr(p, expr->b));
}

static const char *extras(printer *p, const ir_function *function, const char *folds,
                          const char *failure, const char *scratch)
{
    const ir_kernel *kernel = ((const target_writer *)p->context)->kernel;
    const bool is_kernel = function == kernel->function;
    const char *const parts[] = {is_kernel || function->reduces ? folds : NULL,
                                 may_fail(p, function) ? failure : NULL,
                                 is_kernel && kernel->has_groups ? scratch : NULL};
    const char *text = NULL;
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        if (parts[k]) text = text ? print_format(p, "%s, %s", text, parts[k]) : parts[k];
    return text;
}

/* The printer asks for this just before a function's heading. GCC 12 crashes on a call that returns
 * a record in the host's registers but in the device's memory, so none is left. */
static const char *target_parameter(printer *p, const ir_function *function)
{
    target_writer *w = p->context;
    w->function = function;
    if (function->result->kind == TYPE_RECORD) print_line(p, "__attribute__((always_inline))");
    return extras(p, function, print_format(p, "struct %sfolds *folds", w->name),
                  "uint32_t *failure", "char *scratch");
}

static const char *target_argument(printer *p, const ir_function *function)
{
    const bool is_kernel = function == ((const target_writer *)p->context)->kernel->function;
    return extras(p, function, "folds", is_kernel ? "&folds->failure" : "failure", "turn.scratch");
}

static const print_dialect dialect = {.function_prefix = "WEFT_HELPER ",
                                      .table_prefix = "static const ",
                                      .math_prefix = "",
                                      .stmt = target_stmt,
                                      .expr = target_expr,
                                      .extra_parameter = target_parameter,
                                      .extra_argument = target_argument};

/* ---- Workers ---- */

/* Declares the kernel's parameters, and returns its call for the item or group `at`. */
static const char *unpack_call(printer *p)
{
    const target_writer *w = p->context;
    const ir_function *function = w->kernel->function;
    unpack_arguments(p, w->kernel, print_format(p, "%sarguments", w->name), "&launch->arguments");
    const char *call = print_format(p, "%s(%s", w->name, target_argument(p, function));
    for (int k = 0; k < function->parameters.count; k++)
        call = k < w->kernel->dimensions
                   ? print_format(p, "%s, at.%c", call, 'i' + k)
                   : print_format(p, "%s, %s", call, print_var(p, function->parameters.items[k]));
    return print_format(p, "%s)", call);
}

static void define_launch(printer *p)
{
    const target_writer *w = p->context;
    const int reductions = count_reductions(w->kernel);
    print_argument_block(p, w->kernel, print_format(p, "%sarguments", w->name));
    print_begin(p, "struct %slaunch", w->name);
    print_line(p, "weft_abi_target_plan plan;");
    if (reductions) print_line(p, "weft_abi_target_partials partials[%d];", reductions);
    print_line(p, "struct %sarguments arguments;", w->name);
    p->depth--;
    print_line(p, "};");
    print_blank(p);
}

static const char *loop_hint(printer *p, const ir_kernel *kernel)
{
    enum { MOST_LIGHT_COST = 32 };
    if (kernel->asserts || lane_frame_bytes(p->unit, kernel)) return "none";
    bool only_loads = true;
    FOR_EACH(array, kernel->arrays) {
        if (array->accumulator && has_bins(array->accumulator)) return "none";
        only_loads &= array->accumulator || !array->is_written;
    }
    return only_loads && kernel->item_cost <= MOST_LIGHT_COST ? "light" : "apart";
}

static void define_items(printer *p)
{
    const target_writer *w = p->context;
    const char *hint = loop_hint(p, w->kernel);
    if (strcmp(hint, "light") == 0) print_line(p, "__attribute__((flatten))");
    print_line(p, "WEFT_LANE_FUNCTION void %sitems(int lane, struct %sfolds *copies,", w->name,
               w->name);
    print_begin(p, "    const struct %slaunch *launch, int64_t task, int64_t end_task)", w->name);
    const char *call = unpack_call(p);
    print_line(p, "WEFT_RUN_ITEMS(%d, %s, %s, %s);", w->kernel->dimensions,
               keeps_folds(w->kernel) ? "true" : "false", hint, call);
    print_end(p);
    print_blank(p);
}

static void print_task_step(printer *p, const char *step, const char *tasks)
{
    print_line(p, "WEFT_FOR_LANES(%s%s(lane, folds, launch, %s));",
               ((const target_writer *)p->context)->name, step, tasks);
}

static void print_task_loop(printer *p, const char *group_call)
{
    const ir_kernel *kernel = ((const target_writer *)p->context)->kernel;
    print_begin(p, "for (int64_t task = turn.first; task < turn.end; task++)");
    if (keeps_folds(kernel)) print_task_step(p, "start", "task");
    if (group_call)
        print_line(p, "WEFT_RUN_GROUPS(%d, %s);", kernel->dimensions, group_call);
    else
        print_task_step(p, "items", "task, task + 1");
    if (keeps_folds(kernel)) print_task_step(p, "finish", "task");
    print_end(p);
}

static void define_worker(printer *p)
{
    const target_writer *w = p->context;
    const ir_kernel *kernel = w->kernel;
    if (keeps_folds(kernel)) define_start_and_finish(p);
    if (!kernel->has_groups) define_items(p);
    print_begin(p, "WEFT_INLINE void %sworker(const struct %slaunch *launch)", w->name, w->name);
    const char *group_call = kernel->has_groups ? unpack_call(p) : NULL;
    print_line(p, "struct %sfolds folds[WEFT_COPIES];", w->name);
    print_line(p, "weft_share(folds);");
    print_line(p, "const weft_turn turn = weft_begin_turn(&launch->plan);");
    if (group_call || keeps_folds(kernel))
        print_task_loop(p, group_call);
    else
        print_task_step(p, "items", "turn.first, turn.end");
    print_line(p, "weft_end_turn(&turn);");
    print_end(p);
}

/* ---- The host's side ---- */

static const char *symbol_of(printer *p, const ir_kernel *kernel)
{
    return print_format(p, "weft_%s_%s_target", p->unit->tag, kernel->function->name);
}

static void define_region(printer *p)
{
    const target_writer *w = p->context;
    const int reductions = count_reductions(w->kernel);
    print_line(p, "static void %s_run(int number, const weft_abi_target_plan *plan,",
               symbol_of(p, w->kernel));
    print_begin(p, "    const weft_abi_target_partials *partials, const void *arguments)");
    print_line(p, "struct %slaunch launch = {*plan};", w->name);
    if (reductions)
        print_line(p, "weft_copy_bytes(launch.partials, partials, sizeof launch.partials);");
    print_line(p, "weft_copy_bytes(&launch.arguments, arguments, %ld);",
               (long)w->kernel->argument_bytes);
    print_line(p, "#pragma omp target teams WEFT_TEAMS device(number) map(to : launch)");
    print_line(p, "WEFT_WORKERS");
    print_line(p, "if (!omp_is_initial_device()) %sworker(&launch);", w->name);
    print_end(p);
    print_blank(p);
}

static void print_kernel(printer *p, const ir_kernel *kernel)
{
    target_writer *w = p->context;
    const ir_function *function = kernel->function;
    w->kernel = kernel;
    w->name = print_function_name(p, function);
    print_place(p, function->place);
    print_line(p, "#pragma omp declare target");
    define_lane_folds(p);
    print_needs_of_function(p, function);
    define_lane_loops(p);
    if (!kernel->has_groups && strcmp(loop_hint(p, kernel), "none") != 0)
        print_line(p, "WEFT_ITEM_FUNCTION");
    print_function(p, function);
    print_place(p, function->place);
    define_launch(p);
    define_worker(p);
    print_line(p, "#pragma omp end declare target");
    print_blank(p);
    define_region(p);
}

static void print_descriptors(printer *p)
{
    const target_writer *w = p->context;
    const char *runtime = print_format(p, "%s_runtime", symbol_of(p, p->unit->kernels.items[0]));
    print_line(p, "WEFT_DEFINE_RUNTIME(%s);", runtime);
    print_blank(p);
    print_begin(p, "static const weft_abi_target_assert asserts[] =");
    FOR_EACH(each, w->asserts)
        print_line(p, "{%s, %s, %d},", print_string(p, ir_file_name(p->unit, (*each)->place.file)),
                   print_string(p, (*each)->text), (*each)->place.line);
    print_line(p, "{0}};");
    p->depth--;
    FOR_EACH(kernel, p->unit->kernels) {
        const char *symbol = symbol_of(p, *kernel);
        print_blank(p);
        print_line(p, "__attribute__((visibility(\"hidden\"))) const weft_abi_target_kernel %s = {",
                   symbol);
        print_line(p,
                   "    %d, asserts, WEFT_LANE_STACK(%ld + "
                   "sizeof(struct %sfolds)),",
                   w->asserts.count, (long)lane_frame_bytes(p->unit, *kernel),
                   print_function_name(p, (*kernel)->function));
        print_line(p, "    &%s, %s_run};", runtime, symbol);
    }
}

void emit_omp_target(ir_unit *unit, FILE *out)
{
    target_writer w = {0};
    printer *p = print_open(unit, &dialect, &w, out);
    fputs("/* OpenMP target code, written by weftcc. */\n#include <weft/detail/target.h>\n\n", out);
    FOR_EACH(kernel, unit->kernels) print_kernel(p, *kernel);
    print_descriptors(p);
    survey_end(&w.survey);
    print_close(p);
}
